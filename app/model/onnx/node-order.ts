import { NO_TENSOR, type ModelIndex, type NodeId, type ScopeId, type TensorId } from './model-index.ts';

export interface NodeOrder {
  /** Every node of the scope, producers first. A sorted file keeps its order. */
  readonly order: readonly NodeId[];
  /** Cycles that were met, each as its nodes. The edge that closes one is ignored in `order`. */
  readonly cycles: readonly (readonly NodeId[])[];
}

/** One cycle is enough to refuse a model, and a tangled file could hold quadratically many. */
const MAX_CYCLES = 16;

/** The nodes of the same scope that this one waits for, through its inputs and its bodies' captures. */
export function predecessors(index: ModelIndex, id: NodeId): NodeId[] {
  const entry = index.nodes[id]!;
  const found: NodeId[] = [];
  for (const tensorId of entry.captures.length ? [...entry.inputs, ...entry.captures] : entry.inputs) {
    if (tensorId === NO_TENSOR) continue;
    const { producer, scope } = index.tensors[tensorId]!;
    if (producer !== null && scope === entry.scope) found.push(producer);
  }
  return found;
}

/** Nearly every file is, as ONNX demands. A scope's ids rise with its nodes' positions. */
function isSorted({ scopes, nodes, tensors }: ModelIndex, scope: ScopeId): boolean {
  let reader = 0;
  const comesLater = (id: TensorId) => {
    const tensor = id === NO_TENSOR ? null : tensors[id]!;
    return tensor?.scope === scope && tensor.producer !== null && tensor.producer >= reader;
  };
  return !scopes[scope]!.nodes.some((id) => {
    const { inputs, captures } = nodes[(reader = id)]!;
    return inputs.some(comesLater) || captures.some(comesLater);
  });
}

/** Depth first with an explicit stack: a reversed file of 100,000 nodes is that deep. */
export function sortNodes(index: ModelIndex, scope: ScopeId): NodeOrder {
  const { nodes } = index.scopes[scope]!;
  if (isSorted(index, scope)) return { order: nodes, cycles: [] };
  const state = new Map<NodeId, 'open' | 'done'>();
  const order: NodeId[] = [];
  const cycles: NodeId[][] = [];
  const stack: { id: NodeId; waiting: NodeId[] }[] = [];
  const open = (id: NodeId) => {
    state.set(id, 'open');
    stack.push({ id, waiting: predecessors(index, id).reverse() });
  };
  for (const root of nodes) {
    if (!state.has(root)) open(root);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const next = top.waiting.pop();
      if (next === undefined) {
        state.set(top.id, 'done');
        order.push(top.id);
        stack.pop();
      } else if (!state.has(next)) {
        open(next);
      } else if (state.get(next) === 'open' && cycles.length < MAX_CYCLES) {
        cycles.push(stack.slice(stack.findIndex(({ id }) => id === next)).map(({ id }) => id));
      }
    }
  }
  return { order, cycles };
}
