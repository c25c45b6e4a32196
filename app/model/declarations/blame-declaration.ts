import { per } from '../../base/per-owner.ts';
import { NO_TENSOR, type ModelIndex, type NodeId, type TensorId } from '../onnx/model-index.ts';
import { inferShapes } from '../shapes/infer.ts';
import { findDeclaration, type Declaration } from './declaration.ts';

const conflictsWithoutDeclarations = per(
  (index: ModelIndex) => new Set(inferShapes(index).conflicts.map(({ node }) => node)),
);

/**
 * The nearest node whose declaration gives `tensors` their types. Null when there is none, or when the fault at
 * `node` is there without any declaration, and so is the model's own.
 */
export function declarationBehind(
  index: ModelIndex,
  declarations: readonly Declaration[],
  node: NodeId | null,
  tensors: readonly TensorId[] = [],
): NodeId | null {
  const entry = index.nodes[node ?? -1];
  const reached = new Set([...(entry?.inputs ?? []), ...(entry?.captures ?? []), ...tensors]);
  for (const tensor of reached) {
    const producer = tensor === NO_TENSOR ? undefined : index.nodes[index.tensors[tensor]!.producer ?? -1];
    if (!producer) continue;
    if (findDeclaration(declarations, producer.node))
      return node !== null && conflictsWithoutDeclarations(index).has(node) ? null : producer.id;
    for (const input of [...producer.inputs, ...producer.captures]) reached.add(input);
  }
  return null;
}

export function blameSentence(index: ModelIndex, declared: NodeId): string {
  return `This follows from the declaration of ${index.nodes[declared]!.node.op}, which may be wrong.`;
}
