/** The one measure of error: the norm of a tensor's difference from its reference, over the reference's norm. */

/** Sums of squares. They add up over samples and batches, which errors do not. */
export interface Squares {
  readonly difference: number;
  readonly reference: number;
}

/** 0.01 is 1%. Any difference from a reference of zeros is an infinite error. */
export function errorOf({ difference, reference }: Squares): number {
  return difference === 0 ? 0 : Math.sqrt(difference / reference);
}

/**
 * Over the elements from `start` up to `end`. A NaN or an infinity that only one side has makes the difference
 * infinite, and one that both have is left out.
 */
export function squaresOf(
  expected: ArrayLike<number>,
  actual: ArrayLike<number>,
  start = 0,
  end = expected.length,
): Squares {
  if (expected instanceof Float32Array && actual instanceof Float32Array) {
    const squares = squaresOfFinite(expected, actual, start, end);
    if (Number.isFinite(squares.difference)) return squares;
  }
  let difference = 0;
  let reference = 0;
  for (let at = start; at < end; at++) {
    const wanted = expected[at]!;
    const gap = wanted - actual[at]!;
    if (Number.isFinite(gap)) {
      difference += gap * gap;
      reference += wanted * wanted;
    } else if (!Object.is(wanted, actual[at])) return { difference: Infinity, reference };
  }
  return { difference, reference };
}

/** The usual case, over billions of elements. With one type of array and no test, it is three times as fast. */
function squaresOfFinite(expected: Float32Array, actual: Float32Array, start: number, end: number): Squares {
  let difference = 0;
  let reference = 0;
  for (let at = start; at < end; at++) {
    const wanted = expected[at]!;
    const gap = wanted - actual[at]!;
    difference += gap * gap;
    reference += wanted * wanted;
  }
  return { difference, reference };
}
