/** What each operator can do in 16 bits. One that is in no list stays in FP32. */
import type { NodeEntry } from '../../../model/onnx/model-index.ts';
import type { Node } from '../../../model/onnx/model.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';

export type HalfType = 'float16' | 'bfloat16';

/**
 * - `layer`: where the time goes.
 * - `arithmetic`: rounds its result, and is fused into the layers around it.
 * - `mover`: only picks from its inputs, so it loses nothing and takes its type from its neighbours.
 * - `quantiser`: takes the type of the layer that it feeds, since a Cast between them would stop their fusion.
 */
export type Role = 'layer' | 'arithmetic' | 'mover' | 'quantiser';

const words = (text: string) => text.split(/\s+/);
const each = <T>(value: T, names: string) => words(names).map((name) => [name, value] as const);

const ROLES = new Map<string, Role>([
  ...each('layer' as const, 'Conv ConvTranspose DeformConv Gemm MatMul Einsum Attention LSTM GRU RNN'),
  ...each(
    'arithmetic' as const,
    `Add Sub Mul Div Sum Mean Min Max Clip LeakyRelu PRelu Elu Selu Sigmoid HardSigmoid HardSwish Tanh Erf Gelu Mish
    Swish Softmax AveragePool GlobalAveragePool Resize RotaryEmbedding LayerNormalization RMSNormalization
    BatchNormalization InstanceNormalization GroupNormalization`,
  ),
  ...each(
    'mover' as const,
    `Identity Cast CastLike Dropout Reshape Flatten Squeeze Unsqueeze Transpose Concat Split Slice Expand Tile Pad Trilu
    Gather GatherElements GatherND ScatterElements ScatterND DepthToSpace SpaceToDepth Where Relu Neg Abs MaxPool
    GlobalMaxPool ReduceMax ReduceMin ConstantOfShape`,
  ),
  ...each('quantiser' as const, 'QuantizeLinear DequantizeLinear'),
]);

/** The first opset in which ONNX allows BF16, where that is later than 13. */
const BF16_OPSETS = new Map<string, number>([
  ...each(14, 'Trilu BatchNormalization'),
  ...each(16, 'Where LeakyRelu PRelu'),
  ...each(20, 'ConstantOfShape'),
  ...each(
    22,
    `Conv ConvTranspose DeformConv LSTM GRU RNN Elu Selu HardSigmoid HardSwish Mish MaxPool AveragePool GlobalMaxPool
    GlobalAveragePool InstanceNormalization`,
  ),
  ...each(28, 'Einsum'),
]);

export function roleOf(node: Node): Role | undefined {
  return ROLES.get(operatorKey(node));
}

export function opsetNeeded(node: Node, dtype: HalfType): number {
  if (roleOf(node) === 'quantiser') return 19;
  return dtype === 'bfloat16' ? (BF16_OPSETS.get(node.op) ?? 13) : 1;
}

/** Resize's region and scales are settings, and are FP32 whatever the data is. */
export function isData({ node }: NodeEntry, position: number): boolean {
  return position === 0 || (node.op !== 'Resize' && node.op !== 'Dropout');
}
