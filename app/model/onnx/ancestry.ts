import { NO_TENSOR, type ModelIndex, type NodeId, type TensorId } from './model-index.ts';

/** What a node's outputs are made of: its inputs, and what its bodies return. */
export function sourcesOf({ nodes, scopes }: ModelIndex, node: NodeId): TensorId[] {
  const { inputs, bodies } = nodes[node]!;
  return [...inputs, ...bodies.flatMap((body) => scopes[body]!.outputs)];
}

/** Every tensor that these are computed from, themselves included, nearest first and through bodies too. */
export function* ancestry(
  index: ModelIndex,
  from: readonly TensorId[],
  goPast: (tensor: TensorId) => boolean = () => true,
): Generator<TensorId> {
  const { nodes, tensors, scopes } = index;
  const waiting = new Set(from);
  for (const id of waiting) {
    if (id === NO_TENSOR) continue;
    yield id;
    if (!goPast(id)) continue;
    const { producer, origin, scope } = tensors[id]!;
    const entry = nodes[producer ?? (origin === 'input' ? scopes[scope]!.owner : null) ?? -1];
    if (entry) for (const next of sourcesOf(index, entry.id)) waiting.add(next);
  }
}
