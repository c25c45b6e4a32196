/** The fused and quantised operators that ONNX Runtime's optimisers write, in the domain `com.microsoft`. */
import { floorDiv, max } from '../expr/algebra.ts';
import { add, mul, type Expr } from '../expr/expr.ts';
import { formatExpr } from '../expr/format.ts';
import { differ } from '../expr/order.ts';
import type { InferredType } from '../types/inferred-type.ts';
import { each, type OperatorCall, type Rules } from '../types/operator-call.ts';
import { headsOf } from './attention.ts';
import { broadcastInputs } from './broadcast.ts';
import { convolution, globalPool, pool } from './convolution.ts';
import { imageRules } from './image.ts';
import { gemm, matMul, matMulShape, transposedIf } from './matrix.ts';
import { statistics } from './normalization.ts';
import { quantizationRules } from './quantization.ts';
import { recurrent } from './recurrent.ts';
import { concatShape } from './slicing.ts';

const KEEP_TYPE_AND_SHAPE = `BiasAdd BiasGelu BiasSoftmax FastGelu Gelu GroupNorm Inverse LongformerAttention MoE QMoE
  QLinearLeakyRelu QLinearSigmoid QLinearSoftmax QuickGelu RotaryEmbedding Trilu`;

function withLastDim(op: OperatorCall, size: () => Expr): InferredType {
  return op.tensor(op.dtype(), () => op.dims(0, 1).with(-1, size()));
}

function fusedMatMul(op: OperatorCall): InferredType {
  const operand = (position: number, letter: string) => {
    let dims = op.dims(position, 1);
    if (op.int(`transBatch${letter}`, 0)) dims = [...dims.slice(1, -1), dims[0]!, dims.at(-1)!];
    return transposedIf(op, `trans${letter}`, dims);
  };
  return op.tensor(op.dtype(), () => matMulShape(op, operand(0, 'A'), operand(1, 'B')));
}

/** The query, key and value projections are one matrix, and the past keys and values one tensor. */
function packedAttention(op: OperatorCall, past: number, dtype = op.dtype()): InferredType[] {
  const width = op.ints('qkv_hidden_sizes')?.[2] ?? floorDiv(op.dim(1, 1), 3);
  const present = op.tensor(dtype, () => {
    if (op.int('past_present_share_buffer', 0)) return op.dims(past);
    const length = op.has(past) ? add(op.dim(past, 3), op.dim(0, 1)) : op.dim(0, 1);
    return [2, op.dim(0, 0), op.int('num_heads'), length, floorDiv(width, op.int('num_heads'))];
  });
  return [{ dtype, shape: [op.dim(0, 0), op.dim(0, 1), width] }, present];
}

function multiHeadAttention(op: OperatorCall): InferredType[] {
  const output = op.tensor(op.dtype(), () => {
    const query = op.dims(0, 3, 5);
    const value = op.has(2) ? op.dims(2, 3, 4) : query;
    const width = value.length === 3 ? value[2]! : mul(op.int('num_heads'), value.at(-1)!);
    return [query[0]!, query[1]!, width];
  });
  const present = (position: number) =>
    op.tensor(op.dtype(), () => {
      // With a past length given, past and present share one buffer.
      if (op.has(8)) return op.dims(position + 5);
      const heads = headsOf(op, position, 'num_heads');
      return op.has(position + 5) ? heads.with(2, add(op.dim(position + 5, 2), heads[2])) : heads;
    });
  return [output, present(1), present(2)];
}

function groupQueryAttention(op: OperatorCall): InferredType[] {
  const [heads, keyHeads] = [op.int('num_heads'), op.int('kv_num_heads')];
  const width = floorDiv(op.dim(0, 2), op.has(1) ? heads : heads + 2 * keyHeads);
  // The cache either grows or is a buffer that the past shares, as the caller chooses at run time.
  const total = op.int('sliding_window_cache', 0) ? 0 : (op.scalar(6) ?? op.dataSize());
  const held = op.has(3) ? op.dim(3, 2) : 0;
  const [length, grown] = [max(total, held), add(held, op.dim(0, 1))];
  if (typeof length === 'number' && differ(length, held) && differ(length, grown)) {
    const wanted = `the cache's length plus the new tokens, ${formatExpr(grown)}`;
    op.conflict(`needs a total length of ${wanted}, but gets ${length}`, [total, grown], 'disputed');
  }
  const present: InferredType = op.has(3)
    ? op.tensor(op.dtype(3), () => {
        const past = op.dims(3, 4, 4).with(2, length);
        // A quantised cache may pack two channels into each element.
        return op.dtype(3) === op.dtype() ? past.with(3, op.unify(width, past[3]!, 'the head sizes')) : past;
      })
    : { dtype: op.dtype(), shape: [op.dim(0, 0), keyHeads, length, width] };
  return [withLastDim(op, () => mul(width, heads)), present, present];
}

