import { expect, test } from 'vitest';
import { noise, quantizeBench, samples } from '../../../e2e/testing/quantize-bench.ts';
import { sketch, type Sketch } from '../../../e2e/testing/sketch.ts';
import { opsetVersion } from '../../model/onnx/attributes.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { plainHalf } from './half/plain-half.ts';

const convert = quantizeBench();
const IMAGE = [1, 3, 12, 12];
const images = samples(16, (sample) => [noise(sample, IMAGE)]);
const nameOf = (tensor: string) => tensor.replace('_out0', '');

function conv(s: Sketch, x: string, inputs: number, outputs: number, size = 1, group = 1) {
  const reach = 1.5 / Math.sqrt((inputs / group) * size * size);
  const weights = s.weights([outputs, inputs / group, size, size], 'float32', -reach, reach);
  return s.node('Conv', [x, weights, s.weights([outputs])], { pads: Array(4).fill(size >> 1), group });
}

function residualNetwork(opset = 17) {
  const names: Record<string, string> = {};
  const model = sketch((s) => {
    const keep = (key: string, tensor: string) => ((names[key] = nameOf(tensor)), tensor);
    const relu = (x: string) => s.node('Relu', [x]);
    const stem = s.node('MaxPool', [relu(keep('stem', conv(s, s.input(IMAGE), 3, 16, 3)))], {
      kernel_shape: [2, 2],
      strides: [2, 2],
    });
    const main = keep('main', conv(s, relu(conv(s, stem, 16, 16, 3)), 16, 32));
    const first = relu(keep('firstSum', s.node('Add', [keep('shortcut', conv(s, stem, 16, 32)), main])));
    const inner = relu(keep('reduce', conv(s, first, 32, 16)));
    const second = relu(keep('secondSum', s.node('Add', [keep('expand', conv(s, inner, 16, 32, 3)), first])));
    const pooled = s.node('Flatten', [keep('pool', s.node('GlobalAveragePool', [second]))]);
    return keep('head', s.node('Gemm', [pooled, s.weights([16, 32]), s.weights([16])], { transB: 1 }));
  }, opset);
  return { model, names };
}

test('a residual network gets the pairs that TensorRT fuses, and builds', async () => {
  const { model, names } = residualNetwork(11);
  const { report, named, producer, stored, withOp, choiceOf, ...result } = await convert(model, {
    target: 'int8',
    data: images,
    builds: true,
  });
  expect(report).toMatchObject({
    verdict: 'holds',
    tensorrt: { verdict: 'builds' },
    inputs: { judged: 4, unseen: true },
  });
  expect(report.error).toBeGreaterThan(0.001);
  expect(opsetVersion(result.model)).toBe(19);
  const sources = (name: string) => named(name).inputs.map((_, at) => producer(named(name), at)?.op);
  for (const layer of [...withOp('Conv'), ...withOp('Gemm')]) {
    // The bias stays a float.
    expect(sources(layer.name)).toEqual(['DequantizeLinear', 'DequantizeLinear', undefined]);
    const weights = producer(layer, 1)!;
    expect(stored(weights, 0).dtype).toBe('int8');
    expect(stored(weights, 1)).toMatchObject({
      dtype: layer.op === 'Conv' && layer.name !== names.stem ? 'float16' : 'float32',
      dims: stored(weights, 0).dims.slice(0, 1),
    });
  }
  expect(sources(names.firstSum!)).toEqual(['DequantizeLinear', 'Conv']);
  expect(sources(names.secondSum!)).toEqual(['Conv', 'DequantizeLinear']);
  expect(producer(named(names.secondSum!), 1)).toBe(producer(named(names.reduce!)));
  expect(sources(names.pool!)).toEqual(['DequantizeLinear']);
  expect(
    withOp('DequantizeLinear')
      .flatMap((node) => [...readNumbers(stored(node, 2))])
      .some(Boolean),
  ).toBe(false);
  expect(choiceOf(names.secondSum!).reason).toContain('Its skip input is INT8');
  expect(report.nodes.filter(({ reason }) => !/^[A-Z].*\.$/.test(reason))).toEqual([]);
});

