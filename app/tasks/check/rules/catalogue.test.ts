import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checker, f32, ints, model, ones, op, output } from '../../../../e2e/testing/check-kit.ts';
import { scratchFile } from '../../../../e2e/testing/scratch.ts';
import { packageRoot } from '../../../base/paths.ts';
import { asItIs } from '../../../model/edit/inline.ts';
import { makeTensor, tensorInfo } from '../../../model/onnx/make.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import { locateInLog } from '../locate-in-log.ts';
import { cleanMessage } from '../noise.ts';
import { ALL_RULES, rulesPage } from '../../../../e2e/testing/rules-page.ts';
import { diagnose } from './catalogue.ts';
import { Evidence } from './evidence.ts';
import { Facts } from './facts.ts';

const check = checker();
const x = f32('x', 1, 4, 8, 8);
const taking = (...inputs) => ({ inputs: [x, ...inputs] });
const holding = (...initializers) => ({ initializers });
const typed = (dtype, ...shape) => ({
  inputs: [tensorInfo('x', dtype, shape)],
  outputs: [output('y', dtype)],
});
const scale = ones('scale');
const qkv = { inputs: [x, f32('k', 1, 4, 8, 8), f32('v', 1, 4, 8, 8)] };

test('docs/rules.md lists the catalogue, and no rule twice', async () => {
  expect(new Set(ALL_RULES.map(({ id }) => id)).size).toBe(ALL_RULES.length);
  await expect(rulesPage()).toMatchFileSnapshot(join(packageRoot(), 'docs', 'rules.md'));
});

