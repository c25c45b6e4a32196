/** The figures of a run by the ids of the open model, in which all calls of a function share its tensors. */
import type { TensorId } from '../../model/onnx/model-index.ts';
import type { FiniteValues, Statistics } from '../../runtime/measure/statistics.ts';
import type { Column, ValueColumns } from '../api/values.ts';

const BARS = 16;
const TALLEST_BAR = 9;
/** A bin may lie across two bars. If it went to one whole, a smooth histogram would look like a comb. */
const PLACES_IN_BIN = [0.125, 0.375, 0.625, 0.875];

/** The items of each tensor, by its id. */
export function byTensor<Item extends { readonly ids: readonly TensorId[] }>(
  items: readonly Item[],
  tensorCount: number,
): Item[][] {
  const lists = Array.from({ length: tensorCount }, (): Item[] => []);
  for (const item of items) for (const id of item.ids) lists[id]!.push(item);
  return lists;
}

/** Nine digits tell any two float32 numbers apart. */
function shorten(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(9));
}

export function columnOf<Item>(
  lists: readonly (readonly Item[])[],
  figure: (items: readonly Item[]) => number,
): Column {
  return lists.map((items) => (items.length ? shorten(figure(items)) : null));
}

const sum = (values: readonly number[]) => values.reduce((total, value) => total + value, 0);
const least = (parts: readonly FiniteValues[]) => Math.min(...parts.map(({ min }) => min));
const most = (parts: readonly FiniteValues[]) => Math.max(...parts.map(({ max }) => max));

function meanOf(parts: readonly FiniteValues[]): number {
  const counts = parts.map(({ histogram }) => sum(histogram.counts));
  const total = sum(counts);
  return sum(parts.map(({ mean }, at) => mean * (counts[at]! / total)));
}

function barsOf(parts: readonly FiniteValues[]): string {
  const [min, max] = [least(parts), most(parts)];
  if (!(max > min)) return '';
  const bars = Array<number>(BARS).fill(0);
  for (const { start, width, counts } of parts.map(({ histogram }) => histogram)) {
    counts.forEach((count, bin) => {
      for (const place of PLACES_IN_BIN) {
        const bar = Math.floor(((start + (bin + place) * width - min) / (max - min)) * BARS);
        bars[Math.min(Math.max(bar, 0), BARS - 1)]! += count;
      }
    });
  }
  const tallest = Math.max(...bars);
  return bars.map((count) => Math.ceil(TALLEST_BAR * (count / tallest))).join('');
}

export function valueColumns(statistics: readonly (readonly Statistics[])[]): ValueColumns {
  const finite = statistics.map((calls) => calls.flatMap((call) => call.finite ?? []));
  return {
    min: columnOf(finite, least),
    max: columnOf(finite, most),
    mean: columnOf(finite, meanOf),
    nans: columnOf(statistics, (calls) => sum(calls.map(({ nans }) => nans))),
    infinities: columnOf(statistics, (calls) => sum(calls.map(({ infinities }) => infinities))),
    histograms: finite.map(barsOf),
  };
}
