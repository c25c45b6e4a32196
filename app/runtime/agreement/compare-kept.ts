/** Compares one output where a comparison means something. */
import { isFloat } from '../../model/onnx/data-type.ts';
import { makeTensor } from '../../model/onnx/make.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { compareTensors } from '../measure/compare-tensors.ts';
import { judge } from '../measure/judge.ts';
import type { OutputComparison } from '../measure/output-comparison.ts';

/** How the elements of an output are held to the budget. */
export type Kind =
  /** By the measure of error. */
  | 'quantities'
  /** Integers that follow from a close choice: all but the budget's share must be equal. */
  | 'labels'
  /** Integers that no rounding can change. */
  | 'exact';

/** With zeros where `kept` has them, which no measure counts. */
export function onlyKept(tensor: Tensor, kept: Uint8Array | null): Tensor {
  if (!kept?.includes(0)) return tensor;
  const values = readNumbers(tensor).map((value, at) => (kept[at] ? value : 0));
  return makeTensor(tensor.name, isFloat(tensor.dtype) ? 'float64' : tensor.dtype, tensor.dims, values);
}

export function compareKept(
  expected: Tensor,
  actual: Tensor,
  kept: Uint8Array | null,
  kind: Kind,
  budget: number,
): OutputComparison {
  const [wanted, got] = [onlyKept(expected, kept), onlyKept(actual, kept)];
  const comparison = judge(wanted, got, { rounding: 0 });
  const { error, maxDifference } = comparison;
  if (kind === 'quantities') return { ...comparison, matches: error !== null && error <= budget };
  if (maxDifference === null || maxDifference === 0) return comparison;
  const counted = kept ? kept.reduce((sum, each) => sum + each, 0) / kept.length : 1;
  const unequal = (1 - compareTensors(wanted, got).equalShare) / counted;
  return { ...comparison, error: unequal, matches: kind === 'labels' && unequal <= budget };
}
