import { expect, test } from 'vitest';
import { noise, quantizeBench, samples } from '../../../../e2e/testing/quantize-bench.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { opsetVersion, stringAttribute } from '../../../model/onnx/attributes.ts';
import { plainHalf } from '../half/plain-half.ts';

const convert = quantizeBench();
const data = samples(16, (sample) => [noise(sample, [2, 8, 32])]);

function mlp(activate, opset = 17) {
  return sketch((s) => {
    const dense = (x, inputs, outputs) =>
      s.node('Add', [
        s.weights([outputs]),
        s.node('MatMul', [x, s.weights([inputs, outputs], 'float32', -0.3, 0.3)]),
      ]);
    const op = (name, ...operands) =>
      s.node(
        name,
        operands.map((operand) => (typeof operand === 'number' ? s.constant(operand) : operand)),
      );
    const [hidden, ...others] = [activate(op, dense(s.input([2, 8, 32]), 32, 64))].flat();
    return [dense(hidden, 64, 32), ...others];
  }, opset);
}

const asPyTorch = (op, x) => op('Mul', op('Mul', x, op('Add', op('Erf', op('Div', x, Math.SQRT2)), 1)), 0.5);

test.each([
  ['PyTorch', async () => mlp(asPyTorch)],
  ['PyTorch in FP16', () => plainHalf(mlp(asPyTorch))],
  [
    'a root that is computed',
    async () =>
      mlp((op, x) => op('Mul', op('Mul', 0.5, x), op('Add', 1, op('Erf', op('Div', x, op('Sqrt', 2)))))),
  ],
  [
    'the tanh formula',
    async () =>
      mlp((op, x) => {
        const inner = op('Mul', op('Add', x, op('Mul', op('Pow', x, 3), 0.044715)), 0.7978846);
        return op('Mul', op('Mul', x, 0.5), op('Add', op('Tanh', inner), 1));
      }),
  ],
  ['the operator', async () => mlp((op, x) => op('Gelu', x), 20)],
])('a GELU after an INT8 layer becomes one node in its tanh form: %s', async (_, make) => {
  const { model, report, withOp } = await convert(await make(), { target: 'int8', data, builds: true });
  expect(report).toMatchObject({ verdict: 'holds', tensorrt: { verdict: 'builds' } });
  expect(report.error).toBeLessThan(0.025);
  expect(opsetVersion(model)).toBe(20);
  const [gelu, ...others] = withOp('Gelu');
  expect([...others, ...['Erf', 'Tanh', 'Mul'].flatMap(withOp)]).toEqual([]);
  expect(stringAttribute(gelu, 'approximate')).toBe('tanh');
  expect(withOp('QuantizeLinear')[1].inputs[0]).toBe(gelu.outputs[0]);
  expect(report.nodes.find(({ name }) => name === gelu.name).reason).toContain('tanh form');
});

test.each([
  [
    'it only looks like a GELU',
    (op, x) => op('Mul', op('Mul', x, op('Add', op('Erf', op('Div', x, 1.5)), 1)), 0.5),
    {},
  ],
  [
    'the model returns a part of it',
    (op, x) => {
      const gate = op('Add', op('Erf', op('Div', x, Math.SQRT2)), 1);
      return [op('Mul', op('Mul', x, gate), 0.5), gate];
    },
    {},
  ],
  ['the user keeps a part of it in FP32', asPyTorch, { keepFp32: ['Erf'] }],
])('an activation stays as it is when %s', async (_, activate, settings) => {
  const { model, withOp } = await convert(mlp(activate), { target: 'int8', data, ...settings });
  expect([withOp('Erf').length, withOp('Gelu').length, opsetVersion(model)]).toEqual([1, 0, 19]);
});

test('no Mul smooths the result of a GELU, unless the user sets the smoothing', async () => {
  const loud = Array.from({ length: 64 }, (_, at) => (at ? 0 : 60));
  const model = sketch((s) => {
    const product = s.node('MatMul', [s.input([2, 8, 32]), s.weights([32, 64], 'float32', -0.3, 0.3)]);
    const hidden = s.node('Gelu', [s.node('Add', [product, s.stored('float32', [64], loud)])]);
    return s.node('MatMul', [hidden, s.weights([64, 32], 'float32', -0.3, 0.3)]);
  }, 20);
  const usual = await convert(model, { target: 'int8', data, maxError: 0.2 });
  const smoothed = await convert(model, {
    target: 'int8',
    data,
    maxError: 0.2,
    calibration: { smoothing: 0.5 },
  });
  const readsGelu = ({ withOp, producer }) => withOp('Mul').filter((node) => producer(node).op === 'Gelu');
  expect([usual, smoothed].map((each) => readsGelu(each).length)).toEqual([0, 1]);
});

test('a GELU whose results are all tiny keeps its Erf, and the budget holds', async () => {
  const model = sketch((s) => {
    const product = s.node('MatMul', [s.input([2, 8, 32]), s.weights([32, 64], 'float32', -0.01, 0.01)]);
    return s.node('Gelu', [s.node('Add', [product, s.stored('float32', [64], Array(64).fill(-3.5))])]);
  }, 20);
  const { report, withOp } = await convert(model, { target: 'int8', data });
  expect([report.verdict, withOp('QuantizeLinear').length]).toEqual(['holds', 1]);
  expect(withOp('Gelu')[0].attributes).toEqual([]);
});

test('a GELU after a layer that is not quantised stays as it is', async () => {
  const model = mlp(asPyTorch);
  const first = model.graph.nodes.find(({ op }) => op === 'MatMul');
  const { withOp } = await convert(model, { target: 'fp8', data, keepFp32: [first.name], maxError: 0.2 });
  expect([withOp('Erf').length, withOp('QuantizeLinear').length]).toEqual([1, 1]);
});
