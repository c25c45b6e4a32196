/** When two results count as the same. docs/fixes.md states these bounds. */
import { bitsPerElement, isFloat, type DataType } from '../../model/onnx/data-type.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model, Tensor } from '../../model/onnx/model.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { compareTensors, INCOMPARABLE, type Comparison } from './compare-tensors.ts';
import type { OutputComparison } from './output-comparison.ts';

/** A bound on each element, for an exact change; or on the whole tensor, as an error or a least cosine. */
export type Tolerance =
  { readonly rounding: number } | { readonly error: number } | { readonly minCosine: number };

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
  const found = actual ? compareTensors(expected, actual) : INCOMPARABLE;
  const finite = (value: number) => (Number.isFinite(value) ? value : null);
  return {
    name: expected.name,
    matches: isWithin(found, expected.dtype, tolerance),
    expectedShape: expected.dims,
    error: finite(found.error),
    maxDifference: finite(found.maxDifference),
    maxRelativeDifference: finite(found.maxRelativeDifference),
    cosine: found.cosine,
  };
}

function isWithin(found: Comparison, dtype: DataType, tolerance: Tolerance): boolean {
  if ('rounding' in tolerance)
    return isFloat(dtype) ? found.maxRelativeDifference <= tolerance.rounding : found.maxDifference === 0;
  if (!isFloat(dtype) && (bitsPerElement(dtype) !== 8 || dtype === 'bool'))
    return found.equalShare >= MIN_EQUAL_SHARE;
  // For a cosine: the error of a vector of the right length that has turned by the allowed angle.
  return found.error <= ('error' in tolerance ? tolerance.error : Math.sqrt(2 * (1 - tolerance.minCosine)));
}
