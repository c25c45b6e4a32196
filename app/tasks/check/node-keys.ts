/**
 * TensorRT knows nodes only by name, and a model's names may be empty or repeated. So the copy that it is handed
 * names each node after its id, and its messages are translated back.
 */
import { isGraph, type NodeId, type NodeNumbering, type ScopeId } from '../../model/onnx/model-index.ts';
import type { Graph, LocalFunction, Model, Node } from '../../model/onnx/model.ts';
import { mapBodies } from '../../model/onnx/walk.ts';

const KEY = /tsnode(\d+)x/g;

export function nodeKey(id: NodeId): string {
  return `tsnode${id}x`;
}

/** In the order that the text names them, each once. */
export function nodesNamedIn(text: string): NodeId[] {
  return [...new Set(Array.from(text.matchAll(KEY), (match) => Number(match[1])))];
}

export function replaceKeys(text: string, nameOf: (id: NodeId) => string): string {
  return text.replace(KEY, (_, id: string) => nameOf(Number(id)));
}

/** The node under its key. `bodyOf` is asked for each of its bodies in turn. */
export function keyedNode(
  { id, node, bodies }: NodeNumbering['nodes'][number],
  bodyOf: (scope: ScopeId) => Graph,
): Node {
  // The parser crashes on a node with neither name nor output. A name would hide that from the check.
  const keyed = node.name === '' && node.outputs.length === 0 ? node : { ...node, name: nodeKey(id) };
  let next = 0;
  return bodies.length ? mapBodies(keyed, () => bodyOf(bodies[next++]!)) : keyed;
}

/** The model as it is, but for the names of its nodes. */
export function keyedModel(index: NodeNumbering): Model {
  const keyedScope = (scope: ScopeId): Graph | LocalFunction => {
    const { source, nodes } = index.scopes[scope]!;
    return { ...source, nodes: nodes.map((id) => keyedNode(index.nodes[id]!, keyedBody)) };
  };
  const keyedBody = (scope: ScopeId) => keyedScope(scope) as Graph;
  const functions = index.scopes.filter(({ source }) => !isGraph(source));
  return {
    ...index.model,
    graph: keyedBody(0),
    functions: functions.map(({ id }) => keyedScope(id) as LocalFunction),
  };
}
