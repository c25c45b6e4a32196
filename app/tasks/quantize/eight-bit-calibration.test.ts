import { expect, test } from 'vitest';
import { noise, quantizeBench, samples } from '../../../e2e/testing/quantize-bench.ts';
import { sketch, type Sketch } from '../../../e2e/testing/sketch.ts';
import { makeTensor } from '../../model/onnx/make.ts';
import { encodeModel } from '../../model/onnx/write-model.ts';
import { compareModels } from '../run/values/measure-values.ts';

const convert = quantizeBench();
const ROWS = [1, 64, 32];
const rows = (shape?: Parameters<typeof noise>[2], count = 16) =>
  samples(count, (sample) => [noise(sample, ROWS, shape)]);
const dense = (s: Sketch, x: string) =>
  s.node('Add', [s.node('MatMul', [x, s.weights([32, 32], 'float32', -0.3, 0.3)]), s.weights([32])]);
const oneLayer = sketch((s) => dense(s, s.input(ROWS)));

test('activations are not calibrated without real data', async () => {
  await expect(convert(oneLayer, { target: 'int8' })).rejects.toMatchObject({ code: 'needs-data' });
  await expect(convert(oneLayer, { target: 'fp8' })).rejects.toThrow('FP8 needs real inputs');
});

test('data with a NaN is refused, with its sample', async () => {
  const data = samples(8, (sample) => [
    noise(sample, ROWS, (value, at) => (sample === 5 && at === 9 ? NaN : value)),
  ]);
  await expect(convert(oneLayer, { target: 'int8', data })).rejects.toThrow(
    'On sample 5 of the data, "input0" holds NaN',
  );
});

test('a model without a layer is not called INT8', async () => {
  const model = sketch((s) => s.node('Relu', [s.input(ROWS)]));
  await expect(convert(model, { target: 'int8', data: rows() })).rejects.toThrow(
    'no convolution or matrix product',
  );
});

test.each([
  ['int8', { smoothing: 2 }, 'from 0 to 1'],
  ['int8', { percentile: 0.99 }, 'above 50'],
  ['int8', { clip: 'max', percentile: 99 }, 'takes no percentile'],
  ['fp16', { clip: 'max' }, 'FP16 has no max clip'],
  ['int8-weights', { blockSize: 64 }, 'has no blocks'],
  ['int4-weights', { blockSize: 48 }, 'one of 16, 32, 64, 128'],
] as const)('%s refuses %o', async (target, calibration, message) => {
  await expect(convert(oneLayer, { target, calibration, data: rows() })).rejects.toThrow(message);
});

test('the order of the calibration samples does not change the model', async () => {
  // The even samples are kept for the judge in both orders.
  const swapped = [0, 7, 6, 5, 4, 3, 2, 1];
  const inOrder = (order: number[]) =>
    samples(8, (at) => [noise(order[at]!, ROWS, (value) => value * 2 ** order[at]!)]);
  const first = await convert(oneLayer, { target: 'int8', data: inOrder(swapped.toSorted()), maxError: 1 });
  const second = await convert(oneLayer, { target: 'int8', data: inOrder(swapped), maxError: 1 });
  expect(encodeModel(second.model)).toEqual(encodeModel(first.model));
});

test('the three clips treat a rare large value as they say', async () => {
  const data = samples(64, (sample) => [
    noise(sample, ROWS, (value, at) => (sample === 1 && at === 0 ? 40 : value)),
  ]);
  const clipOf = async (calibration: object) =>
    127 *
    (
      await convert(oneLayer, {
        target: 'int8',
        data,
        maxError: 1,
        calibration: { smoothing: 0, ...calibration },
      })
    ).scaleOf('matmul0');
  expect(await clipOf({ clip: 'max' })).toBeCloseTo(40, 1);
  // Of this noise, 1% lies beyond 2.38.
  expect((await clipOf({ percentile: 99 })) / 2.38).toBeCloseTo(1, 0.7);
  const fitted = await clipOf({});
  expect(fitted).toBeGreaterThan(20);
  expect(fitted).toBeLessThan(44);
});

test('padding does not widen a scale', async () => {
  const model = sketch((s) => {
    const x = s.input(['batch', 'length', 32]);
    s.input(['batch', 'length'], 'int64', 'attention_mask');
    return dense(s, x);
  });
  const mask = makeTensor(
    'attention_mask',
    'int64',
    [1, 64],
    Array.from({ length: 64 }, (_, at) => Number(at < 40)),
  );
  const data = samples(8, (sample) => [
    noise(sample, ROWS, (value, at) => (at < 40 * 32 ? value : 100)),
    mask,
  ]);
  const { scaleOf } = await convert(model, { target: 'int8', data, calibration: { clip: 'max' } });
  expect(127 * scaleOf('matmul0')).toBeLessThan(3.01);
});

