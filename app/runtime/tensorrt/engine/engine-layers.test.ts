import { expect, it } from 'vitest';
import { makeModel, makeNode } from '../../../model/onnx/make.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import { classifier } from '../../../session/samples/models.ts';
import { describeUnusedPrecision } from '../../../tasks/run/run-text.ts';
import { readLayers } from './engine-layers.ts';
import detailed from './fixtures/classifier-fp16.json';
import namesOnly from './fixtures/classifier-names-only.json';

const index = indexModel(classifier());
const read = ({ inspector, layerTimes }) => readLayers(JSON.stringify(inspector), layerTimes, index);
const opsOf = (layer) => layer.nodes.map((id) => index.nodes[id].node.op).join('+');

it("ties a real engine's layers to the nodes that were fused into them", () => {
  const layers = read(detailed);
  const computing = layers.filter((layer) => opsOf(layer) && !layer.overhead);
  expect(computing.map(opsOf)).toEqual([
    'Conv+Relu',
    'MaxPool',
    'Conv+Relu',
    'Conv+Add+Relu',
    'Conv+Relu',
    'Conv',
    'Conv+Add+Relu',
    'GlobalAveragePool',
    'Gemm',
    'Softmax',
  ]);
  expect(new Set(computing.map((layer) => layer.precision))).toEqual(new Set(['FP16']));
  const firstConv = detailed.layerTimes.map((run) => run[1].milliseconds).sort();
  expect(layers[1]).toMatchObject({ type: 'CaskConvolution', milliseconds: firstConv[1] });
});

it('claims no precision for an engine without layer details', () => {
  const layers = read(namesOnly);
  expect(layers.map((layer) => layer.precision)).toEqual(Array(13).fill(null));
  expect(opsOf(layers[4])).toBe('Conv+Add+Relu');
});

it('says when no layer has the precision that was asked for, but only where that is known', () => {
  const tensorrt = { product: 'tensorrt', version: '10.6.0.26' };
  const noteFor = (settings, layers) => describeUnusedPrecision({ tensorrt, settings }, layers);
  const wide = [{ precision: 'TF32' }, { precision: null }];
  expect(noteFor({ bf16: true }, read(detailed))).toContain('No layer runs in BF16');
  expect(noteFor({ fp16: true }, wide)).toContain('strongly typed');
  expect(noteFor({ fp16: true, stronglyTyped: true }, wide)).toBeNull();
  expect(noteFor({ fp16: true }, read(detailed))).toBeNull();
  expect(noteFor({ fp16: true }, read(namesOnly))).toBeNull();
  expect(noteFor({}, wide)).toBeNull();
});

it('links the layers that only convert to the nodes that they serve', () => {
  const overheads = (fixture) =>
    read(fixture).flatMap((layer) => (layer.overhead ? [[layer.overhead, opsOf(layer)]] : []));
  expect(overheads(detailed)).toEqual([['reformat', 'Conv']]);
  expect(overheads(namesOnly)[0]).toEqual(['reformat', 'Conv+Relu']);

  const chain = ['QuantizeLinear', 'DequantizeLinear', 'MatMul'].map((op, at) =>
    makeNode(op, [`t${at}`], [`t${at + 1}`], {}, { name: op }),
  );
  const holding = (...names) => names.map((name) => `[ONNX Layer: ${name}]`).join('\x1f');
  const Layers = [
    { Name: 'QuantizeLinear', LayerType: 'Reformat', Origin: 'QDQ', Metadata: '' },
    { Name: '__myl_MulCas', LayerType: 'kgen', Metadata: holding('DequantizeLinear') },
    { Name: 'fused', LayerType: 'gemm', Metadata: holding('DequantizeLinear', 'MatMul') },
  ];
  expect(readLayers(JSON.stringify({ Layers }), [], indexModel(makeModel({ nodes: chain })))).toMatchObject([
    { overhead: 'unfused-qdq', nodes: [0] },
    { overhead: 'unfused-qdq', nodes: [1] },
    { overhead: null, nodes: [1, 2] },
  ]);
});

const nodes = ['a[0]', 'twice', 'twice', ''].map((name, at) =>
  makeNode('Relu', ['x'], [`y${at}`], {}, { name }),
);
const small = indexModel(makeModel({ nodes }));

it('reads brackets, unnamed nodes and the fields of TensorRT 11, and blames neither of two namesakes', () => {
  const Metadata = '[ONNX Layer: a[0]]\x1f[ONNX Layer: twice]\x1e[ONNX Layer: node_of_y3]';
  const layer = { Name: 'k', Metadata, Inputs: [{ Datatype: 'Int64' }, { Datatype: 'BFloat16' }] };
  expect(readLayers(JSON.stringify({ Layers: [layer] }), [], small)).toMatchObject([
    { nodes: [0, 3], precision: 'BF16', milliseconds: null },
  ]);
});

it('keeps to the profile that ran, and adds up the turns of a loop', () => {
  const name = 'PWN(node_of_y3) [profile 1]';
  const run = [1, 2].map((milliseconds) => ({ name, milliseconds }));
  expect(readLayers(JSON.stringify({ Layers: ['PWN(node_of_y3)', name] }), [run], small)).toMatchObject([
    { nodes: [3], milliseconds: 3 },
  ]);
});
