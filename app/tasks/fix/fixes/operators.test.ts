/** That TensorRT builds what the fixes for single operators write. Their values are tested on generated graphs. */
import { describe, expect, test } from 'vitest';
import { fixBench } from '../../../../e2e/testing/fix-bench.ts';
import { dice } from '../../../../e2e/testing/fix-cases.ts';
import { OPERATOR_CASES } from '../../../../e2e/testing/operator-cases.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { dataTypeCode } from '../../../model/onnx/data-type.ts';
import { makeTensor } from '../../../model/onnx/make.ts';
import { readBigInts, readNumbers } from '../../../model/onnx/tensor-data.ts';

const { check, expectFixed, planFor, run, runtime } = fixBench();
const cast = (s, x, dtype) => s.node('Cast', [x], { to: dataTypeCode(dtype) });

async function valuesAfter(id, model, ...feed) {
  const { change } = await planFor(id, model);
  const [{ outputs }] = await runtime.run(change.model, [feed]);
  return outputs[0];
}

const BUILT = Object.keys(OPERATOR_CASES).filter((name) => name !== 'name-squeeze-axes');

test.each(BUILT)('%s is proved and builds', async (name) => {
  const { make, id = name } = OPERATOR_CASES[name];
  const { attempts, check: verdict } = await run(make(dice(0, name)));
  expect([attempts[0].step.id, attempts[0].step.proof.outcome, verdict.verdict]).toEqual([
    id,
    'proved',
    'builds',
  ]);
});

test('an encoder and a decoder that share pooling indices, with batch statistics and a dilated upsampling', async () => {
  const model = sketch((s) => {
    const window = { kernel_shape: [2, 2, 2], strides: [2, 2, 2] };
    const parameters = [0, 1, 2, 3].map(() => s.weights([2], 'float32', 0.5, 1));
    const x = s.input(['batch', 2, 4, 4, 4]);
    const [normal] = s.multiple(3, 'BatchNormalization', [x, ...parameters], { training_mode: 1 });
    const [pooled, indices] = s.multiple(2, 'MaxPool', [s.node('Relu', [normal])], window);
    const unpooled = s.node('MaxUnpool', [s.node('Cos', [pooled]), indices], window);
    return s.node('ConvTranspose', [unpooled, s.weights([2, 1, 2, 2, 2])], {
      strides: [2, 1, 2],
      dilations: [1, 2, 3],
    });
  });
  await expectFixed(model, ['lower-pooling', 'compute-batch-statistics', 'dilate-weights']);
});

test('bytes that are shifted as uint64', async () => {
  const model = sketch((s) => {
    const wide = cast(s, s.input([1, 16], 'uint8'), 'uint64');
    return cast(s, s.node('BitShift', [wide, s.constant([4], 'uint64')], { direction: 'RIGHT' }), 'float32');
  });
  await expectFixed(model, 'uint64-as-int64');
});

test.each([
  ['Softmax', { axis: 0 }, 13],
  ['LogSoftmax', {}, 18],
  ['Hardmax', {}, 18],
  ['ArgMax', { keepdims: 0 }, 18],
  ['ArgMin', { axis: -1, select_last_index: 1 }, 18],
])('lift-vectors makes %s of a vector build', async (op, attributes, opset) => {
  await expectFixed(
    sketch((s) => s.node(op, [s.input([9])], attributes), opset),
    'lift-vectors',
  );
});

test('name-squeeze-axes makes a batch of one build, unless an output would change its rank', async () => {
  const profiles = [[{ name: 'input0', min: [1, 1, 8], opt: [1, 1, 8], max: [4, 1, 8] }]];
  const atOne = { check: (model, depth) => check(model, { ...depth, profiles }) };
  const squeezed = (s) => s.node('Relu', [s.node('Squeeze', [s.input(['batch', 1, 8])])]);
  await expectFixed(
    sketch((s) => s.node('Add', [squeezed(s), s.weights([1, 8])])),
    'name-squeeze-axes',
    atOne,
  );
  const { remaining } = await run(sketch(squeezed), atOne);
  expect(remaining.obstructions).toMatchObject([{ reason: expect.stringContaining('an output would keep') }]);
});

test('run-time axes build for a whole range of axes and sizes', async () => {
  const model = sketch((s) =>
    s.node('ReduceMean', [s.input(['batch', 3, 4]), s.input([1], 'int64')], { keepdims: 0 }),
  );
  const profile = [
    { name: 'input0', min: [1, 3, 4], opt: [2, 3, 4], max: [8, 3, 4] },
    { name: 'input1', min: [-3], opt: [1], max: [2] },
  ];
  const { model: fixed } = await expectFixed(model, 'axes-as-shapes');
  expect(await check(fixed, { build: true, profiles: [profile] })).toMatchObject({
    verdict: 'builds',
    warnings: [],
  });
});

