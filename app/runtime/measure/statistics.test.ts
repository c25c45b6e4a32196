import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hasNonFinite, overflowsFp16, StatisticsTally } from './statistics.ts';

function statisticsOf(pieces, wholeNumbers = false) {
  const tally = new StatisticsTally({ wholeNumbers });
  for (const piece of pieces) tally.add(Float32Array.from(piece));
  return tally.result;
}

test('counts NaNs and infinities, and leaves them out of the rest', () => {
  expect(statisticsOf([[NaN, 0, 2], [-Infinity], [], [4, 6]], true)).toEqual({
    count: 6,
    zeros: 1,
    nans: 1,
    infinities: 1,
    finite: {
      min: 0,
      max: 6,
      mean: 3,
      deviation: Math.sqrt(5),
      histogram: { start: 0, width: 1, counts: [1, 0, 1, 0, 1, 0, 1] },
    },
  });
  expect(statisticsOf([[NaN]]).finite).toBeNull();
});

test('a small deviation is exact around a large mean, over many blocks', () => {
  const { mean, deviation } = statisticsOf([
    Array.from({ length: 10_000 }, (_, at) => 1e7 + (at % 2)),
  ]).finite;
  expect([mean, deviation]).toEqual([1e7 + 0.5, 0.5]);
});

test('each value is counted in its bin, however the values are split and ordered', () => {
  const value = fc.tuple(fc.integer({ min: -999, max: 999 }), fc.integer({ min: -12, max: 12 }));
  const pieces = fc.array(
    fc.array(
      value.map(([digits, power]) => digits * 2 ** power),
      { minLength: 1 },
    ),
    { minLength: 1 },
  );
  const holds = (given) => {
    const { histogram } = statisticsOf(given).finite;
    const { start, width, counts } = histogram;
    const inBin = (bin) =>
      given.flat().filter((each) => each >= start + bin * width && each < start + (bin + 1) * width);
    expect(counts).toEqual(counts.map((_, bin) => inBin(bin).length));
    expect(counts.reduce((sum, count) => sum + count)).toBe(given.flat().length);
    expect(counts.length).toBeLessThanOrEqual(64);
    expect(statisticsOf([given.flat().toReversed()]).finite.histogram).toEqual(histogram);
  };
  fc.assert(fc.property(pieces, holds), { seed: 1, numRuns: 200 });
});

test.each([[[-3.4e38, 3.4e38, 1e-45]], [[-1, -1e-30]], [[0]], [[0, 1e-45]]])(
  'loses no value of %j',
  (values) => {
    const { counts } = statisticsOf(values.map((value) => [value])).finite.histogram;
    expect(counts.reduce((sum, count) => sum + count)).toBe(values.length);
  },
);

test('FP16 overflows from where a value no longer rounds down to 65,504', () => {
  expect([65519, 65520, -65520, Infinity].map((value) => overflowsFp16(statisticsOf([[value]])))).toEqual([
    false,
    true,
    true,
    false,
  ]);
});

test('finds one NaN or infinity at the end of a long tensor', () => {
  const withLast = (value) => new Float32Array(9000).fill(3e38).fill(value, -1);
  expect([1, NaN, -Infinity].map((value) => hasNonFinite(withLast(value)))).toEqual([false, true, true]);
});
