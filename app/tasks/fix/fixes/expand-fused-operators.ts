import type { NodeSite } from '../../../model/edit/node-site.ts';
import { range, sequence } from '../../../model/edit/sizes.ts';
import { op, type Value } from '../../../model/edit/value.ts';
import { floatAttribute, floatsAttribute } from '../../../model/onnx/attributes.ts';
import { inMicrosoftDomain } from '../../../model/onnx/operator-key.ts';
import { loweringFix, type Lowering } from '../definition/fix.ts';
import { fusedActivation, gelu, swish } from '../lowerings/activations.ts';
import { BLOCKS_AS_FLOATS } from '../lowerings/block-quantised.ts';
import { layerNormalisation, rmsNormalisation } from '../lowerings/normalisation.ts';
import { rotaryEmbedding } from '../lowerings/rotary.ts';

/** ONNX Runtime's default for its fused normalisations. */
const FUSED_EPSILON = 1e-12;

function biased(site: NodeSite, x: Value, position: number): Value {
  return x.add(site.inputs[position] ?? 0);
}

function lastAxis(site: NodeSite, scale: number) {
  return { axis: -1, epsilon: site.float('epsilon', FUSED_EPSILON), scale: site.input(scale) };
}

function matrixOperand(site: NodeSite, position: number, letter: string): Value {
  const operand = site.input(position);
  const [transposed, batchTransposed] = [`trans${letter}`, `transBatch${letter}`].map((name) =>
    site.int(name, 0),
  );
  if ((!transposed && !batchTransposed) || operand.rank < 2) return operand;
  const last = operand.rank - 1;
  const [rows, batch] = batchTransposed ? [0, sequence(last - 1, 1)] : [last - 1, sequence(last - 1)];
  return operand.transpose([...batch, ...(transposed ? [last, rows] : [rows, last])]);
}

const fusedMatMul: Lowering = (site) =>
  matrixOperand(site, 0, 'A')
    .matmul(matrixOperand(site, 1, 'B'))
    .mul(site.float('alpha', 1));

const MICROSOFT = inMicrosoftDomain<Lowering>({
  Gelu: (site) => gelu(site.input(0), 'none'),
  BiasGelu: (site) => gelu(biased(site, site.input(0), 1), 'none'),
  FastGelu: (site) => gelu(biased(site, site.input(0), 1), 'tanh'),
  QuickGelu: (site) => swish(site.input(0), site.float('alpha', 1.702)),
  GemmFastGelu: (site) => gelu(biased(site, site.input(0).matmul(site.input(1)), 2), 'tanh'),
  RotaryEmbedding: rotaryEmbedding,
  FusedMatMul: fusedMatMul,
  TransposeMatMul: fusedMatMul,
  FusedGemm(site) {
    const product = op('Gemm', site.inputs, site.attributes('alpha', 'beta', 'transA', 'transB'));
    const parameters = ['activation_alpha', 'activation_beta'].map((name) => floatAttribute(site.node, name));
    return fusedActivation(product, site.string('activation', ''), parameters);
  },
  FusedConv(site) {
    const attributes = site.attributes('auto_pad', 'dilations', 'group', 'kernel_shape', 'pads', 'strides');
    const sum = biased(site, op('Conv', site.inputs.slice(0, 3), attributes), 3);
    return fusedActivation(
      sum,
      site.string('activation', ''),
      floatsAttribute(site.node, 'activation_params') ?? [],
    );
  },
  SkipLayerNormalization(site) {
    const sum = biased(site, site.input(0).add(site.input(1)), 4);
    const { y, mean, inverseDeviation } = layerNormalisation(sum, site.opset, {
      ...lastAxis(site, 2),
      bias: site.inputs[3],
    });
    return [y, mean, inverseDeviation, sum];
  },
  SkipSimplifiedLayerNormalization(site) {
    const sum = biased(site, site.input(0).add(site.input(1)), 3);
    const { y, inverseDeviation } = rmsNormalisation(sum, lastAxis(site, 2));
    return [y, undefined, inverseDeviation, sum];
  },
  EmbedLayerNormalization(site) {
    const ids = site.input(0);
    const [, segments, , , segmentTable, , bias, mask, positions] = site.inputs;
    const sum = site
      .input(2)
      .gather(0, ids)
      .add(site.input(3).gather(0, positions ?? range(ids.size(1))))
      .add(segments && segmentTable ? segmentTable.gather(0, segments) : 0);
    const lengths = mask ? mask.reduce('Sum', [1]) : ids.gather(1, 0).mul(0);
    return [layerNormalisation(sum, site.opset, { ...lastAxis(site, 5), bias }).y, lengths, sum];
  },
});

export const expandFusedOperators = loweringFix(
  {
    id: 'expand-fused-operators',
    title: "Expand ONNX Runtime's fused operators",
    description: 'Writes them out in standard operators. TensorRT fuses those again in its own way.',
    label: 'exact',
  },
  {
    ...MICROSOFT,
    ...BLOCKS_AS_FLOATS,
    // ONNX Runtime puts this one in ONNX's own domain.
    SimplifiedLayerNormalization(site) {
      const options = {
        axis: site.int('axis', -1),
        epsilon: site.float('epsilon', 1e-5),
        scale: site.input(1),
      };
      const { y, inverseDeviation } = rmsNormalisation(site.input(0), options);
      return [y, inverseDeviation];
    },
  },
);
