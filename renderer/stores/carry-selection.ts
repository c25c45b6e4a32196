import type { NodeId, TensorId } from '../../app/onnx/model-index.ts';
import type { ModelGraph } from '../../app/view/contract.ts';
import type { Selection } from './selection-kinds.ts';

function scopeKey(graph: ModelGraph, scope = 0): string {
  return graph.scopes[scope]!.path.join('\0');
}

/** Tells a node from the others across revisions. One without a name is known by what it writes. */
export function nodeKey(graph: ModelGraph, id: NodeId): string {
  const { name, scope, outputs } = graph.nodes[id]!;
  return `${scopeKey(graph, scope)}\0${name}\0${graph.tensors[outputs[0] ?? -1]?.name ?? ''}`;
}

export function tensorKey(graph: ModelGraph, id: TensorId): string {
  const { name, scope } = graph.tensors[id]!;
  return `${scopeKey(graph, scope)}\0${name}`;
}

/** The same node or tensor in another revision, or null when it is gone. */
export function carrySelection(selection: Selection, from: ModelGraph, to: ModelGraph): Selection | null {
  if (selection.kind === 'group') return null;
  const [keyOf, candidates] = selection.kind === 'node' ? [nodeKey, to.nodes] : [tensorKey, to.tensors];
  const key = keyOf(from, selection.id);
  const id = candidates.findIndex((_, candidate) => keyOf(to, candidate) === key);
  return id < 0 ? null : { kind: selection.kind, id };
}
