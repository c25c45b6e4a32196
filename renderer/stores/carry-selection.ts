/** Ids hold for one revision, so what the user was looking at is found again by name in the next. */
import type { NodeId, TensorId } from '../../app/model/onnx/model-index.ts';
import type { ModelGraph } from '../../app/session/api/view.ts';
import type { ModelView } from './model-view.ts';
import type { Selection } from './selection-kinds.ts';

export function scopeKey(graph: ModelGraph, scope = 0): string {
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

/** For those of `nodes` that are still there: their ids in `to`. */
export function matchNodes(nodes: readonly NodeId[], from: ModelGraph, to: ModelGraph): Map<NodeId, NodeId> {
  if (from === to) return new Map(nodes.map((node) => [node, node]));
  const byKey = new Map(nodes.map((node) => [nodeKey(from, node), node]));
  const names = new Set(nodes.map((node) => from.nodes[node]!.name));
  const matches = new Map<NodeId, NodeId>();
  to.nodes.forEach(({ name }, id) => {
    const old = names.has(name) ? byKey.get(nodeKey(to, id)) : undefined;
    if (old !== undefined) matches.set(old, id);
  });
  return matches;
}

function matchTensor(tensor: TensorId, from: ModelGraph, to: ModelGraph): TensorId {
  const [{ name }, key] = [from.tensors[tensor]!, tensorKey(from, tensor)];
  return to.tensors.findIndex((other, id) => other.name === name && tensorKey(to, id) === key);
}

/** A fix may replace a node and its readers, but not many rows of them. */
const MOST_STEPS_DOWN = 8;

/** The node itself; else the one that now writes what it wrote, or what its nearest reader wrote. */
function successorOf(node: NodeId, from: ModelView, to: ModelView): NodeId | undefined {
  const same = matchNodes([node], from.graph, to.graph).get(node);
  if (same !== undefined) return same;
  for (let at = node, step = 0; step < MOST_STEPS_DOWN; step++) {
    const output = from.graph.nodes[at]?.outputs.find((tensor) => tensor >= 0);
    if (output === undefined) break;
    const writer = to.producers[matchTensor(output, from.graph, to.graph)] ?? -1;
    if (writer >= 0) return writer;
    at = from.readersOf(output)[0] ?? -1;
  }
  return undefined;
}

/** Null when nothing is left of it. */
export function carrySelection(selection: Selection, from: ModelView, to: ModelView): Selection | null {
  if (selection.kind === 'group') {
    const nodes = [...matchNodes(selection.nodes, from.graph, to.graph).values()];
    return nodes.length > 0 ? { ...selection, nodes } : null;
  }
  const id =
    selection.kind === 'node'
      ? (successorOf(selection.id, from, to) ?? -1)
      : matchTensor(selection.id, from.graph, to.graph);
  return id < 0 ? null : { kind: selection.kind, id };
}
