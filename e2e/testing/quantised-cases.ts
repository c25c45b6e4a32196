/** Seeded graphs for the fixes that keep a model in INT8, as ONNX Runtime's static quantiser writes them. */
import { sketch } from './sketch.ts';

/** `zeroPoint` is as for UINT8. */
export function grid(s, scale, zeroPoint, dtype = 'uint8') {
  return [s.constant(scale), s.constant(zeroPoint - (dtype === 'int8' ? 128 : 0), dtype)];
}

function weights(s, dims, channels) {
  const shape = channels ? [channels] : [];
  return [
    s.weights(dims, 'int8', -127, 128),
    s.weights(shape, 'float32', 0.002, 0.004),
    s.weights(shape, 'int8', 0, 1),
  ];
}

/** A convolution, a pool and a product. The three zero points are those of the input, the features and the result. */
export function qLinearNetwork(s, [first, second, third], { dtype = 'uint8', perChannel = true } = {}) {
  const [input, features, result] = [
    grid(s, 0.031, first, dtype),
    grid(s, 0.023, second, dtype),
    grid(s, 0.041, third, dtype),
  ];
  const levels = s.node('QuantizeLinear', [s.input(['batch', 3, 6, 6]), ...input]);
  const kernel = weights(s, [4, 3, 3, 3], perChannel && 4);
  const convolved = s.node('QLinearConv', [
    levels,
    ...input,
    ...kernel,
    ...features,
    s.weights([4], 'int32', -9000, 9000),
  ]);
  const flat = s.node('Flatten', [s.node('MaxPool', [convolved], { kernel_shape: [2, 2], strides: [2, 2] })]);
  const product = s.node('QLinearMatMul', [
    flat,
    ...features,
    ...weights(s, [16, 8], perChannel && 8),
    ...result,
  ]);
  return s.node('DequantizeLinear', [product, ...result]);
}

export function qdqNetwork(s, [first, second], { dtype = 'uint8', weightZeroPoint = 128 } = {}) {
  const pair = (x, parameters) =>
    s.node('DequantizeLinear', [s.node('QuantizeLinear', [x, ...parameters]), ...parameters]);
  const kernel = s.node('DequantizeLinear', [
    s.weights([4, 3, 3, 3], 'uint8', 0, 256),
    ...grid(s, 0.003, weightZeroPoint),
  ]);
  const bias = s.node('DequantizeLinear', [s.weights([4], 'int32', -9000, 9000), s.constant(0.000093)]);
  const features = grid(s, 0.023, second, dtype);
  const convolved = s.node('Conv', [
    pair(s.input(['batch', 3, 6, 6]), grid(s, 0.031, first, dtype)),
    kernel,
    bias,
  ]);
  return pair(s.node('MaxPool', [pair(convolved, features)], { kernel_shape: [2, 2] }), features);
}

const options = (d) => ({ dtype: d.pick('uint8', 'int8'), perChannel: d.pick(true, false) });
const zeroPoints = (d) => [d.between(90, 160), d.pick(0, d.between(20, 100)), d.between(90, 160)];

export const QUANTISED_CASES = {
  'qlinear-to-qdq': {
    make: (d) => sketch((s) => qLinearNetwork(s, [128, 128, 128], options(d)), d.pick(12, 13)),
  },
  'move-zero-points': {
    make: (d) =>
      sketch(
        (s) =>
          d.pick(qLinearNetwork, qdqNetwork)(s, zeroPoints(d), {
            ...options(d),
            weightZeroPoint: d.between(100, 150),
          }),
        d.pick(12, 13, 19),
      ),
  },
  'float-biases': {
    make: (d) =>
      sketch((s) => {
        const inputs = [
          s.weights([5], 'int32', -9000, 9000),
          s.weights(d.pick([], [5]), 'float32', 0.001, 0.002),
        ];
        return s.node('Add', [s.input(['batch', 5]), s.node('DequantizeLinear', inputs, { axis: 0 })]);
      }, 13),
  },
};
