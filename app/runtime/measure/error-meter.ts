import { errorOf, squaresOf, type Squares } from './error.ts';
import type { Stretch } from './padding.ts';

export interface MeasuredError {
  /** Over the whole data set. */
  readonly error: number;
  /** Null before the first batch. */
  readonly worst: { readonly sample: number; readonly error: number } | null;
}

/** All of a tensor, by sample. One whose first axis does not count samples goes to the batch's first. */
export function wholeStretches(dims: readonly number[], elements: number, samples: number): Stretch[] {
  const parts = dims.length && dims[0]! % samples === 0 ? samples : 1;
  const size = elements / parts;
  return Array.from({ length: parts }, (_, sample) => [sample, sample * size, (sample + 1) * size]);
}

/** One for each sample of the batch, up to the last that has a stretch. */
export function squaresBySample(
  expected: ArrayLike<number>,
  actual: ArrayLike<number>,
  stretches: readonly Stretch[],
): Squares[] {
  const sums: { difference: number; reference: number }[] = [];
  for (const [sample, start, end] of stretches) {
    while (sums.length <= sample) sums.push({ difference: 0, reference: 0 });
    const { difference, reference } = squaresOf(expected, actual, start, end);
    sums[sample]!.difference += difference;
    sums[sample]!.reference += reference;
  }
  return sums;
}

/** The error of one tensor over a data set, a batch at a time, in memory that does not grow. */
export class ErrorMeter {
  private readonly total = { difference: 0, reference: 0 };
  private worst: MeasuredError['worst'] = null;

  get result(): MeasuredError {
    return { error: errorOf(this.total), worst: this.worst };
  }

  /** `stretches` come in the order of their samples, which count from `firstSample` of the data set. */
  add(
    expected: ArrayLike<number>,
    actual: ArrayLike<number>,
    stretches: readonly Stretch[],
    firstSample: number,
  ): void {
    const squares = squaresBySample(expected, actual, stretches);
    this.addSamples(
      squares,
      squares.map((_, sample) => firstSample + sample),
    );
  }

  /** `samples` has their numbers in the data set. */
  addSamples(squares: readonly Squares[], samples: readonly number[]): void {
    squares.forEach(({ difference, reference }, at) => this.addSample(samples[at]!, difference, reference));
  }

  private addSample(sample: number, difference: number, reference: number): void {
    this.total.difference += difference;
    this.total.reference += reference;
    const error = errorOf({ difference, reference });
    if (!this.worst || error > this.worst.error) this.worst = { sample, error };
  }
}
