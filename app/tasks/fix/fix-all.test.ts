import { expect, test } from 'vitest';
import { fixBench } from '../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';
import { loweringFix } from './definition/fix.ts';

const { check, run } = fixBench();

const blocked = sketch((s) => s.node('com.microsoft.QuickGelu', [s.input(['batch', 'length'])]));
const fixWith = (id, lower, label = 'exact') =>
  loweringFix({ id, title: id, description: '', label }, { 'com.microsoft.QuickGelu': lower });
const right = (site) => site.input(0).mul(site.input(0).mul(1.702).map('Sigmoid'));
const outcomes = ({ attempts }) => attempts.map(({ step }) => [step.id, step.proof.outcome, step.kept]);

test.each([
  ['slightly wrong', (site) => right(site).mul(1.001)],
  ['right at one size only', (site) => right(site).reshape([1, -1])],
  ['unable to run', (site) => right(site).reshape([5, 5])],
])('a fix that is %s is not kept, and the next one gets its turn', async (_, wrong) => {
  const result = await run(blocked, { fixes: [fixWith('wrong', wrong), fixWith('right', right)] });
  expect(outcomes(result)).toEqual([
    ['wrong', 'failed', false],
    ['right', 'proved', true],
  ]);
  expect(result.check.verdict).toBe('builds');
});

test('an approximate fix needs consent, and must have the right scale as well as direction', async () => {
  const scaled = (factor) => [fixWith('near', (site) => right(site).mul(factor), 'approximate')];
  expect(outcomes(await run(blocked, { fixes: scaled(1.01) }))).toEqual([]);
  expect(outcomes(await run(blocked, { fixes: scaled(1.01), consent: ['approximate'] }))).toEqual([
    ['near', 'proved', true],
  ]);
  expect(outcomes(await run(blocked, { fixes: scaled(2), consent: ['approximate'] }))).toEqual([
    ['near', 'failed', false],
  ]);
});

test('a fix that TensorRT refuses just the same is taken back', async () => {
  const result = await run(blocked, { fixes: [fixWith('idle', (site) => site.copy())] });
  expect([outcomes(result), result.model]).toEqual([[['idle', 'proved', false]], blocked]);
});

test('a fix is kept when the next failure is of the same kind, and neither names a node', async () => {
  const twoTables = sketch((s) =>
    [1, 2].map(() => {
      const rows = s.node('Gather', [s.weights([9, 4], 'int8', -99, 99), s.input([3], 'int64')]);
      return s.node('DequantizeLinear', [rows, s.constant(0.1), s.constant(0, 'int8')]);
    }),
  );
  const nameless = async (model, depth) => {
    const result = await check(model, depth);
    const blockers = result.blockers.slice(0, 1).map((blocker) => ({
      ...blocker,
      rule: 'unrecognized',
      node: null,
      relatedNodes: [blocker.node],
    }));
    return { ...result, blockers };
  };
  expect((await run(twoTables, { check: nameless })).check.verdict).toBe('builds');
});

test('random nodes draw the same numbers in both models', async () => {
  const noisy = sketch((s) =>
    s.node('com.microsoft.QuickGelu', [s.node('RandomNormalLike', [s.input(['length'])])]),
  );
  expect(outcomes(await run(noisy))).toEqual([['expand-fused-operators', 'proved', true]]);
});

test('a fix that cannot be proved needs consent, and no consent keeps one that fails', async () => {
  const model = sketch((s) => s.node('SwiGLU', [s.input([2]), s.input([2])]), 28);
  expect(outcomes(await run(model))).toEqual([['expand-functions', 'unprovable', false]]);
  expect(outcomes(await run(model, { allowUnproved: true }))).toEqual([
    ['expand-functions', 'unprovable', true],
  ]);
  const fixes = [fixWith('wrong', (site) => site.input(0))];
  expect(outcomes(await run(blocked, { fixes, allowUnproved: true }))).toEqual([['wrong', 'failed', false]]);
});

test('where the model magnifies rounding, a fix is judged at its own nodes', async () => {
  const sensitive = sketch((s) => {
    const x = s.node('com.microsoft.QuickGelu', [s.input(['batch', 500])]);
    return s.node('Sin', [s.node('Mul', [x, s.constant(100)])]);
  });
  const scaled = (factor) => run(sensitive, { fixes: [fixWith('near', (site) => right(site).mul(factor))] });
  const { proof } = (await scaled(1.00001)).attempts[0].step;
  expect(proof).toMatchObject({ outcome: 'proved', reason: expect.stringContaining('magnifies') });
  expect(outcomes(await scaled(1.0005))).toEqual([['near', 'failed', false]]);
});

test('a fix beside a custom operator is proved without it, and can fail there too', async () => {
  const model = sketch((s) =>
    s.node('Relu', [s.node('acme.Mystery', [s.node('com.microsoft.QuickGelu', [s.input(['length'])])])]),
  );
  const result = await run(model, {
    fixes: [fixWith('wrong', (site) => site.input(0)), fixWith('right', right)],
  });
  expect(outcomes(result)).toEqual([
    ['wrong', 'failed', false],
    ['right', 'proved', true],
  ]);
  expect(result.check.blockers.map(({ rule }) => rule)).toEqual(['unknown-operator']);
});