function embedLayerNormalization(op: OperatorCall): InferredType[] {
  const [length, rows] = [op.dim(0, 1), op.input(3).shape?.[0]];
  if (!op.has(8) && typeof length === 'number' && typeof rows === 'number' && length > rows)
    op.conflict(`gets ${length} tokens, but its table of positions has ${rows} rows`, [length, rows]);
  const output: InferredType = { dtype: op.dtype(2), shape: [op.dim(0, 0), length, op.dim(2, 1)] };
  return [output, { dtype: 'int32', shape: [op.dim(0, 0)] }, output];
}

/** Channels-last forms are left unknown. */
function channelsFirst(op: OperatorCall, rule: (op: OperatorCall) => InferredType): InferredType {
  return op.int('channels_last', 0) ? { dtype: op.dtype(), shape: null } : rule(op);
}

export const onnxRuntimeRules: Rules = {
  ...each(KEEP_TYPE_AND_SHAPE, (op) => op.like()),
  ...each('SkipLayerNormalization SkipSimplifiedLayerNormalization', (op) => [
    op.like(),
    statistics(op),
    statistics(op),
    op.like(),
  ]),
  SkipGroupNorm: (op) => [op.like(), op.like()],
  BiasDropout: (op) => [op.like(), op.like(0, 'bool')],
  BiasSplitGelu: (op) => withLastDim(op, () => floorDiv(op.dim(0, -1), 2)),
  EmbedLayerNormalization: embedLayerNormalization,
  GridSample: imageRules.GridSample!,

  ...each('FusedMatMul TransposeMatMul', fusedMatMul),
  FusedGemm: (op) => gemm(op, op.dtype()),
  GemmFastGelu: (op) => matMul(op, op.dtype()),
  FusedConv: (op) => convolution(op, op.dtype()),

  Attention: (op) => packedAttention(op, 4),
  QAttention: (op) => packedAttention(op, 8, op.dtype(2)),
  MultiHeadAttention: multiHeadAttention,
  GroupQueryAttention: groupQueryAttention,

  QuantizeLinear: quantizationRules.QuantizeLinear!,
  DequantizeLinear: quantizationRules.DequantizeLinear!,
  MatMulNBits: (op) => withLastDim(op, () => op.int('N')),
  MatMulBnb4: (op) => withLastDim(op, () => op.int(op.int('transB', 1) ? 'N' : 'K')),
  DynamicQuantizeMatMul: (op) => matMul(op, op.dtype()),
  MatMulIntegerToFloat: (op) => matMul(op, op.dtype(2)),
  MatMulInteger16: (op) =>
    matMul(op, op.dtype(0) === 'uint16' && op.dtype(1) === 'uint16' ? 'uint32' : 'int32'),
  QGemm: (op) => gemm(op, op.has(8) ? op.dtype(8) : 'float32', 3),
  DynamicQuantizeLSTM: recurrent,
  ...each('QLinearAdd QLinearMul', (op) => op.tensor(op.dtype(), () => broadcastInputs(op, [0, 3]))),
  QLinearWhere: (op) => op.tensor(op.dtype(1), () => broadcastInputs(op, [0, 1, 4])),
  QLinearConcat: (op) =>
    op.tensor(op.dtype(1), () =>
      concatShape(
        op,
        op.rest(2).filter((_, at) => at % 3 === 0),
        op.int('axis'),
      ),
    ),
  QLinearAveragePool: (op) => channelsFirst(op, pool),
  QLinearGlobalAveragePool: (op) => channelsFirst(op, globalPool),
  GatherBlockQuantized: (op) =>
    op.tensor(op.dtype(2), () => {
      const packed = op.dims(0, 1);
      const dims =
        op.dtype() === 'uint8'
          ? packed.with(-1, mul(packed.at(-1)!, Math.floor(8 / op.int('bits', 4))))
          : packed;
      return dims.toSpliced(op.axis(op.int('gather_axis', 0), dims.length), 1, ...op.dims(1));
    }),
};