test('no Cast parts a convolution from its MaxPool and the pair after that, and their scales are FP32', async () => {
  const { model, names } = residualNetwork();
  const { named, producer, stored, choiceOf } = await convert(model, { target: 'int8', data: images });
  const chain = [producer(named(names.shortcut!))!];
  while (chain.length < 6) chain.push(producer(chain.at(-1)!)!);
  expect(chain.map(({ op }) => op).toReversed()).toEqual(
    'DequantizeLinear Conv Relu MaxPool QuantizeLinear DequantizeLinear'.split(' '),
  );
  expect([2, 3, 4].map((at) => choiceOf(chain[at]!.name).precision)).toEqual(['fp32', 'fp32', 'int8']);
  const scales = [5, 1, 0].map((at) => stored(chain[at]!, 1));
  expect(scales.map(({ dtype }) => dtype)).toEqual(['float32', 'float32', 'float16']);
  expect(readNumbers(scales[1]!)[0]).toBe(readNumbers(scales[2]!)[0]);
});

test('a layer that is kept in FP32 has no pair, and neither has the sum that it would compute', async () => {
  const { model, names } = residualNetwork();
  const { named, producer, stored, choiceOf } = await convert(model, {
    target: 'int8',
    data: images,
    keepFp32: [names.expand!],
  });
  expect(choiceOf(names.expand!)).toMatchObject({ precision: 'fp32', overridden: true });
  expect(stored(named(names.expand!), 1).dtype).toBe('float32');
  expect(producer(named(names.secondSum!), 1)?.op).not.toBe('DequantizeLinear');
  expect(choiceOf(names.reduce!).precision).toBe('int8');
});

test('FP8 leaves out the convolutions that it cannot speed up, and builds', async () => {
  const { model, names } = residualNetwork();
  const { report, named, producer, stored, choiceOf } = await convert(model, {
    target: 'fp8',
    data: images,
    maxError: 0.2,
    builds: true,
  });
  expect(report).toMatchObject({ verdict: 'holds', tensorrt: { verdict: 'builds' } });
  expect(choiceOf(names.stem!)).toMatchObject({
    precision: 'fp16',
    reason: expect.stringContaining('multiples of 16'),
  });
  expect(stored(producer(named(names.main!), 1)!, 0).dtype).toBe('float8e4m3fn');
});

test('a model that is FP16 already is quantised too', async () => {
  const { model, names } = residualNetwork();
  const { report, choiceOf } = await convert(await plainHalf(model), {
    target: 'int8',
    data: images,
    builds: true,
  });
  expect(report).toMatchObject({ verdict: 'holds', tensorrt: { verdict: 'builds' } });
  expect(choiceOf(names.main!).precision).toBe('int8');
});

test('a node that is FP16 already cannot be kept in FP32, and the report says so', async () => {
  const { model, names } = residualNetwork();
  const settings = { target: 'int8', data: images, keepFp32: [names.main!] } as const;
  const { report, choiceOf } = await convert(await plainHalf(model), settings);
  expect(choiceOf(names.main!)).toMatchObject({
    precision: 'fp16',
    reason: expect.stringContaining('You asked for FP32'),
  });
  expect(report.notes.join()).toContain('16 bits in 1 node that you asked to keep in FP32');
});

test('a tensor that a Concat reads too has the scale of the Concat', async () => {
  let [early, late] = ['', ''];
  const model = sketch((s) => {
    const small = s.node('Relu', [conv(s, s.input(IMAGE), 3, 16, 3)]);
    early = conv(s, small, 16, 16);
    const large = s.node('Mul', [early, s.constant(4)]);
    return (late = conv(s, s.node('Concat', [small, large], { axis: 1 }), 32, 16));
  });
  const { scaleOf } = await convert(model, { target: 'int8', data: images });
  expect(scaleOf(nameOf(early))).toBe(scaleOf(nameOf(late)));
});

test('smoothing is exact through norms, grouped and transposed convolutions', async () => {
  const uneven = (s: Sketch, dims: number[]) =>
    s.stored(
      'float32',
      dims,
      Array.from({ length: 16 }, (_, at) => 1.2 ** (at - 8)),
    );
  const model = sketch((s) => {
    const statistics = [s.weights([16]), s.weights([16], 'float32', 0.5, 2)];
    const norm = s.node('BatchNormalization', [
      conv(s, s.input(IMAGE), 3, 16, 3),
      uneven(s, [16]),
      s.weights([16]),
      ...statistics,
    ]);
    const depthwise = s.node('LeakyRelu', [conv(s, s.node('Relu', [norm]), 16, 16, 3, 16)]);
    const grouped = s.node('Relu', [
      s.node('Add', [conv(s, depthwise, 16, 16, 1, 2), uneven(s, [16, 1, 1])]),
    ]);
    const raised = s.node('ConvTranspose', [grouped, s.weights([16, 24, 2, 2])], { strides: [2, 2] });
    return conv(s, s.node('Relu', [raised]), 24, 16);
  });
  const { report, withOp } = await convert(model, {
    target: 'int8',
    data: images,
    calibration: { smoothing: 0.6 },
    builds: true,
  });
  expect(report.nodes.filter(({ reason }) => reason.includes('smoothed'))).toHaveLength(4);
  expect(withOp('Mul')).toEqual([]);
  expect(report.error).toBeLessThan(0.03);
  expect(report.tensorrt.verdict).toBe('builds');
});

