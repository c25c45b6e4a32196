/** Operators that do alike things share a colour. */
import { isStandardDomain } from '../../../app/model/onnx/attributes.ts';
import type { NodeView } from '../../../app/session/api/view.ts';

export const FAMILY_LABELS = {
  layer: 'Convolution, matrix product',
  activation: 'Activation',
  normalization: 'Normalisation',
  pooling: 'Pooling, reduction, resizing',
  math: 'Arithmetic, logic',
  movement: 'Data movement',
  quantization: 'Quantisation, casts',
  control: 'Control flow, functions',
  custom: 'Other domains',
  shape: 'Shape arithmetic',
} as const;

export type Family = keyof typeof FAMILY_LABELS;

const MEMBERS: Partial<Record<Family, string>> = {
  layer: `Conv ConvTranspose ConvInteger DeformConv QLinearConv Gemm MatMul MatMulInteger QLinearMatMul Einsum
    LSTM GRU RNN Attention DFT STFT`,
  activation: `Relu LeakyRelu PRelu ThresholdedRelu Elu Selu Celu Gelu Mish Swish HardSwish Sigmoid HardSigmoid
    Tanh Erf Softmax LogSoftmax Hardmax Softplus Softsign Shrink Clip`,
  normalization: `BatchNormalization InstanceNormalization LayerNormalization GroupNormalization
    RMSNormalization LpNormalization MeanVarianceNormalization LRN Dropout`,
  pooling: `MaxPool AveragePool LpPool GlobalMaxPool GlobalAveragePool GlobalLpPool MaxUnpool MaxRoiPool RoiAlign
    Resize Upsample GridSample ArgMax ArgMin TopK NonMaxSuppression CumSum`,
  movement: `Reshape Flatten Squeeze Unsqueeze Transpose Concat Split Slice Gather GatherElements GatherND Scatter
    ScatterElements ScatterND TensorScatter Expand Tile Pad Identity Compress NonZero Unique OneHot Trilu Range
    DepthToSpace SpaceToDepth Col2Im ReverseSequence CenterCropPad Constant ConstantOfShape EyeLike Shape Size`,
  quantization: 'QuantizeLinear DequantizeLinear DynamicQuantizeLinear Cast CastLike',
};

const FAMILY_OF_OP = new Map(
  Object.entries(MEMBERS).flatMap(([family, ops]) => ops.split(/\s+/).map((op) => [op, family as Family])),
);

export function isStandard({ domain }: NodeView): boolean {
  return isStandardDomain(domain ?? '');
}

export function familyOf(node: NodeView): Family {
  if (node.bodies || node.callee !== undefined) return 'control';
  if (!isStandard(node)) return 'custom';
  return FAMILY_OF_OP.get(node.op) ?? (node.op.startsWith('Reduce') ? 'pooling' : 'math');
}