test('a proof at an opset that ONNX Runtime lacks says what the reference was, and is refused past the known ones', async () => {
  const proofAt = async (opset) =>
    (await run(sketch((s) => s.node('Expm1', [s.input([8])]), opset))).attempts[0].step.proof;
  expect(await proofAt(29)).toMatchObject({
    outcome: 'proved',
    reason: expect.stringMatching(/Expm1.*definition/),
  });
  expect((await proofAt(30)).outcome).toBe('unprovable');
});

describe('values that seeded inputs do not reach', () => {
  test.each([
    ['Log1p', Math.log1p],
    ['Expm1', Math.expm1],
  ])('%s keeps its precision near zero, and its limits', async (operator, reference) => {
    const xs = [1e-30, -1e-8, 1e-4, 0.0624, -0.0624, 0.0626, 3, 0, -1, -2, Infinity, -Infinity, NaN].map(
      Math.fround,
    );
    const model = sketch((s) => s.node(operator, [s.input([xs.length])]), 29);
    const found = readNumbers(
      await valuesAfter('write-out-formulas', model, makeTensor('input0', 'float32', [xs.length], xs)),
    );
    const isOff = (x, at) =>
      !Object.is(found[at], reference(x)) && !(Math.abs(found[at] / reference(x) - 1) < 2e-6);
    expect(xs.filter(isOff)).toEqual([]);
  });

  test('LogCumSumExp neither overflows nor loses an early small element', async () => {
    const model = sketch((s) => s.node('LogCumSumExp', [s.input(['length'])]), 29);
    const x = makeTensor('input0', 'float32', [6], [-Infinity, -Infinity, -1000, 1000, Infinity, Infinity]);
    expect([...readNumbers(await valuesAfter('lower-running-totals', model, x))]).toEqual([
      ...readNumbers(x),
    ]);
  });

  test('a uint64 with its top bit set shifts right without a sign', async () => {
    const amounts = [0, 1, 31, 62, 63];
    const model = sketch((s) => {
      const operands = [cast(s, s.input([1], 'int64'), 'uint64'), s.constant(amounts, 'uint64')];
      return cast(s, s.node('BitShift', operands, { direction: 'RIGHT' }), 'int64');
    });
    const bits = 0xd6e8feb86659fd93n;
    const x = makeTensor('input0', 'int64', [1], [BigInt.asIntN(64, bits)]);
    expect(readBigInts(await valuesAfter('uint64-as-int64', model, x))).toEqual(
      amounts.map((amount) => BigInt.asIntN(64, bits >> BigInt(amount))),
    );
  });

  test('an AffineGrid with aligned corners and a side of one is proved', async () => {
    const model = sketch(
      (s) => s.node('AffineGrid', [s.input([2, 2, 3]), s.ints(2, 1, 1, 4)], { align_corners: 1 }),
      20,
    );
    await expectFixed(model, 'expand-functions');
  });
});

test('the determinant of points far from the origin keeps its digits', async () => {
  const model = sketch((s) => s.node('Det', [s.input([2, 4, 4])]));
  const corners = [
    [0, 0, 0],
    [0, 0.5, 0],
    [0.25, 0, 0],
    [0, 0, 0.125],
  ].flatMap(([x, y, z]) => [1, 500.25 + x, 300.125 + y, 800.0625 + z]);
  const matrices = makeTensor('input0', 'float32', [2, 4, 4], [...corners, ...Array(16).fill(0)]);
  const [volume, singular] = readNumbers(await valuesAfter('write-out-formulas', model, matrices));
  expect([volume, Math.abs(singular)]).toEqual([-1 / 64, 0]);
});

test('a running product does not overflow in the middle where it is finite from the start', async () => {
  const model = sketch((s) => s.node('CumProd', [s.input(['length']), s.constant(0, 'int64')]), 26);
  const last = async (...factors) => {
    const input = makeTensor('input0', 'float32', [factors.length], factors);
    return readNumbers(await valuesAfter('lower-running-totals', model, input)).at(-1);
  };
  expect(await last(0, ...Array(40).fill(100))).toBe(0);
  expect((await last(...Array(15).fill(0.01), ...Array(30).fill(-100))) / 1e30).toBeCloseTo(1, 4);
  expect(await last(...Array(30).fill(100))).toBe(Infinity);
});
