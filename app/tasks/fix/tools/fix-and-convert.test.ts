import { expect, test } from 'vitest';
import { fixBench } from '../../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { Planner } from '../plan-fix.ts';
import { fixAndConvert } from './fix-and-convert.ts';

const bench = fixBench();

/** The steps that were kept, the verdict, and the precision of each model that got a trial build. */
async function converting(last) {
  const model = sketch((s) => last(s, s.node('MatMul', [s.input([2, 3, 16]), s.weights([16, 16])])), 18);
  const built = [];
  const check = (each, depth) => {
    if (depth.build) built.push(each.graph.initializers.some(({ dtype }) => dtype === 'float16') ? 16 : 32);
    return bench.check(each, depth);
  };
  const prover = bench.newProver();
  const result = await fixAndConvert(model, { check, prover, planner: new Planner(prover) });
  return [result.attempts.map(({ step }) => step.kept && step.id), result.check.verdict, built];
}

test('only the FP16 model gets a trial build', async () => {
  expect(await converting((s, x) => s.node('com.microsoft.FastGelu', [x]))).toEqual([
    ['expand-fused-operators', 'convert-to-fp16'],
    'builds',
    [16],
  ]);
});

test('what only the builder refuses is still fixed before the conversion', async () => {
  const [steps, verdict, built] = await converting((s, x) =>
    s.node('com.microsoft.MultiHeadAttention', [x, x, x], { num_heads: 2 }),
  );
  expect([steps, verdict]).toEqual([['decompose-attention', 'convert-to-fp16'], 'builds']);
  expect([built[0], built.includes(32), built.at(-1)]).toEqual([16, true, 16]);
});
