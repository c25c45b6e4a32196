import type { Layers } from './lanes.ts';

/** Per row: the vertex of the path with the most weight, or -1 where that path does not reach. */
export function findTrunk({ row, rowCount, linkFrom, linkTo }: Layers, weight: Uint8Array): Int32Array {
  const total = new Float64Array(row.length);
  total.set(weight);
  const via = new Int32Array(row.length).fill(-1);
  // Links are sorted by row, so a vertex's total is final before any link leaves it.
  for (let link = 0; link < linkFrom.length; link++) {
    const from = linkFrom[link]!;
    const to = linkTo[link]!;
    if (via[to]! >= 0 && total[from]! <= total[via[to]!]!) continue;
    via[to] = from;
    total[to] = total[from]! + (weight[to] ?? 0);
  }
  let last = row.length > 0 ? 0 : -1;
  for (let vertex = 1; vertex < row.length; vertex++) if (total[vertex]! > total[last]!) last = vertex;
  const trunk = new Int32Array(rowCount).fill(-1);
  for (let vertex = last; vertex >= 0; vertex = via[vertex]!) trunk[row[vertex]!] = vertex;
  return trunk;
}
