/** Judges an output that lies behind a close choice, from reference runs in which the choices fell otherwise. */
import { elementCount } from '../../model/onnx/data-type.ts';
import { makeTensor } from '../../model/onnx/make.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { typicalMagnitude } from '../measure/compare-tensors.ts';
import { compareKept, type Kind } from './compare-kept.ts';
import type { JudgedOutput } from './judged-output.ts';

/** An engine that lies this many times further off than any shaken run is wrong, whatever it chose. */
const SPREAD = 3;
/** With less of an output settled, a match would say too little. */
const MIN_SETTLED_SHARE = 0.1;

const UNSETTLED = { comparison: null, note: 'it depends on scores that are nearly equal' };

export interface ShakenOutput {
  readonly expected: Tensor;
  readonly actual: Tensor;
  readonly shaken: readonly Tensor[];
  readonly kept: Uint8Array | null;
  readonly kind: Kind;
  readonly budget: number;
}

/** Null when the choices do not explain the difference. */
export function allowForCloseChoices(output: ShakenOutput): Pick<JudgedOutput, 'comparison' | 'note'> | null {
  const { expected, actual, shaken, kept, kind, budget } = output;
  const isAlike = ({ dims }: Tensor) => dims.join() === expected.dims.join();
  const alike = shaken.filter(isAlike);
  if (!isAlike(actual)) {
    const surplus = ({ dims }: Tensor) => Math.abs(elementCount(dims) - elementCount(expected.dims));
    const isNear =
      actual.dims.length === expected.dims.length &&
      surplus(actual) <= SPREAD * Math.max(...shaken.map(surplus));
    return isNear && alike.length < shaken.length ? UNSETTLED : null;
  }
  const errorOf = (tensor: Tensor) => compareKept(expected, tensor, kept, kind, budget).error ?? Infinity;
  if (alike.length < shaken.length / 2) return UNSETTLED;

  const wanted = readNumbers(expected);
  const typical = typicalMagnitude(wanted);
  const settled = kept?.slice() ?? new Uint8Array(wanted.length).fill(1);
  for (const values of alike.map(readNumbers)) {
    wanted.forEach((value, at) => {
      const allowed = kind === 'quantities' ? (budget * (Math.abs(value) + typical)) / 2 : 0;
      if (!(Math.abs(values[at]! - value) <= allowed)) settled[at] = 0;
    });
  }
  if (errorOf(actual) > SPREAD * Math.max(budget, ...alike.map(errorOf))) return null;
  // Floats count by their size, so that the zeros which pad a list of detections do not pass for the list.
  const weightOf = (mask: Uint8Array | null) =>
    wanted.reduce(
      (sum, value, at) => (mask && !mask[at] ? sum : sum + (kind === 'quantities' ? value ** 2 : 1)),
      0,
    );
  const share = weightOf(settled) / weightOf(kept);
  if (!(share >= MIN_SETTLED_SHARE)) return UNSETTLED;
  const comparison = compareKept(expected, actual, settled, kind, budget);
  const note = `without the ${Math.ceil(100 * (1 - share))}% that depend on nearly equal scores`;
  return comparison.matches ? { comparison, note } : null;
}

/** Its elements from the least to the greatest, for a comparison in which their order does not count. */
export function inAscendingOrder(tensor: Tensor): Tensor {
  return makeTensor(tensor.name, tensor.dtype, tensor.dims, readNumbers(tensor).toSorted());
}
