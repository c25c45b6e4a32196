/**
 * Operators that exporters commonly leave in a model, described from their projects' documentation and export
 * functions. One whose output shape depends on an input's values or on a choice of layout is left out: a wrong
 * shape would bring false errors on the nodes after it.
 */
import type { Declaration, OutputDeclaration } from './declaration.ts';

/** Of the same type as input 0. */
const like = (...shape: string[]): OutputDeclaration => ({ dtype: 'in0', shape });
const SAME = like('in0');
const SIZE_HOLDER: OutputDeclaration = { dtype: 'int32', shape: [] };

/** The boxes that survive suppression: a count that only the data decides, at most all of them. */
const KEPT_INDICES: OutputDeclaration[] = [
  { dtype: 'int64', shape: ['size(1, ceil_div(in0[0], 2), in0[0])'] },
  SIZE_HOLDER,
];

/** Input 0 is the feature map and input 1 the regions. */
const pooled = (height: string, width: string) => [like('in1[0]', 'in0[1]', height, width)];

/** The offsets have the output's height and width, which saves working them out from stride and padding. */
const deformed = (weight: number, offset: number) => [like('in0[0]', `in${weight}[0]`, `in${offset}[2:]`)];

function family(project: string, domain: string | undefined, ops: Record<string, Omit<Declaration, 'op'>>) {
  return Object.entries(ops).map(([op, rest]): Declaration => {
    return { op, ...(domain && { domain }), ...rest, description: `${project}: ${rest.description}` };
  });
}

const TORCHVISION = family('torchvision', 'torchvision', {
  nms: { description: 'the indices of the boxes that non-maximum suppression keeps', outputs: KEPT_INDICES },
  deform_conv2d: { description: 'deformable convolution', outputs: deformed(1, 2) },
});

// What roi_pool and deform_conv2d become when they are exported as ONNX's own operators.
const TORCHVISION_AS_ONNX = family('ONNX', 'ai.onnx', {
  MaxRoiPool: {
    description: 'maximum pooling of regions',
    outputs: pooled('attr.pooled_shape[0]', 'attr.pooled_shape[1]'),
  },
  DeformConv: { description: 'deformable convolution', outputs: deformed(1, 2) },
});

// These two projects have moved operators between the domains "", "mmcv" and "mmdeploy", so none is given.
const MMCV = family('mmcv', undefined, {
  MMCVRoiAlign: {
    description: 'bilinear pooling of regions',
    outputs: pooled('attr.output_height', 'attr.output_width'),
  },
  MMCVRoIAlignRotated: {
    description: 'bilinear pooling of rotated regions',
    outputs: pooled('attr.output_height', 'attr.output_width'),
  },
  MMCVRoIPool: {
    description: 'maximum pooling of regions',
    outputs: pooled('attr.pooled_height', 'attr.pooled_width'),
  },
  MMCVDeformRoIPool: {
    description: 'deformable pooling of regions',
    outputs: pooled('attr.pooled_height', 'attr.pooled_width'),
  },
  MMCVDeformConv2d: { description: 'deformable convolution', outputs: deformed(2, 1) },
  MMCVModulatedDeformConv2d: { description: 'modulated deformable convolution', outputs: deformed(3, 1) },
  MMCVCornerPool: { description: 'corner pooling', outputs: [SAME] },
  MMCVCARAFE: {
    description: 'content-aware upsampling',
    outputs: [like('in0[:2]', 'in0[2] * attr.scale_factor', 'in0[3] * attr.scale_factor')],
  },
  MMCVInstanceNormalization: { description: 'instance normalisation', outputs: [SAME] },
  cummax: {
    description: 'running maximum, with its indices',
    outputs: [SAME, { dtype: 'int64', shape: ['in0'] }],
  },
  cummin: {
    description: 'running minimum, with its indices',
    outputs: [SAME, { dtype: 'int64', shape: ['in0'] }],
  },
  grid_sampler: { description: 'sampling at the points of a grid', outputs: [like('in0[:2]', 'in1[1:-1]')] },
});

const KEPT: OutputDeclaration = { dtype: 'int32', shape: ['in0[0]', 'attr.keep_topk'] };

