import { expect, test } from 'vitest';
import { fixBench, operatorsOf } from '../../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { loweringFix } from '../definition/fix.ts';
import { describeStep } from '../proof-text.ts';

const { expectFixed, run } = fixBench();

test('two Resize nodes of open size, which the builder fails on together, are written out', async () => {
  const model = sketch((s) => {
    const states = s.node('RNN', [s.input(['length', 1, 8]), s.weights([1, 4, 8]), s.weights([1, 4, 4])], {
      hidden_size: 4,
    });
    const signal = s.node('Transpose', [s.node('Squeeze', [states, s.ints(1)])], { perm: [1, 2, 0] });
    const attributes = {
      mode: 'nearest',
      coordinate_transformation_mode: 'asymmetric',
      nearest_mode: 'floor',
    };
    return [signal, s.node('Neg', [signal])].map((x) =>
      s.node('Resize', [x, '', s.constant([1, 1, 2])], attributes),
    );
  });
  expect(operatorsOf((await expectFixed(model, 'write-out-resize')).model)).not.toContain('Resize');
});

/** The sine of a large phase, as in a vocoder. */
const vocoder = (gain) =>
  sketch((s) =>
    s.node('Sin', [
      s.node('Mul', [s.node('com.microsoft.QuickGelu', [s.input(['batch', 'length'])]), s.constant(gain)]),
    ]),
  );

async function stepOf(gain, factor, label = 'exact') {
  const lower = (site) => site.input(0).mul(site.input(0).mul(1.702).map('Sigmoid')).mul(factor);
  const fix = loweringFix(
    { id: 'near', title: '', description: '', label },
    { 'com.microsoft.QuickGelu': lower },
  );
  return (await run(vocoder(gain), { fixes: [fix], consent: [label] })).attempts[0].step;
}

test.each([
  ['exact', 1 + 2 ** -22],
  ['approximate', 1.01],
])(
  'where a model magnifies rounding, an %s fix is proved region by region, and says so',
  async (label, factor) => {
    const step = await stepOf(1e8, factor, label);
    expect([step.kept, step.proof.byRegions]).toEqual([true, true]);
    expect(describeStep(step)).toMatch(
      /^Proved region by region .* 1 rewritten region agrees, and the outputs do not/,
    );
  },
);

test.each([
  ['a region is wrong', 1e8, 1.001, 'exact'],
  ['a region is far off', 1e8, 1.5, 'approximate'],
  ['the model would bear true rounding', 2e4, 1 + 9e-5, 'exact'],
  ['only the approximation moves the outputs', 1e3, 1.01, 'approximate'],
])('regions do not save a fix if %s', async (_, gain, factor, label) => {
  expect((await stepOf(gain, factor, label)).proof.outcome).toBe('failed');
});
