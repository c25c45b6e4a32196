import {
  indexModel,
  NO_TENSOR,
  type ModelIndex,
  type NodeEntry,
  type TensorId,
} from '../onnx/model-index.ts';
import type { Model, Node, Tensor } from '../onnx/model.ts';
import { sortNodes } from '../onnx/node-order.ts';
import { overridableInputs } from './overridable.ts';
import { rebuildGraphs } from './rebuild.ts';

/** Per tensor: the nodes that read it, plus the graphs that return it. */
export function countUses(index: ModelIndex): number[] {
  const uses = index.tensors.map(({ readers }) => readers.length);
  for (const scope of index.scopes) for (const id of scope.outputs) uses[id]!++;
  return uses;
}

/**
 * Removes the nodes and weights that an edit has left unused, and puts producers first. What was unused
 * `before` the edit is not the edit's business, and stays.
 */
export function removeDead(model: Model, before: ModelIndex): { model: Model; removed: ReadonlySet<Node> } {
  const spared = findUnused(before);
  const index = indexModel(model);
  const uses = countUses(index);
  const overridable = overridableInputs(model);
  const removed = new Set<Node>();
  const candidates = [...index.nodes];
  const release = (id: TensorId) => {
    const { producer } = index.tensors[id]!;
    if (--uses[id]! === 0 && producer !== null) candidates.push(index.nodes[producer]!);
  };
  for (let entry = candidates.pop(); entry; entry = candidates.pop()) {
    if (removed.has(entry.node) || spared.has(entry.node) || !isUnused(entry, uses)) continue;
    removed.add(entry.node);
    for (const id of new Set(entry.inputs)) if (id !== NO_TENSOR) release(id);
    for (const body of entry.bodies) index.scopes[body]!.outputs.forEach(release);
  }
  const pruned = rebuildGraphs(index, (graph, scope, nodeOf) => {
    const isGone = (name: string) => {
      if (scope.parent === null && overridable.has(name)) return false;
      const tensor = index.tensors[scope.tensorsByName.get(name) ?? NO_TENSOR];
      if (tensor?.initializer) return uses[tensor.id] === 0 && !spared.has(tensor.initializer);
      if (!tensor) return scope.parent === null;
      return tensor.producer !== null && removed.has(index.nodes[tensor.producer]!.node);
    };
    const kept = <T extends { name: string }>(items: readonly T[]) =>
      items.filter(({ name }) => !isGone(name));
    const entries = sortNodes(index, scope.id).order.map((id) => index.nodes[id]!);
    return {
      ...graph,
      nodes: entries.filter(({ node }) => !removed.has(node)).map(nodeOf),
      inputs: kept(graph.inputs),
      initializers: kept(graph.initializers),
      valueInfo: kept(graph.valueInfo),
    };
  });
  return { model: pruned, removed };
}

function isUnused({ outputs }: NodeEntry, uses: readonly number[]): boolean {
  return outputs.every((id) => id === NO_TENSOR || uses[id] === 0);
}

function findUnused(index: ModelIndex): Set<Node | Tensor> {
  const uses = countUses(index);
  return new Set([
    ...index.nodes.filter((entry) => isUnused(entry, uses)).map(({ node }) => node),
    ...index.tensors.flatMap(({ id, initializer }) => (initializer && uses[id] === 0 ? [initializer] : [])),
  ]);
}
