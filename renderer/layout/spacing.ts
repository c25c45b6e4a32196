/** What keeps columns apart. Pair `i` is `order[i]` and its right-hand neighbour in the row. */
import { bucketsOf, type Buckets } from './buckets.ts';
import type { Columns } from './columns.ts';
import type { Ordering } from './crossings.ts';
import type { Layers } from './lanes.ts';

const GAP = { boxes: 16, boxAndLane: 16, lanes: 10 };

/** Per pair: the least distance between the two centres, or 0 at the end of a row. */
export function pairDistances({ row, width, laneStart }: Layers, { order }: Ordering): Int32Array {
  const distance = new Int32Array(order.length);
  for (let i = 0; i + 1 < order.length; i++) {
    const a = order[i]!;
    const b = order[i + 1]!;
    if (row[a] !== row[b]) continue;
    const lanes = Number(a >= laneStart) + Number(b >= laneStart);
    const gap = lanes === 0 ? GAP.boxes : lanes === 1 ? GAP.boxAndLane : GAP.lanes;
    distance[i] = Math.ceil((width[a]! + width[b]!) / 2 + gap);
  }
  return distance;
}

export interface ColumnOrder {
  /** Per place in `order`. */
  readonly columnAt: Int32Array;
  /** Each column's places, top to bottom. */
  readonly places: Buckets;
  /** Every column comes after those to its left. */
  readonly sorted: Int32Array;
}

/** Upright links never cross, so "is left of" has no cycle. */
export function sortColumns(
  { order }: Ordering,
  { column, count }: Columns,
  distance: Int32Array,
): ColumnOrder {
  const columnAt = order.map((vertex) => column[vertex]!);
  const places = bucketsOf(columnAt, count);
  const waiting = new Int32Array(count);
  for (let i = 0; i < distance.length; i++) if (distance[i]) waiting[columnAt[i + 1]!]!++;
  const sorted = new Int32Array(count);
  let size = 0;
  for (let c = 0; c < count; c++) if (waiting[c] === 0) sorted[size++] = c;
  for (let i = 0; i < size; i++) {
    for (let j = places.start[sorted[i]!]!; j < places.start[sorted[i]! + 1]!; j++) {
      const at = places.members[j]!;
      if (distance[at] && --waiting[columnAt[at + 1]!]! === 0) sorted[size++] = columnAt[at + 1]!;
    }
  }
  return { columnAt, places, sorted };
}
