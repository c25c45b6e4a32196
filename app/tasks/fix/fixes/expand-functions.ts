/** Standard operators that ONNX defines by other operators, written out from their specification. */
import { decline } from '../../../model/edit/decline.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { minus, notBelowZero, over, plus, range, sequence, sizesIn } from '../../../model/edit/sizes.ts';
import { concat, op, vector, type Size, type Value } from '../../../model/edit/value.ts';
import { float } from '../../../model/onnx/make.ts';
import { loweringFix, type Lowerings } from '../definition/fix.ts';
import { gelu, inFullPrecision, swish } from '../lowerings/activations.ts';
import { LOSSES } from '../lowerings/losses.ts';
import { layerNormalisation, rmsNormalisation } from '../lowerings/normalisation.ts';

function normalisationOptions(site: NodeSite) {
  return {
    axis: site.int('axis', -1),
    epsilon: site.float('epsilon', 1e-5),
    scale: site.input(1),
    bias: site.inputs[2],
  };
}

function centerCropPad(site: NodeSite): Value {
  let x = site.input(0);
  const { rank } = x;
  const axes = site.ints('axes', sequence(rank)).map((axis) => (axis + rank) % rank);
  const wanted = sizesIn(site.input(1), axes.length);
  const pads = Array<Size>(2 * rank).fill(0);
  axes.forEach((axis, nth) => {
    const [size, target] = [site.input(0).size(axis), wanted[nth]!];
    const start = over(notBelowZero(minus(size, target)), 2);
    const shortfall = notBelowZero(minus(target, size));
    x = x.slice(axis, start, plus(start, target));
    pads[axis] = over(shortfall, 2);
    pads[rank + axis] = minus(shortfall, pads[axis]);
  });
  return x.pad(pads);
}

function affineGrid(site: NodeSite): Value {
  const theta = site.input(0);
  const rank = theta.fixedSize(1, 'the number of dimensions');
  const column = (position: number) => theta.gather(2, position).unsqueeze(...sequence(rank, 1));
  const terms = sizesIn(site.input(1), rank + 2)
    .slice(2)
    .map((size, axis) => {
      const [steps, count] = [range(size).cast(theta.dtype), vector([size]).cast(theta.dtype)];
      // A side of one has no two corners to align. ONNX Runtime takes the far one, so this counts back from there.
      const fractions = site.int('align_corners', 0)
        ? steps.add(1).sub(count).div(count.sub(1).atLeast(1)).add(1)
        : steps.add(0.5).div(count);
      // Theta's columns start with x, which is the last axis.
      return fractions
        .mul(2)
        .sub(1)
        .along(1 + axis, rank + 2)
        .mul(column(rank - 1 - axis));
    });
  return terms.reduce((sum, term) => sum.add(term), column(rank));
}

function causalConvWithState(site: NodeSite): Value[] {
  const [x, weights] = [site.input(0), site.input(1)];
  const dilation = site.int('dilation', 1);
  const history = (weights.fixedSize(2, "the kernel's size") - 1) * dilation;
  const past = site.inputs[3];
  const padded = past && history ? concat(2, [past, x]) : x.pad([0, 0, history, 0, 0, 0]);
  const attributes = { group: weights.fixedSize(0, 'the number of channels'), dilations: [dilation] };
  const sums = op('Conv', [padded, weights, site.inputs[2]], attributes);
  const activation = site.string('activation', 'none');
  if (!/^(none|silu|swish)$/.test(activation)) decline(`it does not know the activation ${activation}`);
  return [activation === 'none' ? sums : swish(sums), padded.slice(2, x.size(2))];
}

const LOWERINGS: Lowerings = {
  ...LOSSES,
  AffineGrid: affineGrid,
  CausalConvWithState: causalConvWithState,
  CenterCropPad: centerCropPad,
  Celu(site) {
    const alpha = site.float('alpha', 1);
    return inFullPrecision(site.input(0), (x) =>
      x
        .div(alpha)
        .map('Elu', { alpha: float(1) })
        .mul(alpha),
    );
  },
  Gelu: (site) => gelu(site.input(0), site.string('approximate', 'none')),
  Mish: (site) => site.input(0).mul(site.input(0).map('Softplus').map('Tanh')),
  Swish: (site) => swish(site.input(0), site.float('alpha', 1)),
  SwiGLU: (site) => swish(site.input(0), site.float('alpha', 1)).mul(site.input(1)),
  RMSNormalization: (site) => rmsNormalisation(site.input(0), normalisationOptions(site)).y,
  LayerNormalization(site) {
    // With one output TensorRT has refused something else, which the operator itself would bring back.
    const opset = site.outputs.length > 1 ? site.opset : 0;
    const { y, mean, inverseDeviation } = layerNormalisation(
      site.input(0),
      opset,
      normalisationOptions(site),
    );
    return [y, mean, inverseDeviation];
  },
};

export const expandFunctions = loweringFix(
  {
    id: 'expand-functions',
    title: 'Expand into simpler operators',
    description: 'ONNX defines this operator in terms of others, and TensorRT has those.',
    label: 'exact',
  },
  LOWERINGS,
);