test('attention and the layer after it stay in FP16, and the projections before it share one pair', async () => {
  const model = sketch((s) => {
    const x = s.input([1, 8, 32]);
    const [q, k, v] = [0, 1, 2].map(() => s.node('MatMul', [x, s.weights([32, 32], 'float32', -0.1, 0.1)]));
    const scores = s.node('Softmax', [
      s.node('MatMul', [q!, s.node('Transpose', [k!], { perm: [0, 2, 1] })]),
    ]);
    const joined = s.node('Reshape', [s.node('MatMul', [scores, v!]), s.ints(8, 32)]);
    return s.node('MatMul', [joined, s.weights([32, 32], 'float32', -0.1, 0.1)]);
  });
  const { report, withOp } = await convert(model, {
    target: 'int8',
    data: samples(8, (sample) => [noise(sample, [1, 8, 32])]),
  });
  expect(report.nodes.filter(({ op }) => op === 'MatMul').map(({ precision }) => precision)).toEqual([
    'int8',
    'int8',
    'int8',
    'fp16',
    'fp16',
    'fp16',
  ]);
  expect(withOp('QuantizeLinear')).toHaveLength(1);
  expect(report.nodes.at(-3)!.reason).toContain('It multiplies two activations.');
  expect(report.nodes.at(-1)!.reason).toContain('It reads the result of attention.');
});

const rows = samples(8, (sample) => [noise(sample, [8, 32])]);

test('an outer product is left out, and says why', async () => {
  const model = sketch((s) => {
    const column = s.node('MatMul', [s.input([8, 32]), s.weights([32, 16], 'float32', -0.1, 0.1)]);
    return s.node('MatMul', [s.node('ReduceMax', [column], { axes: [1] }), s.weights([1, 16])]);
  }, 17);
  const { report } = await convert(model, { target: 'int8', data: rows });
  expect(report.nodes.at(-1)!.reason).toContain('It is an outer product');
});

const twoLayers = sketch((s) => {
  const weights = () => s.weights([32, 32], 'float32', -0.1, 0.1);
  const hidden = s.node('Tanh', [s.node('MatMul', [s.input([8, 32]), weights()])]);
  return s.node('Tanh', [s.node('Gemm', [hidden, weights(), s.weights([32])])]);
});

/** As PyTorch exports a model that was trained with quantization. */
const trainedInInt8 = sketch((s) => {
  const levels = () => [s.constant(0.03), s.constant(0, 'int8')];
  const read = (x: string) => s.node('DequantizeLinear', [x, ...levels()]);
  const weights = s.node('Transpose', [read(s.weights([32, 32], 'int8', -3, 3))]);
  const x = read(s.node('QuantizeLinear', [s.input([8, 32]), ...levels()]));
  const hidden = s.node('Tanh', [s.node('Add', [s.node('MatMul', [x, weights]), x])]);
  return s.node('MatMul', [hidden, s.weights([32, 32], 'float32', -0.1, 0.1)]);
}, 19);

test.each([
  ['an FP32 model in INT8', async () => twoLayers, 'int8', 2],
  ['an FP32 model in FP8', async () => twoLayers, 'fp8', 2],
  ['an FP16 model in INT8', () => plainHalf(twoLayers), 'int8', 2],
  ['an INT8 model in FP16', async () => trainedInInt8, 'fp16', 1],
])('the sums of 8-bit matrix products are scaled in FP32: %s', async (_, make, target, count) => {
  const { report, withOp, producer, stored, model } = await convert(await make(), {
    target,
    data: rows,
    maxError: target === 'fp8' ? 0.2 : undefined,
    builds: true,
  });
  expect(report).toMatchObject({ verdict: 'holds', tensorrt: { verdict: 'builds' } });
  const products = [...withOp('MatMul'), ...withOp('Gemm')].filter(
    (node) => producer(node)?.op === 'DequantizeLinear',
  );
  expect(products).toHaveLength(count);
  expect(withOp('DequantizeLinear').map((node) => stored(node, 1).dtype)).toEqual(
    Array(2 * count).fill('float32'),
  );
  for (const { outputs } of products) {
    const readers = model.graph.nodes.filter(({ inputs }) => inputs.includes(outputs[0]!));
    expect(readers).toMatchObject([{ op: 'Cast', attributes: [{ value: 10n }] }]);
  }
});
