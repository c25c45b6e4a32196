/** Gives each column its x: packed against the trunk from both sides, then drawn towards what it is linked to. */
import { bucketsOf, type Buckets } from './buckets.ts';
import type { Columns } from './columns.ts';
import type { Ordering } from './crossings.ts';
import type { Layers } from './lanes.ts';

const GAP = { boxes: 20, boxAndLane: 18, lanes: 10 };
const RELAXATIONS = 4;

/** Returns each vertex's centre, in whole pixels. */
export function placeColumns(layers: Layers, { order }: Ordering, columns: Columns): Float64Array {
  const { row, width, laneStart } = layers;
  const { column, count, trunk } = columns;

  // Pair `i` is `order[i]` and its right-hand neighbour.
  const leftOf = new Int32Array(order.length).fill(-1);
  const rightOf = new Int32Array(order.length).fill(-1);
  const distance = new Int32Array(order.length);
  for (let i = 0; i + 1 < order.length; i++) {
    const a = order[i]!;
    const b = order[i + 1]!;
    if (row[a] !== row[b]) continue;
    const lanes = Number(a >= laneStart) + Number(b >= laneStart);
    const gap = lanes === 0 ? GAP.boxes : lanes === 1 ? GAP.boxAndLane : GAP.lanes;
    leftOf[i] = column[a]!;
    rightOf[i] = column[b]!;
    distance[i] = Math.ceil((width[a]! + width[b]!) / 2 + gap);
  }
  const toLeft = bucketsOf(rightOf, count);
  const toRight = bucketsOf(leftOf, count);
  const sorted = sortLeftToRight(toLeft, toRight, rightOf);

  // Columns that are not placed yet stand infinitely far to the left.
  const x = new Float64Array(count).fill(-Infinity);
  const least = (c: number) => {
    let result = -Infinity;
    for (let i = toLeft.start[c]!; i < toLeft.start[c + 1]!; i++) {
      const pair = toLeft.members[i]!;
      result = Math.max(result, x[leftOf[pair]!]! + distance[pair]!);
    }
    return result;
  };
  const most = (c: number) => {
    let result = Infinity;
    for (let i = toRight.start[c]!; i < toRight.start[c + 1]!; i++) {
      const pair = toRight.members[i]!;
      result = Math.min(result, x[rightOf[pair]!]! - distance[pair]!);
    }
    return result;
  };
  sorted.forEach((c) => (x[c] = c === trunk ? 0 : least(c)));
  const backwards = sorted.toReversed();
  backwards.forEach((c) => {
    if (x[c] === -Infinity) x[c] = Math.min(0, most(c));
  });

  const pull = pullOf(layers, columns, x);
  for (let pass = 0; pass < RELAXATIONS; pass++) {
    (pass % 2 ? sorted : backwards).forEach((c) => {
      if (c !== trunk) x[c] = Math.max(least(c), Math.min(most(c), pull(c)));
    });
  }
  const centres = new Float64Array(column.length);
  column.forEach((c, vertex) => (centres[vertex] = x[c]!));
  return centres;
}

/** Upright links never cross, so "is left of" has no cycle. */
function sortLeftToRight(toLeft: Buckets, toRight: Buckets, rightOf: Int32Array): Int32Array {
  const waiting = toLeft.start.subarray(1).map((end, c) => end - toLeft.start[c]!);
  const sorted = new Int32Array(waiting.length);
  let size = 0;
  waiting.forEach((pairs, c) => {
    if (pairs === 0) sorted[size++] = c;
  });
  for (let i = 0; i < size; i++) {
    const c = sorted[i]!;
    for (let j = toRight.start[c]!; j < toRight.start[c + 1]!; j++) {
      const right = rightOf[toRight.members[j]!]!;
      if (--waiting[right]! === 0) sorted[size++] = right;
    }
  }
  return sorted;
}

/** The nearest x at which a column's slanted links are shortest in sum: a median of their other ends. */
function pullOf({ linkFrom, linkTo }: Layers, { column, count }: Columns, x: Float64Array) {
  // Entries 2k and 2k + 1 are the two ends of link k.
  const ends = new Int32Array(linkFrom.length * 2).fill(-1);
  linkFrom.forEach((from, link) => {
    if (column[from] === column[linkTo[link]!]) return;
    ends[2 * link] = column[from]!;
    ends[2 * link + 1] = column[linkTo[link]!]!;
  });
  const { start, members } = bucketsOf(ends, count);
  const others: number[] = [];
  return (c: number): number => {
    if (start[c] === start[c + 1]) return x[c]!;
    others.length = 0;
    for (let i = start[c]!; i < start[c + 1]!; i++) others.push(x[ends[members[i]! ^ 1]!]!);
    if (others.length > 2) others.sort((a, b) => a - b);
    const a = others[(others.length - 1) >> 1]!;
    const b = others[others.length >> 1]!;
    return Math.max(Math.min(a, b), Math.min(Math.max(a, b), x[c]!));
  };
}
