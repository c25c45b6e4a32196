import { isFloat } from '../../model/onnx/data-type.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { readBigInts, readNumbers, readTensorBytes } from '../../model/onnx/tensor-data.ts';
import { errorOf, squaresOf } from './error.ts';

export interface Comparison {
  /** False leaves nothing to compare: the other fields then hold their worst values. */
  readonly sameShape: boolean;
  /** Infinite where only one side holds a NaN or an infinity. */
  readonly maxDifference: number;
  /** The largest difference, each measured against its own element plus a typical element. */
  readonly maxRelativeDifference: number;
  /** Over the finite elements. Two tensors of zeros have 1. */
  readonly cosine: number;
  /** See `errorOf`. Unlike the cosine, it sees a wrong scale. */
  readonly error: number;
  /** The share of elements that are equal. */
  readonly equalShare: number;
}

export const INCOMPARABLE: Comparison = {
  sameShape: false,
  maxDifference: Infinity,
  maxRelativeDifference: Infinity,
  cosine: 0,
  error: Infinity,
  equalShare: 0,
};

const IDENTICAL: Comparison = {
  sameShape: true,
  maxDifference: 0,
  maxRelativeDifference: 0,
  cosine: 1,
  error: 0,
  equalShare: 1,
};

/** The median magnitude of a sample of the non-zero elements. A mean would be swamped by one mask value of -3e38. */
export function typicalMagnitude(values: ArrayLike<number>): number {
  const sample: number[] = [];
  const stride = Math.floor(values.length / 4096) | 1;
  for (let at = 0; at < values.length; at += stride) {
    const magnitude = Math.abs(values[at]!);
    if (magnitude > 0 && magnitude < 1e30) sample.push(magnitude);
  }
  return sample.sort((a, b) => a - b)[sample.length >> 1] ?? 1;
}

/** Doubles cannot tell neighbouring integers apart past 2^53. */
function countUnequalIntegers(expected: Tensor, actual: Tensor): number {
  const [first, second] = [readBigInts(expected), readBigInts(actual)];
  let unequal = 0;
  for (let at = 0; at < first.length; at++) if (first[at] !== second[at]) unequal++;
  return unequal;
}

/** Compares by value, so the element types may differ. A NaN equals a NaN. */
export function compareTensors(expected: Tensor, actual: Tensor): Comparison {
  if (expected.dims.join() !== actual.dims.join()) return INCOMPARABLE;
  if (
    expected.dtype === actual.dtype &&
    Buffer.compare(readTensorBytes(expected), readTensorBytes(actual)) === 0
  )
    return IDENTICAL;
  const [first, second] = [readNumbers(expected), readNumbers(actual)];
  const typical = typicalMagnitude(first);
  let maxDifference = 0;
  let maxRelativeDifference = 0;
  let unequal = 0;
  let dot = 0;
  let firstSquares = 0;
  let secondSquares = 0;
  for (let at = 0; at < first.length; at++) {
    const a = first[at]!;
    const b = second[at]!;
    const finite = Number.isFinite(a) && Number.isFinite(b);
    if (finite) {
      dot += a * b;
      firstSquares += a * a;
      secondSquares += b * b;
    }
    if (a === b || Object.is(a, b)) continue;
    unequal++;
    const difference = finite ? Math.abs(a - b) : Infinity;
    maxDifference = Math.max(maxDifference, difference);
    maxRelativeDifference = Math.max(
      maxRelativeDifference,
      finite ? difference / (Math.abs(a) + typical) : Infinity,
    );
  }
  if ([expected, actual].every(({ dtype }) => !isFloat(dtype) && dtype.endsWith('64'))) {
    unequal = countUnequalIntegers(expected, actual);
    if (unequal) maxDifference = Math.max(maxDifference, 1);
  }
  const norms = Math.sqrt(firstSquares) * Math.sqrt(secondSquares);
  const cosine = unequal === 0 ? 1 : norms ? Math.min(dot / norms, 1) : 0;
  const error = errorOf(squaresOf(first, second));
  const equalShare = 1 - unequal / (first.length || 1);
  return { sameShape: true, maxDifference, maxRelativeDifference, cosine, error, equalShare };
}
