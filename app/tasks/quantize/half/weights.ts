/** Which stored tensors 16 bits can hold. */
import { setImmediate } from 'node:timers/promises';
import { constantOf } from '../../../model/onnx/constants.ts';
import type { ModelIndex, TensorId } from '../../../model/onnx/model-index.ts';
import type { Tensor, TensorStorage } from '../../../model/onnx/model.ts';
import { numberPieces } from '../../../model/onnx/tensor-data.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';

export interface WeightRange {
  /** Of the finite magnitudes. Infinities are the same in every type. */
  readonly largest: number;
  /** Quantised weights that are kept as floats. Sums of products of such integers soon pass FP16's largest number. */
  readonly areLevels: boolean;
}

const LEAST_LEVEL = 32;
const known = new WeakMap<TensorStorage, WeightRange>();

export async function weightRanges(
  index: ModelIndex,
  signal?: AbortSignal,
): Promise<Map<TensorId, WeightRange>> {
  const { types } = inferShapes(index);
  const ranges = new Map<TensorId, WeightRange>();
  for (const { id } of index.tensors) {
    const weights = types[id]!.dtype === 'float32' ? constantOf(index, id) : null;
    if (!weights) continue;
    if (!known.has(weights.storage)) known.set(weights.storage, await rangeOf(weights, signal));
    ranges.set(id, known.get(weights.storage)!);
  }
  return ranges;
}

/** Reads them in pieces, between which the process can answer its window or a cancel. */
async function rangeOf(weights: Tensor, signal?: AbortSignal): Promise<WeightRange> {
  let [largest, areWhole] = [0, true];
  for (const elements of numberPieces(weights)) {
    largest = Math.max(largest, largestFinite(elements));
    areWhole &&= elements.every(Number.isInteger);
    await setImmediate(null, { signal });
  }
  return { largest, areLevels: weights.dims.length > 1 && areWhole && largest >= LEAST_LEVEL };
}

function largestFinite(elements: ArrayLike<number>): number {
  let largest = 0;
  for (let at = 0; at < elements.length; at++) {
    const magnitude = Math.abs(elements[at]!);
    if (magnitude > largest && magnitude < Infinity) largest = magnitude;
  }
  return largest;
}
