/** The steps that all attention operators share. */
import { over } from '../../../model/edit/sizes.ts';
import { scalar, type Operand, type Size, type Value } from '../../../model/edit/value.ts';
import type { DataType } from '../../../model/onnx/data-type.ts';

/** [batch, sequence, heads × size] to [batch, heads, sequence, size]. */
export function splitHeads(x: Value, heads: number): Value {
  const size = over(x.size(2), heads);
  return x
    .reshape([0, 0, heads, size])
    .transpose([0, 2, 1, 3])
    .withDims([null, heads, x.dims?.[1] ?? null, typeof size === 'number' ? size : null]);
}

/** `width` is heads × size, which a Reshape cannot work out for an empty batch or sequence. */
export function joinHeads(x: Value, width: Size): Value {
  return x.transpose([0, 2, 1, 3]).reshape([0, 0, width]);
}

/** Each factor takes the root of the scale, which keeps FP16 from overflowing. */
export function scaledScores(query: Value, key: Value, scale: number): Value {
  const size = query.size(3);
  const root: Operand =
    scale || typeof size === 'number'
      ? Math.sqrt(scale || 1 / Math.sqrt(Number(size)))
      : size.cast('float32').map('Sqrt').map('Sqrt').map('Reciprocal').cast(query.dtype);
  return query.mul(root).matmul(key.transpose([0, 1, 3, 2]).mul(root));
}

export function blocking(blocked: Value, dtype: DataType, penalty: number): Value {
  return blocked.where(scalar(dtype, penalty), 0);
}

export function softCapped(scores: Value, cap: number): Value {
  return cap ? scores.div(cap).map('Tanh').mul(cap) : scores;
}
