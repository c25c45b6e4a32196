import { InferenceSession, Tensor } from 'onnxruntime-node';
import { describe, expect, test } from 'vitest';
import { elementCount } from '../onnx/data-type.ts';
import { float, makeModel, makeNode, tensorInfo } from '../onnx/make.ts';
import { encodeModel } from '../onnx/write-model.ts';
import { findDeclaration } from './declaration.ts';
import { declaredOutputs } from './evaluate-declaration.ts';
import { SHIPPED_DECLARATIONS } from './shipped-declarations.ts';

const ARRAYS = { float32: Float32Array, int32: Int32Array, int64: BigInt64Array, uint8: Uint8Array };

/** `2x3 int32:4` is a float32 tensor and then an int32 one. */
function typesOf(text) {
  return text.split(' ').map((word) => {
    const [sizes, dtype = 'float32'] = word.split(':').reverse();
    return { dtype, shape: sizes.split('x').map(Number) };
  });
}

/** The node, and the declared types of the outputs that it names. */
function declare(op, domain, inputs, attributes, outputs) {
  const names = inputs.map((_, at) => `x${at}`);
  const node = makeNode(op, names, outputs, attributes, { domain });
  const all = declaredOutputs(findDeclaration(SHIPPED_DECLARATIONS, node), node, inputs, () => NaN);
  return { node, declared: all.filter((_, at) => outputs[at]) };
}

async function runOnZeros(nodes, inputs, outputs) {
  const graph = {
    nodes,
    inputs: inputs.map(({ dtype, shape }, at) => tensorInfo(`x${at}`, dtype, shape)),
    outputs: outputs.map((name) => ({ name })),
  };
  // The first opset with DeformConv.
  const model = await encodeModel(makeModel(graph, { opset: 19 }));
  const session = await InferenceSession.create(model, { logSeverityLevel: 3 });
  const feeds = inputs.map(({ dtype, shape }, at) => [
    `x${at}`,
    new Tensor(new ARRAYS[dtype](elementCount(shape)), shape),
  ]);
  const results = await session.run(Object.fromEntries(feeds));
  return outputs.map((name) => results[name]);
}

const QUANTISED = { K: 16, N: 5, block_size: 16 };
const WITH_SUM = ['y', '', '', 'sum'];

const RUN = [
  ['Gelu', '2x3x16'],
  ['FastGelu', '2x3x16'],
  ['QuickGelu', '2x3x16'],
  ['BiasGelu', '2x3x16 16'],
  ['SkipLayerNormalization', '2x3x16 3x16 16', {}, WITH_SUM],
  ['SkipSimplifiedLayerNormalization', '2x3x16 3x16 16', {}, WITH_SUM],
  ['EmbedLayerNormalization', 'int32:2x3 int32:2x3 9x16 5x16 2x16 16 16 int32:2x3', {}, ['y', 'mask', 'sum']],
  ['Attention', '2x3x16 16x24 24', { num_heads: 2 }],
  ['Attention', '2x3x16 16x20 20', { num_heads: 2, qkv_hidden_sizes: [4, 4, 12] }],
  ['RotaryEmbedding', '2x3x16 int64:2x3 8x4 8x4'],
  ['RotaryEmbedding', '2x5x3x8 int64:2x3 8x4 8x4'],
  ['MatMulNBits', '2x3x16 uint8:5x1x8 5', { ...QUANTISED, bits: 4 }],
  ['MatMulBnb4', '2x3x16 uint8:40 5', { ...QUANTISED, quant_type: 1 }],
  ['MatMulBnb4', '2x3x5 uint8:40 5', { ...QUANTISED, quant_type: 1, transB: 0 }],
  ['Inverse', '2x3x3'],
  ['MaxRoiPool', '1x3x8x8 6x5', { pooled_shape: [2, 4] }, ['y'], ''],
  ['DeformConv', '2x4x9x11 7x4x3x3 2x18x4x5', { strides: [2, 2] }, ['y'], ''],
];

/** Operators and outputs that have no kernel for the CPU. */
const INFERRED = [
  ['BiasAdd', '2x3x320 320 2x3x320'],
  ['BiasSoftmax', '2x3x8 2x1x8', { axis: 2, is_inner_broadcast: 1 }],
  ['BiasSplitGelu', '2x3x2560 2560'],
  ['GroupNorm', '2x4x5x32 32 32', { groups: 4, activation: 0 }],
  ['SkipGroupNorm', '2x4x5x32 32 32 2x32', { groups: 4, activation: 0 }, ['y', 'sum']],
  ['SkipLayerNormalization', '2x3x16 3x16 16', {}, ['y', 'mean', 'deviation']],
  ['SkipSimplifiedLayerNormalization', '2x3x16 3x16 16', {}, ['y', 'mean', 'deviation']],
];

/** With the types that mmcv 1.7.2's and torchvision 0.28's Python functions gave, for the nodes that they exported. */
const MAP = '2x4x9x11';
const EXPORTED = [
  ['MMCVRoiAlign', `${MAP} 6x5`, { output_height: 3, output_width: 5 }, '6x4x3x5'],
  ['MMCVRoIAlignRotated', `${MAP} 6x6`, { output_height: 3, output_width: 3 }, '6x4x3x3'],
  ['MMCVDeformRoIPool', `${MAP} 6x5 6x2x3x5`, { pooled_height: 3, pooled_width: 5 }, '6x4x3x5'],
  ['MMCVDeformConv2d', `${MAP} 2x18x5x6 7x4x3x3`, {}, '2x7x5x6'],
  ['MMCVModulatedDeformConv2d', `${MAP} 2x18x5x6 2x9x5x6 7x4x3x3 7`, {}, '2x7x5x6'],
  ['MMCVCornerPool', MAP, {}, MAP],
  ['MMCVCARAFE', `${MAP} 2x9x18x22`, { scale_factor: float(2) }, '2x4x18x22'],
  ['deform_conv2d', `${MAP} 7x4x3x3 2x18x5x6`, {}, '2x7x5x6', 'torchvision'],
];

describe('a shipped declaration gives', () => {
  test.for(RUN)("what ONNX Runtime's %s does on %s", async (row) => {
    const [op, given, attributes = {}, outputs = ['y'], domain = 'com.microsoft'] = row;
    const { node, declared } = declare(op, domain, typesOf(given), attributes, outputs);
    const results = await runOnZeros([node], typesOf(given), outputs.filter(Boolean));
    expect(declared).toMatchObject(results.map(({ type, dims }) => ({ dtype: type, shape: dims })));
  });

  // ONNX Runtime folds each Shape from its own inference, and then drops the operator.
  test.for(INFERRED)('the shapes that ONNX Runtime infers for %s', async (row) => {
    const [op, given, attributes = {}, outputs = ['y']] = row;
    const { node, declared } = declare(op, 'com.microsoft', typesOf(given), attributes, outputs);
    const shapes = outputs.map((name) => makeNode('Shape', [name], [`${name}.shape`]));
    const names = shapes.map((shape) => shape.outputs[0]);
    const results = await runOnZeros([node, ...shapes], typesOf(given), names);
    expect(declared.map(({ shape }) => shape)).toEqual(results.map(({ data }) => Array.from(data, Number)));
  });

  test.for(EXPORTED)('what %s gave in PyTorch', ([op, given, attributes, result, domain = 'mmcv']) => {
    expect(declare(op, domain, typesOf(given), attributes, ['y']).declared).toMatchObject(typesOf(result));
  });
});
