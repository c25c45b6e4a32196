import { expect, test } from 'vitest';
import { originOf } from './origin.ts';

test("the record has the engine's budget, and not the smaller one of a conversion that backed off", () => {
  const report = { target: 'int8', maxError: 0.03, error: 0.028, nodes: [] };
  const earlier = { fixes: [], conversion: { wish: { target: 'int8', maxError: 0.05 }, report } };
  const origin = originOf(earlier, { fix: null, precision: null }, { fixes: [], precision: null }, null);
  expect(origin.conversion).toMatchObject({ target: 'int8', maxError: 0.05, error: 0.028 });
});
