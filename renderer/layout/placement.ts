/** Gives each column its x: packed against the trunk from both sides, then drawn towards what it is linked to. */
import { bendColumns } from './bends.ts';
import { bucketsOf } from './buckets.ts';
import type { Columns } from './columns.ts';
import type { Ordering } from './crossings.ts';
import type { Layers } from './lanes.ts';
import { pairDistances, sortColumns } from './spacing.ts';

const RELAXATIONS = 4;

/** Returns each vertex's centre, in whole pixels. */
export function placeColumns(layers: Layers, ordering: Ordering, straight: Columns): Float64Array {
  const distance = pairDistances(layers, ordering);
  const columns = bendColumns(ordering, straight, distance);
  const { column, count, trunk } = columns;
  const { columnAt, places, sorted } = sortColumns(ordering, columns, distance);

  // Columns that are not placed yet stand infinitely far to the left.
  const x = new Float64Array(count).fill(-Infinity);
  const least = (c: number) => {
    let result = -Infinity;
    for (let i = places.start[c]!; i < places.start[c + 1]!; i++) {
      const left = places.members[i]! - 1;
      if (left >= 0 && distance[left]) result = Math.max(result, x[columnAt[left]!]! + distance[left]!);
    }
    return result;
  };
  const most = (c: number) => {
    let result = Infinity;
    for (let i = places.start[c]!; i < places.start[c + 1]!; i++) {
      const at = places.members[i]!;
      if (distance[at]) result = Math.min(result, x[columnAt[at + 1]!]! - distance[at]!);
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
