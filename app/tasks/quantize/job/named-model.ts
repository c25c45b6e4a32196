/** The model that a conversion works on: functions inlined, weights constant, and a name of its own for every node. */
import { FreshNames } from '../../../model/edit/fresh-names.ts';
import { inlineAll, type WorkingModel } from '../../../model/edit/inline.ts';
import { withConstantWeights } from '../../../model/edit/overridable.ts';
import { rebuildGraphs } from '../../../model/edit/rebuild.ts';
import { indexModel, nodeLabel, type NodeId } from '../../../model/onnx/model-index.ts';
import type { Model } from '../../../model/onnx/model.ts';

export interface NamedModel extends Pick<WorkingModel, 'original' | 'originOf'> {
  readonly model: Model;
}

export function namedModel(given: Model): NamedModel {
  const { index, original, originOf } = inlineAll(indexModel(given));
  const fresh = new FreshNames(index);
  const taken = new Set<string>();
  const names = index.nodes.map(({ id, node }) => {
    const { node: source, callers } = originOf(id);
    const label = (each: NodeId) => nodeLabel(original.nodes[each]!);
    const isOwn = node.name && !taken.has(node.name);
    taken.add(node.name);
    return isOwn ? node.name : fresh.take([...callers, source].map(label).join('/'));
  });
  const model = rebuildGraphs(index, (graph, scope, nodeOf) => ({
    ...graph,
    nodes: scope.nodes.map((id) => {
      const node = nodeOf(index.nodes[id]!);
      return node.name === names[id] ? node : { ...node, name: names[id]! };
    }),
  }));
  // TensorRT takes an initializer as a constant, also where the model lists it as an input.
  return { model: withConstantWeights(model), original, originOf };
}
