/** When two results count as the same. docs/fixes.md states these bounds. */
import { bitsPerElement, isFloat } from '../../model/onnx/data-type.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model, Tensor } from '../../model/onnx/model.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { compareTensors } from './compare-tensors.ts';
import type { OutputComparison } from './proof-comparison.ts';

/** Rounding alone, for an exact change; or a least cosine, for an approximate one. */
export type Tolerance = { readonly rounding: number } | { readonly minCosine: number };

/** Floats in place of 8-bit activations cost MiniLM about 0.01. */
export const USUAL_MIN_COSINE = 0.98;
/** Class numbers and indices have no direction, so an approximate change must keep this share of them. */
const MIN_EQUAL_SHARE = 0.9;

/** What a different order of operations may cost, by the coarsest float in the model. */
export function roundingTolerance(model: Model): Tolerance {
  const dtypes = new Set(inferShapes(indexModel(model)).types.map(({ dtype }) => dtype));
  return { rounding: dtypes.has('bfloat16') ? 5e-2 : dtypes.has('float16') ? 1e-2 : 1e-4 };
}

export function judge(expected: Tensor, actual: Tensor | undefined, tolerance: Tolerance): OutputComparison {
  const { name, dtype } = expected;
  if (!actual) return { name, matches: false, maxDifference: null, cosine: 0 };
  const found = compareTensors(expected, actual);
  const comparable = Number.isFinite(found.maxDifference);
  let matches: boolean;
  if ('rounding' in tolerance) {
    matches = isFloat(dtype) ? found.maxRelativeDifference <= tolerance.rounding : found.maxDifference === 0;
  } else if (isFloat(dtype) || (bitsPerElement(dtype) === 8 && dtype !== 'bool')) {
    // The error of a vector of the right length that has turned by the allowed angle.
    matches = comparable && found.relativeError <= Math.sqrt(2 * (1 - tolerance.minCosine));
  } else {
    matches = found.equalShare >= MIN_EQUAL_SHARE;
  }
  return { name, matches, maxDifference: comparable ? found.maxDifference : null, cosine: found.cosine };
}
