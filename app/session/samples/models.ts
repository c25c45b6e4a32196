/** Small models with seeded weights. Their structure is realistic; their results mean nothing. */
import { elementCount } from '../../model/onnx/data-type.ts';
import { makeModel, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import type { Model, Tensor, ValueInfo } from '../../model/onnx/model.ts';
import { Network } from './network.ts';

function finish(
  name: string,
  { nodes, initializers }: Network,
  inputs: ValueInfo[],
  outputs: ValueInfo[],
): Model {
  return makeModel({ name, nodes, initializers, inputs, outputs }, { producerName: 'trtscope sample' });
}

function residualBlock(net: Network, scope: string, input: string, from: number, to: number): string {
  const stride = from === to ? 1 : 2;
  const hidden = net.add(scope, 'Relu', [net.conv(`${scope}/conv1`, input, from, to, 3, stride)]);
  const branch = net.conv(`${scope}/conv2`, hidden, to, to, 3);
  const shortcut = stride === 1 ? input : net.conv(`${scope}/downsample`, input, from, to, 1, stride);
  return net.add(scope, 'Relu', [net.add(scope, 'Add', [branch, shortcut])]);
}

export function classifier(): Model {
  const net = new Network();
  let x = net.add('stem', 'Relu', [net.conv('stem/conv', 'image', 3, 16, 7, 2)]);
  x = net.add('stem', 'MaxPool', [x], { kernel_shape: [3, 3], pads: [1, 1, 1, 1], strides: [2, 2] });
  x = residualBlock(net, 'layer1', x, 16, 16);
  x = residualBlock(net, 'layer2', x, 16, 32);
  x = net.add('head', 'Flatten', [net.add('head', 'GlobalAveragePool', [x])]);
  net.add('head', 'Softmax', [net.linear('head/fc', x, 32, 10)], { axis: 1 }, 'scores');
  const image = tensorInfo('image', 'float32', ['batch', 3, 'height', 'width']);
  return finish('classifier', net, [image], [tensorInfo('scores', 'float32', ['batch', 10])]);
}

export function detector(): Model {
  const net = new Network();
  const stem = net.add('backbone', 'Relu', [net.conv('backbone/stem', 'image', 3, 16, 3, 2)]);
  const features = residualBlock(net, 'backbone/layer1', stem, 16, 32);

  const threshold = net.constant('filter.threshold', 'float32', [], 0.5);
  const indices = net.add('filter', 'NonZero', [net.add('filter', 'Greater', ['objectness', threshold])]);
  const rois = net.add('filter', 'GatherND', [
    'proposals',
    net.add('filter', 'Transpose', [indices], { perm: [1, 0] }),
  ]);

  const pooled = net.add('head', 'MaxRoiPool', [features, rois], {
    pooled_shape: [4, 4],
    spatial_scale: 0.25,
  });
  const hidden = net.add('head', 'Relu', [
    net.linear('head/fc', net.add('head', 'Flatten', [pooled]), 512, 32),
  ]);
  net.add('head', 'Softmax', [net.linear('head/classes', hidden, 32, 5)], { axis: 1 }, 'scores');
  net.add('head', 'acme::DecodeBoxes', [rois, net.linear('head/deltas', hidden, 32, 4)], {}, 'boxes');
  const inputs = [
    tensorInfo('image', 'float32', [1, 3, 128, 128]),
    tensorInfo('proposals', 'float32', [100, 5]),
    tensorInfo('objectness', 'float32', [100]),
  ];
  const outputs = [tensorInfo('scores', 'float32', ['kept', 5]), tensorInfo('boxes', 'float32', ['kept', 4])];
  return finish('detector', net, inputs, outputs);
}

/** A linear layer as ONNX Runtime's dynamic quantisation rewrites it. */
function quantisedLinear(net: Network, scope: string, input: string, from: number, to: number): string {
  const prefix = scope.replaceAll('/', '.');
  const [quantised, scale, zeroPoint] = net.addMany(scope, 'DynamicQuantizeLinear', [input], 3);
  const weight = net.weights(`${prefix}.weight_quantized`, [from, to], 127, 'int8');
  const weightZero = net.constant(`${prefix}.weight_zero_point`, 'int8', [], 0);
  const product = net.add(scope, 'MatMulInteger', [quantised!, weight, zeroPoint!, weightZero]);
  const scales = net.add(scope, 'Mul', [
    scale!,
    net.constant(`${prefix}.weight_scale`, 'float32', [], 0.003),
  ]);
  const scaled = net.add(scope, 'Mul', [net.add(scope, 'Cast', [product], { to: 1 }), scales]);
  return net.add(scope, 'Add', [scaled, net.weights(`${prefix}.bias`, [to], 0.1)]);
}

export function quantisedEncoder(): Model {
  const net = new Network();
  let x = net.add('embeddings', 'Gather', [net.weights('embeddings.weight', [256, 32], 2), 'tokens']);
  for (const scope of ['layer.0', 'layer.1']) {
    const wide = net.add(scope, 'Relu', [quantisedLinear(net, `${scope}/up`, x, 32, 64)]);
    const sum = net.add(scope, 'Add', [quantisedLinear(net, `${scope}/down`, wide, 64, 32), x]);
    const norm = [
      net.constant(`${scope}.norm.weight`, 'float32', [32], 1),
      net.weights(`${scope}.norm.bias`, [32], 0.1),
    ];
    x = net.add(scope, 'LayerNormalization', [sum, ...norm], { axis: -1 });
  }
  net.add(
    'pool',
    'ReduceMean',
    [x, net.constant('pool.axes', 'int64', [1], 1)],
    { keepdims: 0 },
    'embedding',
  );
  const tokens = tensorInfo('tokens', 'int64', ['batch', 'sequence']);
  return finish('encoder', net, [tokens], [tensorInfo('embedding', 'float32', ['batch', 32])]);
}

/** Residual blocks with no normalisation between them, as in T5, whose last block has very large results. */
export function sensorModel(): Model {
  const net = new Network();
  const dense = (scope: string, input: string, from: number, to: number, gain: number) =>
    net.add(scope, 'MatMul', [
      input,
      net.weights(`${scope.replaceAll('/', '.')}.weight`, [from, to], (3 * gain) / Math.sqrt(from)),
    ]);
  let x = dense('embed', 'readings', 8, 32, 1);
  for (const scope of ['block.0', 'block.1', 'block.2', 'block.3']) {
    const wide = net.add(scope, 'Relu', [dense(`${scope}/up`, x, 32, 64, 1)]);
    x = net.add(scope, 'Add', [x, dense(`${scope}/down`, wide, 64, 32, scope === 'block.3' ? 36 : 1)]);
  }
  const normal = net.add('norm', 'LayerNormalization', [x, net.constant('norm.weight', 'float32', [32], 1)]);
  const mean = net.add('head', 'ReduceMean', [normal, net.constant('head.axes', 'int64', [1], 1)], {
    keepdims: 0,
  });
  net.linear('head/fc', mean, 32, 4, 'scores');
  const readings = tensorInfo('readings', 'float32', ['batch', 48, 8]);
  return finish('sensors', net, [readings], [tensorInfo('scores', 'float32', ['batch', 4])]);
}

/** Eight recordings of eight sensors. The sixth has a burst, which made-up inputs would never have. */
export function sensorReadings(): Tensor {
  const dims = [8, 48, 8];
  const values = Array.from({ length: elementCount(dims) }, (_, at) => {
    const [sample, step, sensor] = [Math.floor(at / (48 * 8)), Math.floor(at / 8) % 48, at % 8];
    const burst = sample === 5 ? 600 * Math.exp(-((step - 30) ** 2) / 8) : 0;
    return (40 + burst) * Math.sin(step / (2 + sensor) + sample + sensor);
  });
  return makeTensor('readings', 'float32', dims, values);
}
