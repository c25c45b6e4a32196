/** The error of tensors within one batch. */
import { isFloat } from '../../../model/onnx/data-type.ts';
import { MAIN_SCOPE, type TensorId } from '../../../model/onnx/model-index.ts';
import { squaresBySample, wholeStretches } from '../../../runtime/measure/error-meter.ts';
import type { Squares } from '../../../runtime/measure/error.ts';
import { Padding, type Stretch } from '../../../runtime/measure/padding.ts';
import { hasNonFinite, LARGEST_FP16, type Floats } from '../../../runtime/measure/statistics.ts';
import type { Plan } from '../../../runtime/stepwise/plan.ts';
import { numbersOf, sameDims, type Value } from '../../../runtime/stepwise/value.ts';
import type { Feed } from './feed.ts';

/** Attention masks stand for "never" by -1e9, FP32's lowest number or minus infinity, and by -1e4 or less in FP16. */
const MASK_FILL = { inReference: -1e8, inOther: -1e4 };

/** Older exports mask with -1e4. A score this far below zero is hidden, and an ordinary one is well within a fifth of it. */
const HIDING_SCORE = 5000;

export const INCOMPARABLE: Squares = { difference: Infinity, reference: 0 };

export const isInfinite = (squares: readonly Squares[]) =>
  squares.some(({ difference }) => difference === Infinity);

export interface Difference {
  /** For each sample of the batch. A tensor that has no axis of samples has one, for the first. */
  readonly squares: readonly Squares[];
  /** Whether it has a NaN or an infinity that the reference lacks, even in the padding, from where it can spread. */
  isSpoiled(): boolean;
}

export class BatchErrors {
  private readonly padding: Padding | null;
  /** Most tensors share their shape with many others, and attention scores have thousands of stretches. */
  private readonly stretches = new Map<string, readonly Stretch[]>();

  constructor(
    private readonly reference: Plan,
    private readonly feed: Feed,
  ) {
    const { tensorsByName } = reference.index.scopes[MAIN_SCOPE]!;
    this.padding = Padding.of(feed.inputs, (name) => reference.types[tensorsByName.get(name)!]);
  }

  /** `id` is the reference's tensor. `lowest` is a bound on its values, which spares most tensors a pass. */
  between(id: TensorId, expected: Value, actual: Value, lowest = -Infinity): Difference {
    if (!sameDims(expected, actual)) return { squares: [INCOMPARABLE], isSpoiled: () => false };
    const numbers = [numbersOf(expected), numbersOf(actual)] as const;
    const mayHoldMask = isFloat(expected.dtype) && lowest <= MASK_FILL.inReference && holdsMask(numbers[0]);
    const [wanted, found] = mayHoldMask ? withoutMask(...numbers) : numbers;
    const hasLostMask = !!this.padding && lowest <= -HIDING_SCORE && losesMask(...numbers);
    const squares = squaresBySample(wanted, found, this.stretchesOf(id, expected, hasLostMask));
    const isSpoiled = () =>
      expected !== actual &&
      (!!this.padding || isInfinite(squares)) &&
      hasNonFinite(found) &&
      found.some((value, at) => !Number.isFinite(value) && !Object.is(value, wanted[at]));
    return { squares, isSpoiled };
  }

  private stretchesOf(id: TensorId, { dims, data }: Value, withPadding: boolean): readonly Stretch[] {
    const { samples, rows } = this.feed;
    const [type, varies] = [this.reference.types[id]!, this.reference.varying.has(id)];
    const key = `${varies} ${withPadding} ${dims.join()} ${type.shape?.map((dim) => typeof dim).join()}`;
    if (!this.stretches.has(key)) {
      const unpadded = varies && !withPadding ? this.padding?.stretchesOf(dims, type) : null;
      const all = unpadded ?? wholeStretches(dims, data.length, varies ? (rows ?? 1) : 1);
      // Rows past the samples only fill the batch up. On a first axis of another size, they may lie anywhere.
      const isFilled = (row: number) => dims[0] === rows && row >= samples.length;
      this.stretches.set(
        key,
        all.flatMap(([row, start, end]): Stretch[] =>
          isFilled(row) ? [] : [[Math.min(row, samples.length - 1), start, end]],
        ),
      );
    }
    return this.stretches.get(key)!;
  }
}

/** Ordinary values beside a mask's fill, and nothing between the two. */
function holdsMask(values: Floats): boolean {
  let filled = 0;
  for (let at = 0; at < values.length; at++) {
    const value = values[at]!;
    if (value <= MASK_FILL.inReference) filled++;
    else if (Math.abs(value) > LARGEST_FP16) return false;
  }
  return filled > 0 && filled < values.length;
}

/** Whether these are masked scores, and the other model no longer hides one. Then its padding is the very fault. */
function losesMask(expected: Floats, actual: Floats): boolean {
  let isLost = false;
  for (let at = 0; at < expected.length; at++) {
    if (expected[at]! <= -HIDING_SCORE) isLost ||= actual[at]! > -HIDING_SCORE / 5;
    else if (Math.abs(expected[at]!) > HIDING_SCORE / 5) return false;
  }
  return isLost;
}

/** A fill's size means nothing. Measured, it would either hide every other error, or seem to be one. */
function withoutMask(expected: Floats, actual: Floats): readonly [Floats, Floats] {
  const [wanted, found] = [expected.slice(), actual.slice()];
  for (let at = 0; at < wanted.length; at++) {
    if (wanted[at]! <= MASK_FILL.inReference && found[at]! <= MASK_FILL.inOther) wanted[at] = found[at] = 0;
  }
  return [wanted, found];
}
