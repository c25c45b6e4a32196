import { expect, test } from 'vitest';
import { StatisticsTally } from '../../runtime/measure/statistics.ts';
import { valueColumns } from './columns.ts';

function statisticsOf(...values: number[]) {
  const tally = new StatisticsTally({ wholeNumbers: false });
  tally.add(Float32Array.from(values));
  return tally.result;
}

test('the calls of a function are taken together, and what was not measured is null', () => {
  const calls = [statisticsOf(0, 0, 0, Number.NaN), statisticsOf(16, Infinity, Number.NaN)];
  expect(valueColumns([calls, [], [statisticsOf(Number.NaN)]])).toEqual({
    min: [0, null, null],
    max: [16, null, null],
    mean: [4, null, null],
    nans: [2, null, 1],
    infinities: [1, null, 0],
    histograms: ['9000000000000003', '', ''],
  });
});
