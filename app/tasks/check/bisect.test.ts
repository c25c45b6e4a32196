import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findEnd } from './bisect.ts';

test('the last node of a pattern that fails is found, whatever its length and the hints', async () => {
  const position = fc.nat(499);
  await fc.assert(
    fc.asyncProperty(
      position,
      fc.nat(200),
      fc.array(position, { maxLength: 2 }),
      async (last, reach, hints) => {
        const fails = async (start, end) => start <= Math.max(last - reach, 0) && last < end;
        expect(await findEnd(500, hints, fails)).toBe(last + 1);
      },
    ),
    { seed: 1 },
  );
});

test('finding one node builds less than twice the model', async () => {
  let built = 0;
  await findEnd(6000, [], async (start, end) => (built += end - start) > 0 && end === 6000);
  expect(built).toBeLessThan(2 * 6000 + 100);
});
