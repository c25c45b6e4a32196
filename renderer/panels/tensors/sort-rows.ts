import { compareNaturally } from '../../../app/base/natural-order.ts';
import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import { CELLS, type ColumnId, type TableSource } from './tensor-rows.ts';

/** The rank of each row's cell, from 0 to below `places`. Equal cells share one, and an empty cell has `places`. */
interface Ranking {
  readonly rows: readonly TensorId[];
  readonly ranks: readonly number[];
  readonly places: number;
}

/** Measured values hardly repeat, and a typed array sorts them with no call to a comparison. */
function rankNumbers(cells: readonly (number | null)[]): Omit<Ranking, 'rows'> {
  const sorted = new Float64Array(cells.filter((cell) => cell !== null)).sort();
  const rankOf = (cell: number | null) => {
    if (cell === null) return sorted.length;
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle]! < cell) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return { ranks: cells.map(rankOf), places: sorted.length };
}

function rankTexts(cells: readonly (string | null)[], mayRepeat: boolean): Omit<Ranking, 'rows'> {
  const known = mayRepeat ? new Map<string, { text: string; rank: number }>() : null;
  const distinct: { text: string; rank: number }[] = [];
  const entries = cells.map((text) => {
    if (!text) return null;
    const earlier = known ? known.get(text) : distinct.at(-1);
    if (earlier?.text === text) return earlier;
    const entry = { text, rank: 0 };
    distinct.push(entry);
    known?.set(text, entry);
    return entry;
  });
  distinct.sort((a, b) => compareNaturally(a.text, b.text)).forEach((entry, rank) => (entry.rank = rank));
  return { ranks: entries.map((entry) => entry?.rank ?? distinct.length), places: distinct.length };
}

/** Only distinct texts are compared, and turning the sort round compares nothing. */
export function rankRows(source: TableSource, rows: readonly TensorId[], column: ColumnId): Ranking {
  const cells = rows.map((tensor) => CELLS[column](source, tensor));
  if (cells.every((cell) => typeof cell !== 'string')) return { rows, ...rankNumbers(cells) };
  // Names hardly repeat, so looking each up would cost more than it saves.
  return { rows, ...rankTexts(cells as string[], column !== 'tensor' && column !== 'layer') };
}

/** Equal cells keep their order, and empty ones go last in both directions. */
export function rowsByRank({ rows, ranks, places }: Ranking, descending: boolean): TensorId[] {
  const placeOf = (rank: number) => (descending && rank < places ? places - 1 - rank : rank);
  const starts = new Int32Array(places + 2);
  for (const rank of ranks) starts[placeOf(rank) + 1]!++;
  for (let place = 1; place <= places; place++) starts[place]! += starts[place - 1]!;
  const sorted = rows.slice();
  ranks.forEach((rank, at) => (sorted[starts[placeOf(rank)]!++] = rows[at]!));
  return sorted;
}