test('smoothing rescues a loud channel, inside a norm where there is one and with a Mul elsewhere', async () => {
  const model = (isShared: boolean) =>
    sketch((s) => {
      const gains = Array.from({ length: 32 }, (_, at) => (at === 3 ? 100 : 1));
      const normed = s.node('LayerNormalization', [s.input(ROWS), s.constant(gains), s.weights([32])]);
      const weights = Array.from({ length: 32 * 32 }, (_, at) => Math.sin(at * at) / gains[at >> 5]!);
      const product = s.node('MatMul', [normed, s.stored('float32', [32, 32], weights)]);
      return isShared ? [product, s.node('Neg', [normed])] : product;
    });
  const options = { target: 'int8', data: rows() } as const;
  expect((await convert(model(false), { ...options, calibration: { smoothing: 0 } })).report.verdict).toBe(
    'exceeds',
  );
  for (const isShared of [false, true]) {
    const { report, withOp, ...result } = await convert(model(isShared), options);
    expect(report.error).toBeLessThan(0.02);
    expect(withOp('Mul')).toHaveLength(Number(isShared));
    // A comparison must not take the rescaling for an error.
    const { culprits } = await compareModels(model(isShared), result.model, rows(), { maxError: 1e-4 });
    expect(culprits.length).toBeGreaterThan(0);
    expect(Math.max(...culprits.map(({ addedError }) => addedError))).toBeLessThan(0.05);
  }
});

test('bias correction takes out what rounded weights do to the mean', async () => {
  // Every weight is rounded down by 0.4 of a step.
  const weights = Array.from({ length: 32 * 32 }, (_, at) => (at < 32 ? 127 : (at % 3) + 0.4) / 127);
  const model = sketch((s) => s.node('Gemm', [s.input([64, 32]), s.stored('float32', [32, 32], weights)]));
  const data = samples(8, (sample) => [noise(sample, [64, 32], (value) => 8 + value)]);
  const errorWith = async (biasCorrection: boolean) =>
    (
      await convert(model, {
        target: 'int8',
        data,
        maxError: 1,
        calibration: { biasCorrection, smoothing: 0 },
      })
    ).report.error!;
  expect(await errorWith(false)).toBeGreaterThan(0.06);
  expect(await errorWith(true)).toBeLessThan(0.01);
});

/** The third layer reads a tensor whose mean is far larger than what varies, and takes that mean away again. */
const withFragileLayer = sketch((s) => {
  const before = dense(s, dense(s, s.input(ROWS)));
  const weights = Array.from(
    { length: 32 * 32 },
    (_, at) => Math.sin((at & ~32) ** 2) * (at & 32 ? -0.3 : 0.3),
  );
  return dense(
    s,
    s.node('MatMul', [s.node('Add', [before, s.constant(100)]), s.stored('float32', [32, 32], weights)]),
  );
});

test('the search leaves out the layer that breaks the budget, and says why', async () => {
  const { report, choiceOf, withOp } = await convert(withFragileLayer, { target: 'int8', data: rows() });
  expect(report.verdict).toBe('holds');
  expect(withOp('QuantizeLinear')).toHaveLength(3);
  expect(choiceOf('matmul5').precision).not.toBe('int8');
  expect(choiceOf('matmul5').reason).toMatch(/^In INT8, it alone causes an error of [\d.]+%/);
  expect(choiceOf('matmul5').sensitivity).toBeGreaterThan(5 * choiceOf('matmul0').sensitivity!);
  expect(report.notes).toContain(
    'INT8 is used in 3 of the 4 layers that could have it, for 75% of their arithmetic.',
  );
});

test('a layer that the user wants in INT8 stays there, even past the budget', async () => {
  const overrides = [{ node: 'matmul5', precision: 'int8' }] as const;
  const { report, choiceOf } = await convert(withFragileLayer, { target: 'int8', data: rows(), overrides });
  expect(report.verdict).toBe('exceeds');
  expect(choiceOf('matmul5')).toMatchObject({ precision: 'int8', overridden: true });
});

test('a budget that no layer holds is exceeded, and not met with FP16', async () => {
  const { report, withOp } = await convert(withFragileLayer, {
    target: 'int8',
    data: rows(),
    maxError: 0.003,
  });
  expect(report.verdict).toBe('exceeds');
  expect(withOp('QuantizeLinear')).toHaveLength(1);
});

test('the error is that of samples which calibration did not see', async () => {
  const data = samples(8, (sample) => [noise(sample, ROWS, (value) => (sample % 2 ? value : 10 * value))]);
  const { report } = await convert(oneLayer, { target: 'int8', data });
  expect(report).toMatchObject({ verdict: 'exceeds', inputs: { judged: 4, unseen: true } });
});

test('padding does not widen the scale of a convolution over tokens', async () => {
  const model = sketch((s) => {
    const x = s.input(['batch', 16, 'length']);
    s.input(['batch', 'length'], 'int64', 'attention_mask');
    return s.node('Conv', [x, s.weights([16, 16, 1])]);
  });
  const mask = makeTensor('attention_mask', 'int64', [1, 8], [1, 1, 1, 1, 1, 0, 0, 0]);
  const data = samples(8, (sample) => [
    noise(sample, [1, 16, 8], (value, at) => (at % 8 < 5 ? value : 100)),
    mask,
  ]);
  const { scaleOf } = await convert(model, { target: 'int8', data, calibration: { clip: 'max' } });
  expect(127 * scaleOf('conv0')).toBeLessThan(3.01);
});

test('layers before a TopK are ranked by its scores, and not by the order of near ties', async () => {
  const model = sketch((s) => s.multiple(2, 'TopK', [dense(s, dense(s, s.input(ROWS))), s.ints(4)]));
  const { report, choiceOf } = await convert(model, {
    target: 'int8',
    data: rows(),
    measureSensitivity: true,
  });
  expect(report.verdict).toBe('holds');
  expect(choiceOf('matmul0').sensitivity).toBeGreaterThan(0.002);
  expect(choiceOf('matmul0').sensitivity).toBeLessThan(0.02);
});
