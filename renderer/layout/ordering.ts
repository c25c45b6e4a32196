/** Orders each row so that few links cross: barycentre sweeps, then swaps of neighbours. */
import { bucketsOf, bucketStarts, sizeOf, type Buckets } from './buckets.ts';
import { Crossings, type Ordering } from './crossings.ts';
import type { Layers } from './lanes.ts';

/** Down and up in turn. */
const SWEEPS = 6;
const SWAP_PASSES = 4;
/** Comparing two vertices costs the product of their degrees. */
const MOST_LINK_PAIRS = 400;
/** The steps that a row is due for, as bits. None can change a row again until it or a neighbour has changed. */
const DUE = { sortDown: 1, sortUp: 2, swaps: 4, all: 7 };

export function orderRows(layers: Layers): Ordering {
  return new Sweeper(layers).run();
}

/** The vertices that a vertex is linked to, on one side. */
function neighbours(links: Buckets, end: Int32Array): Buckets {
  return { start: links.start, members: links.members.map((link) => end[link]!) };
}

class Sweeper {
  private readonly rowStart: Int32Array;
  private readonly order: Int32Array;
  private readonly place: Int32Array;
  private readonly upper: Buckets;
  private readonly lower: Buckets;
  private readonly centre: Float64Array;
  private readonly crossings: Crossings;
  /** Offset by one, so that the first and last rows have neighbours to mark. */
  private readonly due: Uint8Array;
  private readonly movable: number[] = [];

  constructor(private readonly layers: Layers) {
    const count = layers.row.length;
    this.rowStart = bucketStarts(layers.row, layers.rowCount);
    this.order = new Int32Array(count);
    this.place = new Int32Array(count).fill(-1);
    this.upper = neighbours(layers.above, layers.linkFrom);
    this.lower = neighbours(layers.below, layers.linkTo);
    this.centre = new Float64Array(count);
    this.due = new Uint8Array(layers.rowCount + 2).fill(DUE.all);
    this.crossings = new Crossings(layers, {
      rowStart: this.rowStart,
      order: this.order,
      place: this.place,
    });
  }

  run(): Ordering {
    this.orderDepthFirst();
    const best = this.order.slice();
    const bestCrossings = this.crossingsPerRow();
    for (let sweep = 0; sweep < SWEEPS && bestCrossings.some(Boolean); sweep++) {
      if (sweep % 2 === 0) this.sweepDown();
      else this.sweepUp();
      this.swapNeighbours();
      this.keepBetterStretches(best, bestCrossings);
    }
    best.forEach((vertex, index) => (this.place[vertex] = index));
    return { rowStart: this.rowStart, order: best, place: this.place };
  }

  /** Upwards from the outputs, so that a tree has no crossing and a node's inputs stand in their own order. */
  private orderDepthFirst(): void {
    const { row, rowCount } = this.layers;
    const { upper, order, place } = this;
    const next = this.rowStart.slice();
    const rows = bucketsOf(
      row.map((value) => rowCount - 1 - value),
      rowCount,
    );
    const stack: number[] = [];
    for (let i = 0; i < row.length; i++) {
      stack.push(rows.members[i]!);
      while (stack.length > 0) {
        const vertex = stack.pop()!;
        if (place[vertex]! >= 0) continue;
        order[(place[vertex] = next[row[vertex]!]!++)] = vertex;
        for (let j = upper.start[vertex + 1]! - 1; j >= upper.start[vertex]!; j--)
          stack.push(upper.members[j]!);
      }
    }
  }

  /** Whether the row is due for the step, which then counts as taken. */
  private takes(row: number, step: number): boolean {
    const due = this.due[row + 1]!;
    this.due[row + 1] = due & ~step;
    return (due & step) !== 0;
  }

  private markChanged(row: number): void {
    const { due } = this;
    due[row] = due[row + 1] = due[row + 2] = DUE.all;
    this.crossings.forget(row);
  }

