import type { Layers } from './lanes.ts';

export interface Ordering {
  readonly rowStart: Int32Array;
  readonly order: Int32Array;
  /** Each vertex's index in `order`. */
  readonly place: Int32Array;
}

/** Counts the crossings between a row and the next as the ordering then stands, with a Fenwick tree. */
export function crossingCounter(
  layers: Layers,
  { rowStart, order, place }: Ordering,
): (row: number) => number {
  const { rowCount, linkTo } = layers;
  const { start, members } = layers.below;
  const tally = new Int32Array(order.length + 1);
  return (row) => {
    if (row < 0 || row + 1 >= rowCount) return 0;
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
