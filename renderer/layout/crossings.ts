import type { Layers } from './lanes.ts';

export interface Ordering {
  readonly rowStart: Int32Array;
  readonly order: Int32Array;
  /** Each vertex's index in `order`. */
  readonly place: Int32Array;
}

/** The crossings between each row and the next. Most rows keep their order, so each is counted once until it changes. */
export class Crossings {
  private readonly count: (row: number) => number;
  private readonly known: Float64Array;

  constructor(layers: Layers, ordering: Ordering) {
    this.count = crossingCounter(layers, ordering);
    this.known = new Float64Array(Math.max(0, layers.rowCount - 1)).fill(-1);
  }

  below(row: number): number {
    const { known } = this;
    if (row < 0 || row >= known.length) return 0;
    return known[row]! < 0 ? (known[row] = this.count(row)) : known[row]!;
  }

  /** To be called for each row whose order has changed. */
  forget(row: number): void {
    if (row > 0) this.known[row - 1] = -1;
    if (row < this.known.length) this.known[row] = -1;
  }
}

/** Counts with a Fenwick tree. */
function crossingCounter(layers: Layers, { rowStart, order, place }: Ordering): (row: number) => number {
  const { linkTo } = layers;
  const { start, members } = layers.below;
  const tally = new Int32Array(order.length + 1);
  return (row) => {
    const end = rowStart[row + 2]!;
    const size = end - rowStart[row + 1]!;
    if (size === 1 || rowStart[row + 1]! - rowStart[row]! === 1) return 0;
    for (let k = 0; k <= size; k++) tally[k] = 0;
    let crossings = 0;
    for (let i = rowStart[row]!; i < rowStart[row + 1]!; i++) {
      const first = start[order[i]!]!;
      const last = start[order[i]! + 1]!;
      for (let j = first; j < last; j++) {
        for (let k = end - place[linkTo[members[j]!]!]! - 1; k > 0; k -= k & -k) crossings += tally[k]!;
      }
      for (let j = first; j < last; j++) {
        for (let k = end - place[linkTo[members[j]!]!]!; k <= size; k += k & -k) tally[k]!++;
      }
    }
    return crossings;
  };
}
