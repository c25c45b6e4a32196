import { groupBy } from '../../base/group-by.ts';
import { MAIN_SCOPE, type ModelIndex, type NodeId } from '../../model/onnx/model-index.ts';
import { predecessors } from '../../model/onnx/node-order.ts';
import type { NodeStatus, Subgraph } from './result/contract.ts';

/** The connected regions of one status in the top-level graph, in the order of their first nodes. */
export function findRegions(index: ModelIndex, statusOf: (node: NodeId) => NodeStatus): Subgraph[] {
  const { nodes } = index.scopes[MAIN_SCOPE]!;
  const leaders = Int32Array.from(nodes);
  const leaderOf = (node: NodeId): NodeId => {
    let id = node;
    while (leaders[id] !== id) id = leaders[id] = leaders[leaders[id]!]!;
    return id;
  };
  for (const id of nodes) {
    for (const other of predecessors(index, id)) {
      if (statusOf(other) === statusOf(id)) leaders[leaderOf(id)] = leaderOf(other);
    }
  }
  return Array.from(groupBy(nodes, leaderOf).values(), (members) => ({
    status: statusOf(members[0]!),
    nodes: members,
  }));
}
