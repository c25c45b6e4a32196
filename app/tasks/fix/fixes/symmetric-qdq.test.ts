import { expect, test } from 'vitest';
import { fixBench, operatorsOf } from '../../../../e2e/testing/fix-bench.ts';
import { grid, qdqNetwork, qLinearNetwork } from '../../../../e2e/testing/quantised-cases.ts';
import { noise, quantizeBench, samples } from '../../../../e2e/testing/quantize-bench.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { makeTensor } from '../../../model/onnx/make.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';

const { expectFixed, planFor, runtime } = fixBench();
const quantized = quantizeBench();
const consent = ['approximate'];

/** What feeds each product. TensorRT computes one in INT8 when both operands come from DequantizeLinear. */
function productInputs({ graph }) {
  const sourceOf = (name) =>
    graph.nodes.find(({ outputs }) => outputs.includes(name))?.op ??
    graph.initializers.find((tensor) => tensor.name === name).dtype;
  return graph.nodes
    .filter(({ op }) => /^(Conv|MatMul|Gemm)$/.test(op))
    .map(({ inputs }) => inputs.map(sourceOf));
}

const [DQ, CONV] = ['DequantizeLinear', ['DequantizeLinear', 'DequantizeLinear', 'float32']];

test.each([
  [
    'asymmetric Q/DQ',
    (s) => qdqNetwork(s, [117, 0], { dtype: 'int8', weightZeroPoint: 110 }),
    ['float-biases', 'move-zero-points'],
    [CONV],
  ],
  ['asymmetric QLinear', (s) => qLinearNetwork(s, [117, 0, 140]), ['move-zero-points'], [CONV, [DQ, DQ]]],
  [
    'centred QLinear',
    (s) => qLinearNetwork(s, [128, 128, 128]),
    ['qlinear-to-qdq', 'symmetric-qdq'],
    [CONV, [DQ, DQ]],
  ],
  [
    'signed QLinear',
    (s) => qLinearNetwork(s, [128, 128, 128], { dtype: 'int8' }),
    ['qlinear-to-qdq'],
    [CONV, [DQ, DQ]],
  ],
])('%s stays in INT8', async (_, draw, fixes, products) => {
  const { model } = await expectFixed(sketch(draw, 12), fixes, { consent });
  expect(productInputs(model)).toEqual(products);
  expect(operatorsOf(model)).not.toContain('Round');
});

test.each([
  [0, [-100, -1, 1, 100], [0, 0, 1, 25.5]],
  [55, [-100, -1, 1, 100], [-5.5, -1, 1, 20]],
  [200, [-100, -1, 1, 100], [-20, -1, 1, 5.5]],
])('with zero point %i, values are still cut off where they were', async (zeroPoint, given, expected) => {
  const model = sketch((s) => {
    const parameters = grid(s, 0.1, zeroPoint);
    return s.node('DequantizeLinear', [
      s.node('QuantizeLinear', [s.input([4]), ...parameters]),
      ...parameters,
    ]);
  });
  const { change } = await planFor('move-zero-points', model);
  const [{ outputs }] = await runtime.run(change.model, [[makeTensor('input0', 'float32', [4], given)]]);
  readNumbers(outputs[0]).forEach((value, at) => expect(Math.abs(value - expected[at])).toBeLessThan(0.101));
});

test('QGemm and QLinearAdd between UINT8 inputs and outputs', async () => {
  const model = sketch((s) => {
    const [input, product, sum] = [grid(s, 0.02, 100), grid(s, 0.05, 120), grid(s, 0.06, 90)];
    const weights = [
      s.weights([4, 6], 'int8', -127, 128),
      s.weights([4], 'float32', 0.002, 0.01),
      s.weights([4], 'int8', 0, 1),
    ];
    const inputs = [
      s.input(['batch', 6], 'uint8'),
      ...input,
      ...weights,
      s.weights([4], 'int32', -9000, 9000),
      ...product,
    ];
    const levels = s.node('com.microsoft.QGemm', inputs, { transB: 1, alpha: 0.5 });
    return s.node('com.microsoft.QLinearAdd', [
      levels,
      ...product,
      s.weights([4], 'uint8', 0, 256),
      ...input,
      ...sum,
    ]);
  }, 13);
  expect(productInputs((await expectFixed(model, 'move-zero-points', { consent })).model)).toEqual([CONV]);
});

test('without consent the model becomes a float one, and the way back that the step names works', async () => {
  const model = sketch((s) => qLinearNetwork(s, [117, 0, 140]), 13);
  const { attempts, model: fixed } = await expectFixed(model, 'quantised-to-float');
  expect(attempts[0].step.cost).toMatch(/no longer compute in INT8.*--allow-approximate.*trtscope quantize/);
  const data = samples(32, (sample) => [noise(sample, [1, 3, 6, 6])]);
  const again = await quantized(fixed, { target: 'int8', data, builds: true });
  expect(productInputs(again.model).map((inputs) => inputs.slice(0, 2))).toEqual([
    [DQ, DQ],
    [DQ, DQ],
  ]);
});
