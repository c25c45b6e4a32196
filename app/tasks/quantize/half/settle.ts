/** From the nodes that compute in 16 bits, to all nodes that have that type, with few Casts between the types. */
import type { NodeEntry, NodeId } from '../../../model/onnx/model-index.ts';
import type { Flow } from './flow.ts';

/** `chosen`, and those of the `free` nodes that lose nothing by taking the type of their neighbours. */
export function withFollowers(
  flow: Flow,
  chosen: Iterable<NodeId>,
  isFree: (entry: NodeEntry) => boolean,
): Set<NodeId> {
  const half = new Set(chosen);
  const isHalf = (entry: NodeEntry | undefined) => !!entry && half.has(entry.id);
  const free = flow.order.filter((entry) => flow.roleOf(entry) && isFree(entry));
  for (const entry of free) {
    const sources = flow.sourcesOf(entry);
    if (flow.roleOf(entry) === 'mover' && sources.length && sources.every(isHalf)) half.add(entry.id);
  }
  for (const entry of free.toReversed()) {
    const readers = flow.readersOf(entry);
    const isReturned = entry.outputs.some((id) => flow.index.tensors[id]?.isOutput);
    const readsAsData = (reader: NodeEntry) =>
      isHalf(reader) &&
      (flow.roleOf(entry) === 'quantiser' || flow.dataOf(reader).some((id) => entry.outputs.includes(id)));
    const feedsLayer =
      flow.roleOf(entry) === 'quantiser' &&
      readers.some((each) => isHalf(each) && flow.roleOf(each) !== 'arithmetic');
    if (feedsLayer || (readers.length && !isReturned && readers.every(readsAsData))) half.add(entry.id);
  }
  return half;
}

/** The nodes that no path through 16 bits joins to an anchor. They would gain less than their Casts cost. */
export function findIslands(
  flow: Flow,
  half: ReadonlySet<NodeId>,
  isAnchor: (entry: NodeEntry) => boolean,
): NodeId[] {
  const joined = new Set(flow.order.filter((entry) => half.has(entry.id) && isAnchor(entry)));
  // A Set's iterator also visits what is added on the way.
  for (const entry of joined) {
    const sources = entry.inputs.flatMap((id) => flow.producerOf(id) ?? []);
    for (const other of [...sources, ...flow.readersOf(entry)]) if (half.has(other.id)) joined.add(other);
  }
  return [...half].filter((id) => !joined.has(flow.index.nodes[id]!));
}
