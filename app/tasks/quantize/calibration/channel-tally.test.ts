import { expect, test } from 'vitest';
import { seededRandom } from '../../../runtime/data/seeded-inputs.ts';
import { addToTally, emptyTally, roundingShift, spikiness } from './channel-tally.ts';

function tallyOf(values: Float32Array, channels = 1, run = 1) {
  const tally = emptyTally(channels);
  expect(addToTally(tally, values, run)).toBe(true);
  return tally;
}

test('channels may come first or last', () => {
  const value = (channel: number, position: number) => Math.sin(channel + 7 * position) * channel;
  const first = Float32Array.from({ length: 40 * 5 }, (_, at) => value(Math.floor(at / 5), at % 5));
  const last = Float32Array.from({ length: 40 * 5 }, (_, at) => value(at % 40, Math.floor(at / 40)));
  expect(tallyOf(first, 40, 5)).toEqual(tallyOf(last, 40));
  expect(tallyOf(last, 40).count).toBe(5);
});

test.each([0.05, 0.4, 1])('it foretells how a step of %d moves the mean of lopsided values', (step) => {
  const random = seededRandom(1, 'lopsided');
  const values = Float32Array.from({ length: 50_000 }, () =>
    random() < 0.8 ? -0.17 * random() : 3 * random(),
  );
  const moved =
    values.reduce((sum, value) => sum + Math.round(value / step) * step - value, 0) / values.length;
  expect(Math.abs(roundingShift(tallyOf(values), 0, step) - moved)).toBeLessThan(0.005 * step);
});

test('a channel that answers to one value in 400 has a peak of 20 times its root mean square', () => {
  const values = Float32Array.from({ length: 4000 }, (_, at) => (at % 400 ? 0 : 8.5));
  expect(spikiness(tallyOf(values))).toBeCloseTo(20, 0);
});
