import { expect, test } from 'vitest';
import { branch, f32, model as modelOf, op } from '../../../e2e/testing/check-kit.ts';
import { cachedAttention } from '../../../e2e/testing/language-model-cases.ts';
import { noise, quantizeBench } from '../../../e2e/testing/quantize-bench.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';
import { intAttribute, opsetVersion } from '../../model/onnx/attributes.ts';
import { seededInputs } from '../../runtime/data/seeded-inputs.ts';

const convert = quantizeBench();

/** The second matrix spans two of the pieces in which weights are read. The last has 48 inputs, which fill no block. */
const model = sketch((s) => {
  const matrix = (...dims: number[]) => s.weights(dims, 'float32', -0.1, 0.1);
  const first = s.node('MatMul', [s.input([4, 128]), matrix(128, 384)]);
  const second = s.node('Gemm', [first, matrix(192, 384), matrix(192)], { transB: 1 });
  const third = s.node('MatMul', [second, s.node('Transpose', [matrix(48, 192)])]);
  return s.node('MatMul', [third, matrix(48, 10)]);
});
const products = (report: { nodes: readonly { op: string; precision: unknown }[] }) =>
  report.nodes.filter(({ op }) => op !== 'Transpose').map(({ precision }) => precision);

test('INT8 weights have a scale for each output channel, need no data, and build', async () => {
  const { report, withOp, stored } = await convert(model, { target: 'int8-weights', builds: true });
  expect(report).toMatchObject({
    verdict: 'holds',
    tensorrt: { verdict: 'builds' },
    inputs: { origin: 'made-up' },
  });
  expect(report.error).toBeLessThan(0.012);
  expect(withOp('QuantizeLinear')).toEqual([]);
  expect(withOp('DequantizeLinear').map((node) => stored(node, 1).dims)).toEqual([[384], [192], [48], [10]]);
  expect(report.weightBytes.after / report.weightBytes.before).toBeCloseTo(0.25, 1);
});

test('INT4 weights come in blocks along the inputs, and build', async () => {
  const result = await convert(model, { target: 'int4-weights', maxError: 0.2, builds: true });
  const { report, withOp, stored, choiceOf } = result;
  expect(report).toMatchObject({ verdict: 'holds', tensorrt: { verdict: 'builds' } });
  // Each of three layers adds about 1/14.
  expect(report.error).toBeLessThan(0.14);
  expect(opsetVersion(result.model)).toBe(21);
  expect(
    withOp('DequantizeLinear').map((node) => [
      stored(node, 0).dtype,
      stored(node, 1).dims,
      intAttribute(node, 'block_size'),
    ]),
  ).toEqual([
    ['int4', [2, 384], 64],
    ['int4', [192, 6], 64],
    ['int4', [48, 3], 64],
    ['int8', [10], undefined],
  ]);
  expect(choiceOf('matmul4').reason).toBe('Its 48 inputs do not divide into blocks of 64.');
});

test('what INT4 cannot hold goes to INT8, and the largest matrix stays INT4', async () => {
  const { report } = await convert(model, { target: 'int4-weights', maxError: 0.09 });
  expect(report.verdict).toBe('holds');
  expect(products(report)).toEqual(['int8-weights', 'int4-weights', 'int8-weights', 'int8-weights']);
  expect(report.notes.join()).toContain('in 1 of the 4 matrix products');
  expect((await convert(model, { target: 'int4-weights' })).report.verdict).toBe('exceeds');
});

test('layers that share their weights still do', async () => {
  const twice = sketch((s) => {
    const weights = s.weights([64, 64], 'float32', -0.2, 0.2);
    return s.node('MatMul', [s.node('MatMul', [s.input([4, 64]), weights]), weights]);
  });
  const { report, withOp } = await convert(twice, { target: 'int8-weights', builds: true });
  expect(withOp('DequantizeLinear')).toHaveLength(1);
  expect(report.tensorrt.verdict).toBe('builds');
});

test('a model with nothing to compress is refused', async () => {
  const convolution = sketch((s) => s.node('Conv', [s.input([1, 4, 8, 8]), s.weights([4, 4, 1, 1])]));
  await expect(convert(convolution, { target: 'int8-weights' })).rejects.toThrow('no matrix product');
  const narrow = sketch((s) => s.node('MatMul', [s.input([4, 48]), s.weights([48, 8])]));
  await expect(convert(narrow, { target: 'int4-weights' })).rejects.toThrow('divide into blocks of 64');
});

test('weights that two branches read are compressed in both', async () => {
  const product = (name: string) => [op(name, 'MatMul', 'x, w')];
  const parts = { inputs: [f32('x', 4, 64)], initializers: [noise(1, [64, 64], undefined, 'w')] };
  const branching = modelOf(branch('y', product('then'), product('else')), parts);
  const { report, choiceOf } = await convert(branching, { target: 'int8-weights', builds: true });
  expect(report).toMatchObject({ verdict: 'holds', tensorrt: { verdict: 'builds' } });
  expect([choiceOf('then').precision, choiceOf('else').precision]).toEqual(['int8-weights', 'int8-weights']);
});

test('a layer that not even INT8 can hold stays in floats, and the others still shrink', async () => {
  const fragile = sketch((s) => {
    const x = s.input([4, 64]);
    // One huge weight in each column leaves the others no level. It reads a channel that is always 0.
    const gate = s.constant(Array.from({ length: 64 }, (_, at) => Number(at > 0)));
    const spiked = Array.from({ length: 64 * 64 }, (_, at) => (at < 64 ? 100 : Math.sin(at * at)));
    const products = [
      s.node('MatMul', [s.node('Mul', [x, gate]), s.stored('float32', [64, 64], spiked)]),
      ...[0.1, 1].map((reach) => s.node('MatMul', [x, s.weights([64, 64], 'float32', -reach, reach)])),
    ];
    return s.node('Sum', products);
  });
  const { report } = await convert(fragile, { target: 'int4-weights', maxError: 0.04 });
  expect(report.verdict).toBe('holds');
  const precisions = report.nodes.filter(({ op }) => op === 'MatMul').map(({ precision }) => precision);
  expect(precisions).toEqual(['fp16', 'int4-weights', 'int8-weights']);
});

test('a decoder is measured on first prompts, which need no made-up cache', async () => {
  const decoder = sketch((s) => {
    const [attended, ...cache] = cachedAttention(s);
    return [s.node('MatMul', [attended, s.weights([128, 64], 'float32', -0.1, 0.1)]), ...cache];
  });
  const { report } = await convert(decoder, { target: 'int8-weights' });
  expect(report.verdict).toBe('holds');
  expect(report.error).toBeGreaterThan(0);
  const inputs = seededInputs(decoder, { emptyCache: true });
  expect(inputs.map(({ dims }) => dims.slice(1, 3).join('x'))).toEqual(['12x256', '12', '2x0', '2x0']);
});

test('a cache is known by its use, whatever its axis is called', () => {
  const decoder = sketch((s) => {
    const cache = s.input([1, 2, 'held', 8], 'float32', 'past_key_values.0.key');
    const fresh = s.node('Transpose', [s.input([1, 'sequence', 2, 8])], { perm: [0, 2, 1, 3] });
    return s.node('Concat', [cache, fresh], { axis: -2 });
  });
  expect(seededInputs(decoder, { emptyCache: true })[0]!.dims).toEqual([1, 2, 0, 8]);
});
