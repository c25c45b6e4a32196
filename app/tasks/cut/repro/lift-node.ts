import { flatten } from '../../../model/edit/inline.ts';
import {
  indexModel,
  MAIN_SCOPE,
  type ModelIndex,
  type NodeId,
  type ScopeEntry,
} from '../../../model/onnx/model-index.ts';
import type { Graph } from '../../../model/onnx/model.ts';
import { inferShapes, type CustomOutputs } from '../../../model/shapes/infer.ts';
import { knownType, type Source } from '../cut-piece.ts';

/**
 * A model in which a node from a body or a function stands at the top level, with all that it could read from
 * where it was. The inputs of the bodies become the model's. Null for a node that is never reached.
 */
export function liftNode(original: ModelIndex, node: NodeId, customOutputs: CustomOutputs | undefined) {
  const { index, originOf } = flatten(original, new Set());
  const entry = index.nodes.find(({ id }) => originOf(id).node === node);
  if (!entry) return null;
  const scopes: ScopeEntry[] = [];
  for (let id: number | null = entry.scope; id !== null; id = index.scopes[id]!.parent)
    scopes.unshift(index.scopes[id]!);
  const owners = new Set(scopes.map(({ owner }) => owner));
  const nodes = scopes.flatMap((scope) => scope.nodes).filter((id) => !owners.has(id));
  const inPlace: Source = { index, shapes: inferShapes(index, { customOutputs }), check: null };
  const graphs = scopes.map(({ source }) => source as Graph);
  const graph: Graph = {
    ...index.model.graph,
    nodes: nodes.map((id) => index.nodes[id]!.node),
    inputs: scopes
      .flatMap(({ inputs }) => inputs)
      .map((id) => ({ name: index.tensors[id]!.name, type: knownType(inPlace, id) ?? undefined })),
    outputs: entry.scope === MAIN_SCOPE ? index.model.graph.outputs : [],
    initializers: graphs.flatMap(({ initializers }) => initializers),
    valueInfo: graphs.flatMap(({ valueInfo }) => valueInfo),
  };
  const lifted = indexModel({ ...index.model, graph });
  const source: Source = { index: lifted, shapes: inferShapes(lifted, { customOutputs }), check: null };
  return { source, node: nodes.indexOf(entry.id) };
}