describe("the real library's refusals are explained, with the offending value", () => {
  test.each([
    ['refused-operator', 'always refuses', op('y', 'Det', 'x')],
    ['unimplemented-operator', 'DFT is a standard ONNX operator', op('y', 'DFT', 'x')],
    ['onnxruntime-operator', "ONNX Runtime's own", op('y', 'com.microsoft:FastGelu', 'x')],
    ['exporter-fallback', '"fft_rfft"', op('y', 'org.pytorch.aten:ATen', 'x', { operator: 'fft_rfft' })],
    ['unknown-operator', 'Thing (domain "my") is a custom operator', op('y', 'my:Thing', 'x')],
    [
      'missing-plugin',
      'the CausalConvWithState plugin',
      op('y, s', 'CausalConvWithState', 'x, w'),
      { inputs: [f32('x', 1, 4, 8), f32('w', 4, 1, 2)] },
    ],
    [
      'onnxruntime-quantization',
      'integer quantisation',
      op('y, s, z', 'DynamicQuantizeLinear', 'x'),
      { outputs: [output('s')] },
    ],
    [
      'asymmetric-quantization',
      'zero point is 17',
      op('y', 'QuantizeLinear', 'x, scale, z'),
      holding(scale, makeTensor('z', 'int8', [], 17)),
    ],
    [
      'quantization-limit',
      '"q" is [5]',
      op('y', 'DequantizeLinear', 'q, scale'),
      { ...taking(tensorInfo('q', 'int4', [5])), ...holding(scale) },
    ],
    [
      'quantization-parameter',
      '"z" arrives at run time',
      op('y', 'DequantizeLinear', 'q, scale, z'),
      { ...taking(tensorInfo('q', 'int8', [4]), tensorInfo('z', 'int8', [])), ...holding(scale) },
    ],
    [
      'needs-constant',
      'axes of ReduceSum when it builds, but "axes" is an input',
      op('y', 'ReduceSum', 'x, axes'),
      taking(tensorInfo('axes', 'int64', [1])),
    ],
    [
      'needs-constant',
      'axes of Unsqueeze',
      op('y', 'Unsqueeze', 'x, axes'),
      taking(tensorInfo('axes', 'int64', [1])),
    ],
    [
      'float-shape-input',
      'float32 input "scales"',
      op('y', 'Resize', 'x, , scales'),
      taking(f32('scales', 4)),
    ],
    [
      'computed-shape',
      'tensor "limit"',
      op('y', 'Range', 'scale, limit, scale'),
      { ...taking(f32('limit')), ...holding(scale) },
    ],
    [
      'quantization-limit',
      '"bias" is quantised to int32',
      op('y', 'DequantizeLinear', 'bias, scale'),
      holding(scale, makeTensor('bias', 'int32', [4], 7)),
    ],
    ['needs-fixed-size', '"x" is [batch, 1]', op('y', 'EyeLike', 'x'), typed('float32', 'batch', 1)],
    ['optional-output', 'the indices ("at")', op('y, at', 'MaxPool', 'x', { kernel_shape: [2, 2] })],
    ['cast-type', 'converts to uint16', op('y', 'Cast', 'x', { to: 4 })],
    ['uint8-tensor', 'uint8 tensor "x"', op('y', 'Add', 'x, x'), typed('uint8', 4)],
    ['operand-type', '"x" is float32', op('y', 'Mod', 'x, x')],
    ['operand-type', 'Celu only in float32', op('y', 'Celu', 'x'), typed('float16', 4)],
    ['operand-type', 'is given bool', op('y', 'Abs', 'x'), typed('bool', 4)],
    [
      'operand-rank',
      'only on 4 or 5 dimensions',
      op('y', 'LpPool', 'x', { kernel_shape: [2] }),
      { inputs: [tensorInfo('x', 'float32', [1, 4, 8])] },
    ],
    ['operand-rank', '"x" is [1, 4, 8, 8]', op('y', 'Gemm', 'x, w'), holding(ones('w', 8, 8))],
    [
      'operand-rank',
      '9 dimensions',
      op('y', 'Reshape', 'x, shape'),
      holding(ints('shape', 2, 2, 2, 2, 2, 2, 2, 2, 1)),
    ],
    ['shape-mismatch', '7', op('y', 'Add', 'x, w'), holding(ones('w', 7))],
    ['shape-mismatch', '3', op('y', 'Conv', 'x, w'), holding(ones('w', 2, 3, 1, 1))],
    ['shape-mismatch', '100', op('y', 'Reshape', 'x, shape'), holding(ints('shape', 100))],
    ['shape-mismatch', '5', op('y', 'MatMul', 'x, w'), holding(ones('w', 5, 2))],
    ['shape-mismatch', '7', op('y', 'Concat', 'x, w', { axis: 1 }), holding(ones('w', 1, 1, 7, 8))],
    [
      'pooling-option',
      'dilations = [2, 2]',
      op('y', 'AveragePool', 'x', { kernel_shape: [2, 2], dilations: [2, 2] }),
    ],
    [
      'resize-option',
      'antialias = 1',
      op('y', 'Resize', 'x, , , size', { mode: 'linear', antialias: 1 }),
      holding(ints('size', 1, 4, 2, 2)),
    ],
    [
      'scatter-option',
      'reduction = "add"',
      op('y', 'ScatterND', 'x, at, x', { reduction: 'add' }),
      holding(makeTensor('at', 'int64', [1, 1])),
    ],
    [
      'recurrent-option',
      'input_forget = 1',
      op('y', 'LSTM', 'x, w, r', { hidden_size: 1, input_forget: 1 }),
      { ...typed('float32', 2, 1, 3), ...holding(ones('w', 1, 4, 3), ones('r', 1, 4, 1)) },
    ],
    [
      'training-mode',
      'training_mode = 1',
      op('y', 'BatchNormalization', 'x, c, c, c, c', { training_mode: 1 }),
      holding(ones('c', 4)),
    ],
    ['attention-option', 'softcap = 2.5', op('y', 'Attention', 'x, k, v', { softcap: 2.5 }), qkv],
    ['attention-kernel', 'float32 with a head size of 8', op('y', 'Attention', 'x, k, v'), qkv],
    [
      'data-dependent-shape',
      'no kernel',
      op('y', 'NonMaxSuppression', 'x, s, k'),
      {
        inputs: [f32('x', 1, 6, 4), f32('s', 1, 1, 6)],
        outputs: [output('y', 'int64')],
        ...holding(ints('k', 3)),
      },
    ],
    ['unsupported-attribute', 'approximate = "erf"', op('y', 'Gelu', 'x', { approximate: 'erf' })],
    ['input-count', 'has 1 input', op('y', 'Pow', 'x')],
    ['unrecognized', 'gave no reason', op('y', 'PRelu', 'x')],
    [
      'mixed-types',
      '"h" is float16',
      op('y', 'Concat', 'x, h', { axis: 0 }),
      taking(tensorInfo('h', 'float16', [1, 4, 8, 8])),
    ],
    ['output-type', 'computed as int32 and declared as float32', op('y', 'Cast', 'x', { to: 6 })],
  ])('%s: %s', async (rule, words, node, parts = {}) => {
    const { blockers } = await check(model([node], parts, { opset: 23 }), { build: true });
    expect(blockers).toMatchObject([
      { rule, node: { name: 'y' }, explanation: expect.stringContaining(words) },
    ]);
    expect(blockers[0].message).not.toMatch(/cudaError|tsnode|\/_src\//);
  });

  test("ONNX Runtime's quantisation is one cause, which points to the float original", async () => {
    const modelPath = scratchFile('model.onnx', '').replace('model.onnx', 'model_quantized.onnx');
    const nodes = [
      op('q, s, z', 'DynamicQuantizeLinear', 'x'),
      op('m', 'MatMulInteger', 'q, w, z'),
      op('y', 'DequantizeLinear', 'w, s, zero'),
    ];
    const { causes } = await check(
      model(nodes, holding(makeTensor('w', 'int8', [8, 8]), makeTensor('zero', 'int8', [], 3))),
      { modelPath },
    );
    expect(causes).toMatchObject([
      {
        rule: 'onnxruntime-quantization',
        blockers: [0, 1, 2],
        advice: expect.stringContaining('"model.onnx", in the same folder'),
      },
    ]);
  });

  test('a blocker points upstream, and to the line of PyTorch that made it', async () => {
    const trace =
      'File "net.py", line 12, in forward\n  y = x + bias\nFile "/lib/torch/nn/x.py", line 3, in add\n  return add()';
    const add = {
      ...op('y', 'Add', 'relu, scale'),
      metadata: [{ key: 'pkg.torch.onnx.stack_trace', value: trace }],
    };
    const { blockers } = await check(
      model([op('half', 'Cast', 'x', { to: 10 }), op('relu', 'Relu', 'half'), add], holding(scale)),
    );
    expect(blockers).toMatchObject([
      {
        modelIsWrong: true,
        upstream: { node: { name: 'half' } },
        source: { file: 'net.py', line: 12, code: 'y = x + bias' },
        parserError: { node: 2, nodeName: 'y', nodeOperator: 'Add', codeName: 'INVALID_NODE' },
      },
    ]);
  });

  test('what is accepted and wrong gets a warning', async () => {
    const pool = op('y', 'MaxPool', 'x', { kernel_shape: [1, 1], strides: [2, 2], ceil_mode: 1 });
    const { verdict, warnings } = await check(
      model([op('own', 'my:Relu', 'x'), pool], { inputs: [f32('x', 1, 1, 2, 2)] }, { opset: 22 }),
    );
    expect(verdict).toBe('parses');
    expect(warnings.map(({ rule, nodes }) => [rule, nodes[0].name])).toEqual([
      ['shape-contradiction', 'y'],
      ['operator-shadowed', 'own'],
    ]);
  });
});

describe('messages that TensorRT-RTX cannot be made to give', () => {
  const explain = (stage, message, given, place = { node: 0 }) => {
    const facts = new Facts(asItIs(indexModel(given)), undefined, new Set());
    const surroundings = {
      facts,
      release: { product: 'tensorrt', version: '10.6.0.26' },
      modelPath: 'm.onnx',
      explainPluginLookup: () => null,
      isDeclared: () => false,
    };
    return diagnose(new Evidence({ stage, message: cleanMessage(message), ...place }, surroundings));
  };

  test.each([
    [
      'operand-rank',
      'parse',
      'GridSample',
      'INetworkDefinition::addGridSample: Error Code 3: API Usage Error (Parameter check failed, condition: input.getDimensions().nbDims == 4.)',
    ],
    [
      'scatter-option',
      'parse',
      'ScatterND',
      'Assertion failed: !attrs.count("reduction"): Attribute reduction is not supported.',
    ],
    [
      'missing-plugin',
      'parse',
      'InstanceNormalization',
      'InstanceNormalization plugin was not found in the plugin registry!',
    ],
    [
      'needs-strong-typing',
      'parse',
      'Attention',
      'INetworkDefinition::addAttention: Error Code 3: API Usage Error (Parameter check failed, condition: network->usingStronglyTyped(). Attention can only be used with a strongly typed network)',
    ],
    [
      'needs-strong-typing',
      'parse',
      'TensorScatter',
      'INetworkDefinition::addKVCacheUpdate: Error Code 3: API Usage Error (Parameter check failed, condition: network->usingStronglyTyped(). KVCacheUpdate layer can only be used with a strongly typed network.)',
    ],
    [
      'unsupported-attribute',
      'parse',
      'DFT',
      'Assertion failed: onesided != 0: FFTPlugin supports real-input forward DFT only with onesided=1 (R2C).',
    ],
    [
      'uint8-tensor',
      'parse',
      'MaxPool',
      'ITensor::getDimensions: Error Code 3: API Usage Error (y: only activation datatypes allowed as input to this layer.)',
      'uint8',
    ],
    ['uint8-tensor', 'parse', 'MaxPool', 'y: only activation types allowed as input to this layer.', 'uint8'],
    ['out-of-memory', 'build', 'Conv', 'Error Code 2: OutOfMemory (no further information)'],
    [
      'out-of-memory',
      'build',
      'Conv',
      'Error Code 4: Internal Error (Could not find any implementation for node y due to insufficient workspace.)',
    ],
    [
      'no-kernel',
      'build',
      'Conv',
      'Error Code 10: Internal Error (Could not find any implementation for node {ForeignNode[a...b]}.)',
    ],
    ['unrecognized', 'parse', 'Relu', 'Something that no release has said yet'],
  ])('%s: %s of %s', (rule, stage, operator, message, dtype = 'float32') => {
    const given = model([op('y', operator, 'x')], typed(dtype, 1, 1, 4, 8, 8));
    expect(explain(stage, message, given).rule.id).toBe(rule);
  });

  test.each([
    ['CumSum', 'Invalid Node - y', makeTensor('second', 'int32', [], 0)],
    ['Squeeze', 'Invalid Node - y', ints('second', 0)],
    [
      'Conv',
      'Assertion failed: checkSpatialDims(kernelTensor->getDimensions()) && "The input tensor shape misaligns with the input kernel shape."',
      ones('second', 1, 1, 4),
    ],
  ])('%s is said to need a constant only when it is given none', (operator, message, stored) => {
    const ruleWith = (parts) =>
      explain('parse', message, model([op('y', operator, 'x, second')], parts)).rule.id;
    const row = f32('x', 1, 1, 10);
    expect(ruleWith({ inputs: [row, tensorInfo('second', stored.dtype, stored.dims)] })).toBe(
      'needs-constant',
    );
    expect(ruleWith({ inputs: [row], initializers: [stored] })).not.toBe('needs-constant');
  });

  test("an output's type is the model's fault only when ONNX computes another too", () => {
    const blamesModel = (to) => {
      const given = model([op('y', 'Cast', 'x', { to })], { outputs: [output('y', 'uint8')] });
      const tensor = indexModel(given).tensors.find(({ isOutput }) => isOutput).id;
      const message = 'For INT32 tensors, the output type must also be INT32.';
      const { rule, diagnosis } = explain('parse', message, given, { node: null, tensor });
      expect(rule.id).toBe('output-type');
      return diagnosis.modelIsWrong ?? false;
    };
    expect([blamesModel(2), blamesModel(6)]).toEqual([false, true]);
  });

  test('a fused range gives its ends to search between, and blames neither', () => {
    const facts = new Facts(asItIs(indexModel(model([op('y', 'Relu', 'x')]))), undefined, new Set());
    expect(
      locateInLog(facts, 'Could not find any implementation for node {ForeignNode[tsnode3x_1...tsnode9x]}.'),
    ).toEqual({ node: null, among: [3, 9] });
  });
});
