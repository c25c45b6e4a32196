/** ONNX's conformance models have none of these operators, so each rule is held against ONNX Runtime itself. */
import { afterAll, expect, it } from 'vitest';
import { OnnxRuntime } from '../../runtime/onnx-runtime/onnx-runtime.ts';
import { floats, makeModel, makeNode, makeTensor, tensorInfo } from '../onnx/make.ts';
import { indexModel, MAIN_SCOPE } from '../onnx/model-index.ts';
import { rangeOf } from './expr/evaluate.ts';
import { inferShapes } from './infer.ts';

const runtime = new OnnxRuntime();
afterAll(() => runtime[Symbol.dispose]());

const SIZES = new Map([
  ['batch', 2],
  ['seq', 5],
  ['past', 3],
]);

/** An input with a named dimension is fed; any other is a weight. */
const given =
  (dtype, value) =>
  (...shape) => ({ dtype, shape, value });
const [f32, u8, i8, i32, i64] = ['float32', 'uint8', 'int8', 'int32', 'int64'].map((dtype) =>
  given(dtype, dtype === 'float32' ? 1 : 0),
);
const tokens = f32('batch', 'seq', 16);
const bytes = u8('batch', 4, 'seq', 6);
const scaleAndZero = [f32(), u8()];
const cache = f32('batch', 2, 'past', 8);

const FUSED = [
  ['FastGelu', 1, [tokens, f32(16)]],
  ['SkipLayerNormalization', 1, [tokens, tokens, f32(16), f32(16)]],
  [
    'EmbedLayerNormalization',
    2,
    [i32('batch', 'seq'), i32('batch', 'seq'), f32(9, 16), f32(9, 16), f32(2, 16), f32(16), f32(16)],
  ],
  ['FusedMatMul', 1, [tokens, tokens], { transB: 1 }],
  ['FusedMatMul', 1, [f32('seq', 'batch', 16), f32(2, 16, 7)], { transBatchA: 1 }],
  ['FusedConv', 1, [f32('batch', 4, 'seq', 6), f32(3, 4, 3, 3)], { activation: 'Relu' }],
  [
    'Attention',
    2,
    [tokens, f32(16, 48), f32(48), null, f32(2, 'batch', 2, 'past', 8)],
    { num_heads: 2, unidirectional: 1 },
  ],
  ['Attention', 1, [tokens, f32(16, 40), f32(40)], { num_heads: 2, qkv_hidden_sizes: [16, 16, 8] }],
  ['QAttention', 1, [u8('batch', 'seq', 16), u8(16, 48), f32(48), f32(), f32()], { num_heads: 2 }],
  ['MultiHeadAttention', 3, [tokens, tokens, tokens, null, null, null, cache, cache], { num_heads: 2 }],
  [
    'GroupQueryAttention',
    3,
    [
      f32(1, 'seq', 32),
      f32(1, 'seq', 16),
      f32(1, 'seq', 16),
      f32(1, 2, 'past', 8),
      f32(1, 2, 'past', 8),
      given('int32', 7)(1),
      given('int32', 8)(),
    ],
    { num_heads: 4, kv_num_heads: 2 },
  ],
  ['MatMulNBits', 1, [tokens, u8(7, 1, 8), f32(7)], { K: 16, N: 7, bits: 4, block_size: 16 }],
  ['MatMulBnb4', 1, [tokens, u8(56), f32(7)], { K: 16, N: 7, block_size: 16, quant_type: 1 }],
  [
    'MatMulBnb4',
    1,
    [f32('batch', 7), u8(56), f32(7)],
    { K: 16, N: 7, block_size: 16, quant_type: 1, transB: 0 },
  ],
  ['DynamicQuantizeMatMul', 1, [tokens, i8(16, 7), f32()]],
  ['MatMulIntegerToFloat', 1, [u8('batch', 'seq', 16), i8(16, 7), f32(), f32()]],
  [
    'DynamicQuantizeLSTM',
    3,
    [
      f32('seq', 'batch', 16),
      i8(1, 16, 12),
      i8(1, 3, 12),
      null,
      null,
      null,
      null,
      null,
      f32(1),
      i8(1),
      f32(1),
      i8(1),
    ],
    { hidden_size: 3 },
  ],
  [
    'QGemm',
    1,
    [u8('batch', 16), ...scaleAndZero, u8(7, 16), ...scaleAndZero, null, ...scaleAndZero],
    { transB: 1 },
  ],
  ['QLinearAdd', 1, [u8(6), ...scaleAndZero, bytes, ...scaleAndZero, ...scaleAndZero]],
  ['QLinearConcat', 1, [...scaleAndZero, bytes, ...scaleAndZero, bytes, ...scaleAndZero], { axis: 2 }],
  [
    'QLinearAveragePool',
    1,
    [bytes, ...scaleAndZero, ...scaleAndZero],
    { kernel_shape: [2, 2], strides: [2, 2] },
  ],
  ['QLinearGlobalAveragePool', 1, [bytes, ...scaleAndZero, ...scaleAndZero]],
  ['GatherBlockQuantized', 1, [u8(9, 16), i64('batch', 'seq'), f32(9, 2)], { block_size: 16 }],
];

const rows = f32('batch', 2);
const CLASSICAL = [
  [
    'LinearClassifier',
    2,
    [rows],
    { coefficients: floats([1, 2, 3, 4, 5, 6]), intercepts: floats([0, 0, 0]), classlabels_ints: [1, 2, 3] },
  ],
  ['LinearRegressor', 1, [rows], { coefficients: floats([1, 2, 3, 4]), targets: 2 }],
  ['OneHotEncoder', 1, [i64('batch', 2)], { cats_int64s: [0, 1, 2] }],
  ['FeatureVectorizer', 1, [rows, rows], { inputdimensions: [2, 2] }],
  ['ArrayFeatureExtractor', 1, [rows, i64(3)]],
  ['Normalizer', 1, [i64('batch', 2)], { norm: 'MAX' }],
];

it.each([
  ...FUSED.map((test) => ['com.microsoft', ...test]),
  ...CLASSICAL.map((test) => ['ai.onnx.ml', ...test]),
])('%s %s', async (domain, op, outputCount, operands, attributes) => {
  const named = operands.map((operand, at) => operand && { ...operand, name: `in${at}` });
  const tensorOf = ({ name, dtype, shape, value }) =>
    makeTensor(
      name,
      dtype,
      shape.map((dim) => SIZES.get(dim) ?? dim),
      value,
    );
  const fed = named.filter((operand) => operand?.shape.some((dim) => SIZES.has(dim)));
  const outputs = Array.from({ length: outputCount }, (_, at) => `out${at}`);
  const model = makeModel({
    inputs: fed.map(({ name, dtype, shape }) => tensorInfo(name, dtype, shape)),
    initializers: named.filter((operand) => operand && !fed.includes(operand)).map(tensorOf),
    nodes: [
      makeNode(
        op,
        named.map((operand) => operand?.name ?? ''),
        outputs,
        attributes,
        { domain },
      ),
    ],
    outputs: outputs.map((name) => ({ name })),
  });
  const [run] = await runtime.run(model, [fed.map(tensorOf)]);
  expect(run.refusal).toBeUndefined();

  const index = indexModel(model);
  const { types } = inferShapes(index);
  const inferred = index.scopes[MAIN_SCOPE].outputs.map((id) => ({
    dtype: types[id].dtype,
    dims: types[id].shape.map((dim) => rangeOf(dim, SIZES)[1]),
  }));
  expect(inferred).toEqual(run.outputs.map(({ dtype, dims }) => ({ dtype, dims })));
});
