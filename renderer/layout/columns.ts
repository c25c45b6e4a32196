/** Chooses the links that are drawn upright. The vertices that they join form a column, with one x. */
import { sizeOf } from './buckets.ts';
import type { Ordering } from './crossings.ts';
import type { Layers } from './lanes.ts';

export interface Columns {
  /** Per vertex. */
  readonly column: Int32Array;
  readonly count: number;
  readonly trunk: number;
}

/** What it is worth to keep a link upright. A bend shows most in a line that is otherwise straight. */
const WORTH = { trunk: 1e9, lane: 60, chain: 20, boxes: 4, laneEnd: 2, stub: 1 };

export function alignColumns(
  layers: Layers,
  ordering: Ordering,
  trunk: Int32Array,
  weight: Uint8Array,
): Columns {
  const { linkFrom, linkTo, laneStart, boxCount, above, below, row } = layers;
  const worthOf = (link: number) => {
    const from = linkFrom[link]!;
    const to = linkTo[link]!;
    if (trunk[row[from]!] === from && trunk[row[to]!] === to) return WORTH.trunk;
    if (from >= laneStart && to >= laneStart) return WORTH.lane;
    const isChain = sizeOf(below, from) === 1 && sizeOf(above, to) === 1;
    if (from >= laneStart || to >= laneStart) return isChain ? WORTH.boxes : WORTH.laneEnd;
    if (isChain) return WORTH.chain;
    if (from >= boxCount || to >= boxCount) return WORTH.stub;
    return WORTH.boxes + Math.min(weight[from]!, weight[to]!);
  };

  const upright = uprightLinks(layers, ordering, worthOf);
  const column = new Int32Array(upright.length);
  let count = 0;
  ordering.order.forEach((vertex) => {
    const link = upright[vertex]!;
    column[vertex] = link < 0 ? count++ : column[linkFrom[link]!]!;
  });
  return { column, count, trunk: column[trunk.find((vertex) => vertex >= 0) ?? 0]! };
}

/**
 * Per vertex, its upright link from above, or -1. Upright links may neither cross nor share an end, so the
 * best choice between two rows is a heaviest increasing subsequence, found with a Fenwick tree.
 */
function uprightLinks(layers: Layers, ordering: Ordering, worthOf: (link: number) => number): Int32Array {
  const { below, linkTo, rowCount } = layers;
  const { order, place, rowStart } = ordering;
  const upright = new Int32Array(order.length).fill(-1);
  const total = new Float64Array(linkTo.length);
  const previous = new Int32Array(linkTo.length);
  const tree = new Int32Array(order.length + 1);
  const better = (a: number, b: number) => (a < 0 || (b >= 0 && total[b]! > total[a]!) ? b : a);
  const bestUpTo = (end: number) => {
    let best = -1;
    for (let k = end; k > 0; k -= k & -k) best = better(best, tree[k]!);
    return best;
  };

  for (let row = 0; row + 1 < rowCount; row++) {
    const first = rowStart[row + 1]!;
    const size = rowStart[row + 2]! - first;
    for (let k = 0; k <= size; k++) tree[k] = -1;
    for (let i = rowStart[row]!; i < first; i++) {
      const start = below.start[order[i]!]!;
      const end = below.start[order[i]! + 1]!;
      for (let j = start; j < end; j++) {
        const link = below.members[j]!;
        const before = bestUpTo(place[linkTo[link]!]! - first);
        previous[link] = before;
        total[link] = worthOf(link) + (before < 0 ? 0 : total[before]!);
      }
      for (let j = start; j < end; j++) {
        const link = below.members[j]!;
        for (let k = place[linkTo[link]!]! - first + 1; k <= size; k += k & -k)
          tree[k] = better(tree[k]!, link);
      }
    }
    for (let link = bestUpTo(size); link >= 0; link = previous[link]!) upright[linkTo[link]!] = link;
  }
  return upright;
}