const MMDEPLOY = family('mmdeploy', undefined, {
  TRTBatchedNMS: {
    description: 'non-maximum suppression with a fixed number of results: boxes, labels and indices',
    outputs: [like('in0[0]', 'attr.keep_topk', '5'), KEPT, KEPT],
  },
  TRTBatchedRotatedNMS: {
    description: 'non-maximum suppression of rotated boxes: boxes and labels',
    outputs: [like('in0[0]', 'attr.keep_topk', '6'), KEPT],
  },
  MMCVMultiLevelRoiAlign: {
    description: 'bilinear pooling of regions from a feature pyramid',
    outputs: [{ dtype: 'in1', shape: ['in0[0]', 'in1[1]', 'attr.output_height', 'attr.output_width'] }],
  },
  MMCVMultiLevelRotatedRoiAlign: {
    description: 'bilinear pooling of rotated regions from a feature pyramid',
    outputs: [{ dtype: 'in1', shape: ['in0[0]', 'in1[1]', 'attr.output_height', 'attr.output_width'] }],
  },
  MMCVMultiScaleDeformableAttention: {
    description: 'multi-scale deformable attention',
    outputs: [like('in0[0]', 'in3[1]', 'in0[2] * in0[3]')],
  },
  TRTInstanceNormalization: { description: 'instance normalisation', outputs: [SAME] },
  GridPriorsTRT: {
    description: 'the anchors of a feature map',
    outputs: [like('in0[0] * in1[0] * in2[0]', '4')],
  },
  ScaledDotProductAttentionTRT: {
    description: 'attention, with its weights',
    outputs: [like('in0[:2]', 'in2[2]'), like('in0[:2]', 'in1[1]')],
  },
});

const STATISTIC: OutputDeclaration = { dtype: 'float32', shape: ['in0[:-1]', '1'] };
const NORMALISED_SUM = [SAME, STATISTIC, STATISTIC, SAME];
const EMBEDDED: OutputDeclaration = { dtype: 'in2', shape: ['in0[:2]', 'in2[1]'] };

const ONNX_RUNTIME = family('ONNX Runtime', 'com.microsoft', {
  Gelu: { description: 'GELU', outputs: [SAME] },
  FastGelu: { description: 'GELU by its tanh approximation', outputs: [SAME] },
  BiasGelu: { description: 'a bias, then GELU', outputs: [SAME] },
  QuickGelu: { description: 'GELU by its sigmoid approximation', outputs: [SAME] },
  BiasAdd: { description: 'a bias and a residual', outputs: [SAME] },
  BiasSoftmax: { description: 'a bias, then softmax', outputs: [SAME] },
  BiasSplitGelu: {
    description: 'a bias, then gated GELU',
    outputs: [like('in0[:-1]', 'floor_div(in0[-1], 2)')],
  },
  GroupNorm: { description: 'group normalisation', outputs: [SAME] },
  SkipGroupNorm: { description: 'a residual, then group normalisation', outputs: [SAME, SAME] },
  SkipLayerNormalization: { description: 'a residual, then layer normalisation', outputs: NORMALISED_SUM },
  SkipSimplifiedLayerNormalization: {
    description: 'a residual, then RMS normalisation',
    outputs: NORMALISED_SUM,
  },
  EmbedLayerNormalization: {
    description: "BERT's embeddings, summed and normalised",
    outputs: [EMBEDDED, { dtype: 'int32', shape: ['in0[0]'] }, EMBEDDED],
  },
  Attention: {
    description: 'self-attention with packed weights',
    // Without qkv_hidden_sizes, the three parts of the weights are equal.
    defaults: { qkv_hidden_sizes: [0, 0, 0] },
    outputs: [
      like('in0[:2]', 'attr.qkv_hidden_sizes[2] + (attr.qkv_hidden_sizes[2] == 0) * floor_div(in1[1], 3)'),
    ],
  },
  RotaryEmbedding: { description: 'rotary position embedding', outputs: [SAME] },
  MatMulNBits: {
    description: 'a product with block-quantised weights',
    outputs: [like('in0[:-1]', 'attr.N')],
  },
  MatMulBnb4: {
    description: 'a product with 4-bit weights',
    defaults: { transB: 1 },
    outputs: [like('in0[:-1]', 'attr.transB * attr.N + (1 - attr.transB) * attr.K')],
  },
  Inverse: { description: 'matrix inverse', outputs: [SAME] },
});

export const SHIPPED_DECLARATIONS: readonly Declaration[] = [
  ...TORCHVISION,
  ...TORCHVISION_AS_ONNX,
  ...MMCV,
  ...MMDEPLOY,
  ...ONNX_RUNTIME,
];
