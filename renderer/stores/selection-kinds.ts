import type { NodeId, TensorId } from '../../app/model/onnx/model-index.ts';

export type Selection =
  | { readonly kind: 'node'; readonly id: NodeId }
  | { readonly kind: 'tensor'; readonly id: TensorId }
  /** Several nodes at once: a subgraph, the nodes of one cause, a folded name scope. */
  | { readonly kind: 'group'; readonly title: string; readonly nodes: readonly NodeId[] };
