/** A remedy is a claim. Each test follows one, and asks the real TensorRT again. */
import { describe, expect, test } from 'vitest';
import { body, checker, f32, ints, model, ones, op, output } from '../../../../e2e/testing/check-kit.ts';
import { fixBench } from '../../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { dataTypeCode } from '../../../model/onnx/data-type.ts';
import { makeTensor, tensorInfo } from '../../../model/onnx/make.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';

const check = checker();
const { runtime } = fixBench();
const build = (given, options?) => check(given, { build: true, ...options });
const atSizes = (shapes) => ({
  profiles: [Object.entries(shapes).map(([name, dims]) => ({ name, min: dims, opt: dims, max: dims }))],
});

async function followed(refused, remedied, options?) {
  const { causes } = await build(refused, options);
  const { verdict, warnings } = await build(remedied, options);
  return { causes, verdict, warnings };
}

const works = (rule, advice) => ({
  causes: [{ rule, advice: expect.stringMatching(advice) }],
  verdict: 'builds',
  warnings: [],
});

test('an FP32 Gemm for Turing builds in FP16, or for other GPUs', async () => {
  const gemm = (dtype) =>
    sketch((s) => s.node('Gemm', [s.input([2, 64], dtype), s.weights([64, 32], dtype)]));
  const advice = /^Convert the model to FP16.*Leave 7\.5 out/;
  expect(
    await followed(gemm('float32'), gemm('float16'), {
      computeCapabilities: [75],
    }),
  ).toMatchObject(works('not-on-turing', advice));
  expect((await build(gemm('float32'), { computeCapabilities: [86] })).verdict).toBe('builds');
});

test('a Squeeze that is given its axes takes a batch of one', async () => {
  const parts = { inputs: [f32('x', 'batch', 1, 8)], initializers: [ints('axes', 1)] };
  const [bare, named] = ['x', 'x, axes'].map((inputs) => model([op('y', 'Squeeze', inputs)], parts));
  const advice = /^Give the Squeeze its axes/;
  expect(await followed(bare, named, atSizes({ x: [1, 1, 8] }))).toMatchObject(
    works('squeeze-without-axes', advice),
  );
  expect((await build(bare)).warnings).toMatchObject([{ advice: expect.stringMatching(advice) }]);
  expect(await build(named)).toMatchObject({ verdict: 'builds', warnings: [] });
});

describe('a BatchNormalization in training mode', () => {
  const normalisation = (mean, training) =>
    model(
      [
        op(training ? 'y, m, v' : 'y', 'BatchNormalization', 'x, one, one, mean, one', {
          training_mode: training,
        }),
      ],
      {
        initializers: [ones('one', 4), makeTensor('mean', 'float32', [4], mean)],
      },
    );

  test('with running statistics builds in evaluation mode', async () => {
    expect(await followed(normalisation(0.3, 1), normalisation(0.3, 0))).toMatchObject(
      works('training-mode', /call model\.eval/),
    );
  });

  test('without them builds on statistics from ReduceMean', async () => {
    const written = sketch((s) => {
      const x = s.input([2, 4, 8]);
      const mean = (of) => s.node('ReduceMean', [of, s.ints(0, 2)]);
      const centred = s.node('Sub', [x, mean(x)]);
      return s.node('Div', [centred, s.node('Sqrt', [mean(s.node('Mul', [centred, centred]))])]);
    });
    expect(await followed(normalisation(0, 1), written)).toMatchObject(
      works('training-mode', /^Compute.*eval\(\) changes nothing/),
    );
  });
});

test('a static model builds without sizes, or at any size once the dimension is open', async () => {
  const relu = (batch) => model([op('y', 'Relu', 'x')], { inputs: [f32('x', batch, 3)] });
  await expect(build(relu(1), atSizes({ x: [4, 3] }))).rejects.toThrow(
    /Leave .* out.*export the model again/,
  );
  expect((await build(relu(1))).verdict).toBe('builds');
  expect((await build(relu('batch'), atSizes({ x: [4, 3] }))).verdict).toBe('builds');
});

test('a counted Loop builds with a constant true as its condition', async () => {
  const turn = body([op('again', 'Identity', 'go'), op('next', 'Relu', 'state')], {
    inputs: [tensorInfo('turn', 'int64', []), tensorInfo('go', 'bool', []), output('state')],
    outputs: [output('again', 'bool'), output('next')],
  });
  const initializers = [makeTensor('count', 'int64', [], 3), makeTensor('yes', 'bool', [], 1)];
  const [counted, conditioned] = ['count, , x', 'count, yes, x'].map((inputs) =>
    model([op('y', 'Loop', inputs, { body: turn })], { initializers }),
  );
  expect(await followed(counted, conditioned)).toMatchObject(
    works('loop-without-condition', /constant true/),
  );
});

