/** What the QLinear operators compute, in the real numbers that their levels stand for. */
import { decline } from '../../../model/edit/decline.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { sequence } from '../../../model/edit/sizes.ts';
import { concat, op, type Value } from '../../../model/edit/value.ts';
import { float } from '../../../model/onnx/make.ts';
import { inMicrosoftDomain } from '../../../model/onnx/operator-key.ts';

export const CONVOLUTION = ['auto_pad', 'dilations', 'group', 'kernel_shape', 'pads', 'strides'];
const POOLING = ['auto_pad', 'ceil_mode', 'count_include_pad', 'kernel_shape', 'pads', 'strides'];

/** How a node's levels become real numbers, and back. A scale and a zero point follow each quantised input. */
export interface RealNumbers {
  real(position: number): Value;
  /** The output's scale is at `position`. */
  requantised(real: Value, position: number): Value;
}

export interface RealWeights extends RealNumbers {
  /** Where there are several scales, they lie along `axis`. */
  weights(position: number, axis: number): Value;
}

type QLinearLowering<Numbers = RealNumbers> = (node: Numbers, site: NodeSite) => Value;

export function channelsFirst(site: NodeSite, x: Value, compute: (x: Value) => Value): Value {
  if (!site.int('channels_last', 0)) return compute(x);
  const spatial = sequence(x.rank - 2, 1);
  const result = compute(x.transpose([0, x.rank - 1, ...spatial]));
  return result.transpose([0, ...spatial.map((axis) => axis + 1), 1]);
}

/**
 * With `count_include_pad`, this kernel also counts what `ceil_mode` lets a window overhang, and AveragePool does not.
 * So the overhang becomes padding. A window may not start in it.
 */
function poolingOf(site: NodeSite) {
  const autoPad = site.string('auto_pad', 'NOTSET');
  if (!site.int('ceil_mode', 0) || !site.int('count_include_pad', 0) || autoPad.startsWith('SAME'))
    return site.attributes(...POOLING);
  const [kernel, strides] = [site.ints('kernel_shape'), site.ints('strides', [])];
  const given = autoPad === 'VALID' ? [] : site.ints('pads', []);
  const before = kernel.map((_, at) => given[at] ?? 0);
  const after = kernel.map(
    (taps, at) => Math.min((given[kernel.length + at] ?? 0) + (strides[at] ?? 1), taps) - 1,
  );
  return { ...site.attributes('count_include_pad', 'kernel_shape', 'strides'), pads: [...before, ...after] };
}

const unary =
  (compute: (x: Value, site: NodeSite) => Value): QLinearLowering =>
  (node, site) =>
    node.requantised(compute(node.real(0), site), 3);

export const WITHOUT_WEIGHTS = inMicrosoftDomain<QLinearLowering>({
  QLinearAdd: (node) => node.requantised(node.real(0).add(node.real(3)), 6),
  QLinearMul: (node) => node.requantised(node.real(0).mul(node.real(3)), 6),
  QLinearSigmoid: unary((x) => x.map('Sigmoid')),
  QLinearLeakyRelu: unary((x, site) => x.map('LeakyRelu', site.attributes('alpha'))),
  QLinearGlobalAveragePool: unary((x, site) =>
    channelsFirst(site, x, (image) => op('GlobalAveragePool', [image])),
  ),
  QLinearAveragePool: unary((x, site) =>
    channelsFirst(site, x, (image) => op('AveragePool', [image], poolingOf(site))),
  ),
  QLinearSoftmax: unary((x, site) =>
    [-1, x.rank - 1].includes(site.int('axis', -1))
      ? x.map('Softmax', { axis: -1 })
      : decline('it handles the last axis only'),
  ),
  QLinearWhere: (node, site) => node.requantised(site.input(0).where(node.real(1), node.real(4)), 7),
  QLinearConcat(node, site) {
    const parts = sequence((site.inputs.length - 2) / 3).map((part) => node.real(2 + 3 * part));
    return node.requantised(concat(site.int('axis'), parts), 0);
  },
});

/** A bias is counted in steps of the product of both scales. */
function realBias(site: NodeSite, position: number): Value | undefined {
  return site.inputs[position]?.cast('float32').mul(site.input(1).reshape([]).mul(site.input(4)));
}

const qLinearConv: QLinearLowering<RealWeights> = (node, site) => {
  const convolve = (x: Value) =>
    op('Conv', [x, node.weights(3, 0), realBias(site, 8)], site.attributes(...CONVOLUTION));
  return node.requantised(channelsFirst(site, node.real(0), convolve), 6);
};

export const QLINEAR: Readonly<Record<string, QLinearLowering<RealWeights>>> = {
  ...WITHOUT_WEIGHTS,
  QLinearConv: qLinearConv,
  QLinearMatMul: (node, site) =>
    node.requantised(node.real(0).matmul(node.weights(3, site.input(3).rank - 1)), 6),
  ...inMicrosoftDomain<QLinearLowering<RealWeights>>({
    QLinearConv: qLinearConv,
    QGemm(node, site) {
      const inputs = [node.real(0), node.weights(3, site.int('transB', 0) ? 0 : 1), realBias(site, 6)];
      const alpha = float(site.float('alpha', 1));
      const product = op('Gemm', inputs, { ...site.attributes('transA', 'transB'), alpha, beta: alpha });
      return site.inputs[7] ? node.requantised(product, 7) : product;
    },
  }),
};
