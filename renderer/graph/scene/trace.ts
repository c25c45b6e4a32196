import type { NodeId, TensorId } from '../../../app/model/onnx/model-index.ts';
import type { ModelGraph } from '../../../app/session/api/view.ts';
import type { Selection } from '../../stores/selection-kinds.ts';
import { readsOf } from './boxes.ts';

export type Direction = 'producers' | 'readers';

/** The selection's nodes and all that feed them, or all that they feed. It passes into bodies by what they capture. */
export function traceFrom(graph: ModelGraph, selection: Selection, direction: Direction): NodeId[] {
  const written = (node: NodeId) => graph.nodes[node]!.outputs;
  const read = (node: NodeId) => readsOf(graph.nodes[node]!);
  const [onwards, backwards] = direction === 'readers' ? [written, read] : [read, written];
  const nodesAt = new Map<TensorId, NodeId[]>();
  for (let node = 0; node < graph.nodes.length; node++) {
    for (const tensor of backwards(node)) {
      if (tensor >= 0 && !nodesAt.get(tensor)?.push(node)) nodesAt.set(tensor, [node]);
    }
  }
  const reached = new Set(
    selection.kind === 'group'
      ? selection.nodes
      : selection.kind === 'node'
        ? [selection.id]
        : nodesAt.get(selection.id),
  );
  for (const node of reached) {
    for (const tensor of onwards(node)) {
      for (const next of nodesAt.get(tensor) ?? []) reached.add(next);
      nodesAt.delete(tensor);
    }
  }
  return [...reached];
}