test('25 nested Ifs parse once the outer one is a Where', async () => {
  const nested = (depth) => {
    if (depth === 0) return op('y0', 'Relu', 'x');
    const otherwise = body([op(`else${depth}`, 'Neg', 'x')]);
    return op(`y${depth}`, 'If', 'c', { then_branch: body([nested(depth - 1)]), else_branch: otherwise });
  };
  const parts = { inputs: [f32('x', 2), tensorInfo('c', 'bool', [])] };
  const { causes } = await check(model([nested(25)], parts));
  expect(causes).toMatchObject([{ rule: 'nesting-too-deep', advice: expect.stringContaining('Where') }]);
  const flatter = [nested(24), op('other', 'Neg', 'x'), op('y', 'Where', 'c, y24, other')];
  expect((await check(model(flatter, parts))).verdict).toBe('parses');
});

test('an 8-bit float builds as float16, or between QuantizeLinear and DequantizeLinear', async () => {
  const through = (dtype) =>
    model(
      [op('narrow', 'Cast', 'x', { to: dataTypeCode(dtype) }), op('y', 'Cast', 'narrow', { to: 1 })],
      {},
      { opset: 21 },
    );
  expect(await followed(through('float8e5m2'), through('float16'))).toMatchObject(
    works('cast-type', /^Use float16\..*A Cast may not/),
  );
  const quantised = [
    op('narrow', 'QuantizeLinear', 'x, scale', { output_dtype: dataTypeCode('float8e4m3fn') }),
    op('y', 'DequantizeLinear', 'narrow, scale'),
  ];
  expect(
    await followed(
      through('float8e4m3fn'),
      model(quantised, { initializers: [ones('scale')] }, { opset: 21 }),
    ),
  ).toMatchObject(works('narrow-type-outside-quantization', /QuantizeLinear and DequantizeLinear/));
});

test('the two remedies for a ScatterND that adds hold where the advice says that they do', async () => {
  const drawn = (draw) =>
    sketch((s) =>
      draw(
        s,
        s.input([4], 'float32', 'data'),
        s.input([3, 1], 'int64', 'at'),
        s.input([3], 'float32', 'new'),
      ),
    );
  const adding = drawn((s, ...inputs) => s.node('ScatterND', inputs, { reduction: 'add' }));
  const combined = drawn((s, data, at, updates) =>
    s.node('ScatterND', [data, at, s.node('Add', [s.node('GatherND', [data, at]), updates])]),
  );
  const multiplied = drawn((s, data, at, updates) => {
    const oneHot = s.node('Cast', [s.node('Equal', [at, s.ints(0, 1, 2, 3)])], { to: 1 });
    return s.node('Add', [data, s.node('MatMul', [updates, oneHot])]);
  });
  expect(await followed(adding, combined)).toMatchObject(
    works('scatter-option', /^If no index repeats.*may repeat.*MatMul/),
  );
  expect((await build(multiplied)).verdict).toBe('builds');

  const feeds = [
    [0, 2, 3],
    [2, 0, 2],
  ].map((at) => [
    makeTensor('data', 'float32', [4], 1),
    makeTensor('at', 'int64', [3, 1], at),
    makeTensor('new', 'float32', [3], [10, 20, 30]),
  ]);
  const results = async (given) =>
    (await runtime.run(given, feeds)).map(({ outputs }) => [...readNumbers(outputs[0])]);
  const [distinct, repeated] = await results(adding);
  expect(await results(multiplied)).toEqual([distinct, repeated]);
  expect(await results(combined)).toEqual([distinct, [21, 1, 31, 1]]);
  expect(repeated).toEqual([21, 1, 41, 1]);
});

test('a ConvTranspose with strides builds once its dilation is in the weights', async () => {
  const deconvolution = (side, dilations) =>
    sketch((s) =>
      s.node('ConvTranspose', [s.input([1, 2, 4]), s.weights([2, 2, side])], { strides: [2], dilations }),
    );
  expect(await followed(deconvolution(3, [2]), deconvolution(5, [1]))).toMatchObject(
    works('strided-dilated-deconvolution', /zeros/),
  );
});

test('EfficientNMS_TRT is not sent to NonMaxSuppression, and the model builds when it is cut before it', async () => {
  const parts = { inputs: [f32('boxes', 1, 50, 4), f32('logits', 1, 50, 3)] };
  const scores = op('scores', 'Sigmoid', 'logits');
  const plugin = op('count, kept, best, classes', 'TRT:EfficientNMS_TRT', 'boxes, scores');
  expect(await followed(model([scores, plugin], parts), model([scores], parts))).toMatchObject(
    works('unknown-operator', /^Cut the model before it.*NonMaxSuppression does not help/),
  );
  const standard = [
    scores,
    op('byClass', 'Transpose', 'scores', { perm: [0, 2, 1] }),
    op('kept', 'NonMaxSuppression', 'boxes, byClass, most'),
  ];
  const outputs = [output('kept', 'int64')];
  const { blamed } = await build(model(standard, { ...parts, outputs, initializers: [ints('most', 10)] }));
  expect(blamed).toEqual({ kept: 'data-dependent-shape' });
});
