import {
  isGraph,
  MAIN_SCOPE,
  type ModelIndex,
  type NodeEntry,
  type ScopeEntry,
  type ScopeId,
} from '../onnx/model-index.ts';
import type { Graph, Model, Node } from '../onnx/model.ts';
import { mapBodies } from '../onnx/walk.ts';

/**
 * Gives a graph its new content. `nodeOf` returns one of the scope's nodes with its bodies already rebuilt.
 * Return `graph` itself to leave it alone.
 */
export type GraphChange = (graph: Graph, scope: ScopeEntry, nodeOf: (entry: NodeEntry) => Node) => Graph;

/** Rebuilds the top-level graph and every body in it. Nodes that do not change remain the same objects. */
export function rebuildGraphs(index: ModelIndex, change: GraphChange): Model {
  const visit = (id: ScopeId): Graph => {
    const scope = index.scopes[id]!;
    const graph = scope.source;
    if (!isGraph(graph)) throw new Error('A function is not a graph.');
    return change(graph, scope, ({ node, bodies }) => {
      let next = 0;
      return mapBodies(node, () => visit(bodies[next++]!));
    });
  };
  return { ...index.model, graph: visit(MAIN_SCOPE) };
}

export function isInFunction(index: ModelIndex, id: ScopeId): boolean {
  const { kind, parent } = index.scopes[id]!;
  return parent === null ? kind === 'function' : isInFunction(index, parent);
}