  private sweepDown(): void {
    for (let row = 1; row < this.layers.rowCount; row++) {
      if (this.takes(row, DUE.sortDown)) this.sortRow(row, this.upper);
    }
  }

  private sweepUp(): void {
    for (let row = this.layers.rowCount - 2; row >= 0; row--) {
      if (this.takes(row, DUE.sortUp)) this.sortRow(row, this.lower);
    }
  }

  /** A vertex with no link to the fixed row keeps its place. */
  private sortRow(row: number, fixed: Buckets): void {
    const { order, place, centre, movable } = this;
    const first = this.rowStart[row]!;
    const end = this.rowStart[row + 1]!;
    if (end - first < 2) return;
    let isSorted = true;
    let previous = -1;
    for (let i = first; i < end; i++) {
      const vertex = order[i]!;
      const degree = sizeOf(fixed, vertex);
      if (degree === 0) continue;
      let sum = 0;
      for (let j = fixed.start[vertex]!; j < fixed.start[vertex + 1]!; j++) sum += place[fixed.members[j]!]!;
      centre[vertex] = sum / degree;
      if (sum / degree < previous) isSorted = false;
      previous = sum / degree;
    }
    if (isSorted) return;
    this.markChanged(row);
    movable.length = 0;
    for (let i = first; i < end; i++) if (sizeOf(fixed, order[i]!) > 0) movable.push(order[i]!);
    movable.sort((a, b) => centre[a]! - centre[b]!);
    for (let i = first, taken = 0; i < end; i++) {
      if (sizeOf(fixed, order[i]!) > 0) place[(order[i] = movable[taken++]!)] = i;
    }
  }

  private swapNeighbours(): void {
    const { order, place, rowStart } = this;
    const { rowCount } = this.layers;
    for (let pass = 0; pass < SWAP_PASSES; pass++) {
      for (let row = 0; row < rowCount; row++) {
        if (!this.takes(row, DUE.swaps)) continue;
        for (let i = rowStart[row]! + 1; i < rowStart[row + 1]!; i++) {
          const left = order[i - 1]!;
          const right = order[i]!;
          if (this.swapGain(left, right, this.upper) + this.swapGain(left, right, this.lower) <= 0) continue;
          order[(place[right] = i - 1)] = right;
          order[(place[left] = i)] = left;
          this.markChanged(row);
        }
      }
    }
  }

  private swapGain(left: number, right: number, side: Buckets): number {
    const { start, members } = side;
    if (sizeOf(side, left) * sizeOf(side, right) > MOST_LINK_PAIRS) return 0;
    let gain = 0;
    for (let i = start[left]!; i < start[left + 1]!; i++) {
      for (let j = start[right]!; j < start[right + 1]!; j++) {
        gain += Math.sign(this.place[members[i]!]! - this.place[members[j]!]!);
      }
    }
    return gain;
  }

  private crossingsPerRow(): Float64Array {
    return new Float64Array(this.layers.rowCount).map((_, row) => this.crossings.below(row));
  }

  /**
   * In a tall graph a sweep mends some places and spoils others. Two orders are independent on either side of
   * a row on which they agree, so the better one is kept stretch by stretch.
   */
  private keepBetterStretches(best: Int32Array, bestCrossings: Float64Array): void {
    const { order, rowStart } = this;
    const crossings = this.crossingsPerRow();
    let firstRow = 0;
    let gain = 0;
    for (let row = 0; row <= crossings.length; row++) {
      let agrees = true;
      for (let i = rowStart[row]!; agrees && i < (rowStart[row + 1] ?? 0); i++) agrees = order[i] === best[i];
      if (agrees) {
        if (gain > 0) {
          best.set(order.subarray(rowStart[firstRow], rowStart[row]), rowStart[firstRow]);
          bestCrossings.set(crossings.subarray(firstRow, row), firstRow);
        }
        firstRow = row;
        gain = 0;
      }
      if (row < crossings.length) gain += bestCrossings[row]! - crossings[row]!;
    }
  }
}
