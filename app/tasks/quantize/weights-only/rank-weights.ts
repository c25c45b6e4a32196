/** Ranks hundreds of layers with a few runs, by measuring those of one kind together. */
import { groupBy } from '../../../base/group-by.ts';
import type { Layer } from '../layers/layer.ts';

export interface Ranked {
  readonly layer: Layer;
  /** Its share of what was measured. */
  readonly error: number;
  /** How many layers were measured together, and the error that they caused. */
  readonly together: { readonly count: number; readonly error: number };
}

const MOST_RUNS = 20;

const sizeOf = ({ inputs, outputs }: Layer) => inputs * outputs;

/** Those first that save the most bytes for their error. */
export async function rankWeights(
  layers: readonly Layer[],
  measure: (layers: readonly Layer[], fraction: number) => Promise<number>,
): Promise<Ranked[]> {
  const sets = setsOf(layers);
  const ranked: Ranked[] = [];
  for (const [at, set] of sets.entries()) {
    const together = { count: set.length, error: await measure(set, at / sets.length) };
    const size = set.reduce((sum, layer) => sum + sizeOf(layer), 0);
    for (const layer of set)
      ranked.push({ layer, together, error: together.error * Math.sqrt(sizeOf(layer) / size) });
  }
  const cost = ({ layer, error }: Ranked) => Math.min(error ** 2 / sizeOf(layer), Number.MAX_VALUE);
  return ranked.sort((a, b) => cost(a) - cost(b));
}

/** Layers of one kind have the same place in different blocks, and so the same name but for its numbers. */
function setsOf(layers: readonly Layer[]): Layer[][] {
  const kinds = [
    ...groupBy(
      layers,
      ({ name, inputs, outputs }) => `${name.replace(/\d+/g, '')} ${inputs} ${outputs}`,
    ).values(),
  ];
  const lists = kinds.length > MOST_RUNS ? [kinds.flat()] : kinds;
  const cut = (length: number) =>
    lists.flatMap((list) => [...groupBy(list.entries(), ([at]) => Math.floor(at / length)).values()]);
  let length = Math.ceil(layers.length / MOST_RUNS);
  while (cut(length).length > MOST_RUNS) length++;
  return cut(length).map((set) => set.map(([, layer]) => layer));
}
