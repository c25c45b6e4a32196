/**
 * Breaks columns that would waste much room. A straight column stands beyond the widest row that it passes and
 * pushes the next one further still, until a graph is mostly empty space.
 */
import type { Columns } from './columns.ts';
import type { Ordering } from './crossings.ts';
import { sortColumns } from './spacing.ts';

/** A bend must save this many pixels, summed over rows: 300 for three rows, or 60 for fifteen. */
const BEND_COST = 900;
/** Less than this looks like a fault in a straight line. */
const SMALLEST_BEND = 50;
const LONGEST_PIECE = 48;

export function bendColumns(ordering: Ordering, columns: Columns, distance: Int32Array): Columns {
  const { places, sorted } = sortColumns(ordering, columns, distance);
  const column = columns.column.slice();
  let { count } = columns;
  // By place: how far from the trunk it stands, on whichever side. Zero until it is known.
  const reach = new Int32Array(distance.length);
  const isPlaced = new Uint8Array(distance.length);
  const needs: number[] = [];

  const place = (c: number, inwards: -1 | 1) => {
    const first = places.start[c]!;
    const end = places.start[c + 1]!;
    if (isPlaced[places.members[first]!]) return;
    let least = Infinity;
    let most = 0;
    needs.length = 0;
    for (let j = first; j < end; j++) {
      const at = places.members[j]!;
      const gap = distance[Math.min(at, at + inwards)] ?? 0;
      const need = gap && isPlaced[at + inwards] ? reach[at + inwards]! + gap : 0;
      needs.push(need);
      least = Math.min(least, need);
      most = Math.max(most, need);
    }
    // Nothing to its left is placed, so it is not right of the trunk.
    if (most === 0 && inwards < 0) return;
    if ((most - least) * needs.length > BEND_COST) smoothSteps(needs);
    else needs.fill(most);
    for (let j = first, piece = c; j < end; j++) {
      const at = places.members[j]!;
      if (j > first && needs[j - first] !== needs[j - first - 1]) piece = count++;
      column[ordering.order[at]!] = piece;
      reach[at] = needs[j - first]!;
      isPlaced[at] = 1;
    }
  };
  for (let j = places.start[columns.trunk]!; j < places.start[columns.trunk + 1]!; j++)
    isPlaced[places.members[j]!] = 1;
  for (let i = 0; i < sorted.length; i++) place(sorted[i]!, -1);
  for (let i = sorted.length - 1; i >= 0; i--) place(sorted[i]!, 1);
  return { column, count, trunk: columns.trunk };
}

/** Raises `needs` to the few level pieces that cost least, in wasted room and in bends. */
function smoothSteps(needs: number[]): void {
  const cost = [0];
  const pieceStart = [0];
  for (let end = 1; end <= needs.length; end++) {
    cost.push(Infinity);
    pieceStart.push(0);
    for (let start = end - 1, level = 0; start >= Math.max(0, end - LONGEST_PIECE); start--) {
      level = Math.max(level, needs[start]!);
      const total = cost[start]! + BEND_COST + level * (end - start);
      if (total > cost[end]!) continue;
      cost[end] = total;
      pieceStart[end] = start;
    }
  }
  for (let end = needs.length, belowEnd = end; end > 0; end = pieceStart[end]!) {
    const start = pieceStart[end]!;
    const level = Math.max(...needs.slice(start, end));
    const below = needs[end] ?? Infinity;
    if (Math.abs(level - below) >= SMALLEST_BEND) belowEnd = end;
    needs.fill(belowEnd === end ? level : Math.max(level, below), start, level > below ? belowEnd : end);
  }
}
