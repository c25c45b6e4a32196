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
  let [difference, reference] = [0, 0];
  for (let at = start; at < end; at++) {
    const wanted = expected[at]!;
    const gap = wanted - actual[at]!;
    if (Number.isFinite(gap)) {
      difference += gap * gap;
      reference += wanted * wanted;
    } else if (!Object.is(wanted, actual[at])) difference = Infinity;
  }
  return { difference, reference };
}
