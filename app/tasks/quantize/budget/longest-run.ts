/** Finds how many of a ranked list of changes the budget can pay for, in a few measurements. */
import type { Model } from '../../../model/onnx/model.ts';
import type { Score } from '../job/scorer.ts';

/** The rest is for other samples, and for the engine, whose sums differ in their last bits and so round otherwise. */
export const AIMED_SHARE = 0.88;
const MOST_TRIALS = 4;

export interface Judged {
  readonly count: number;
  readonly model: Model;
  readonly score: Score;
}

export interface Ranking<Result extends Judged> {
  /** The error that each change causes alone. */
  readonly errors: readonly number[];
  /** So many are made in any case. */
  readonly least: number;
  /** With all of them made, which misses the aim. */
  readonly whole: Result;
  readonly maxError: number;
  /** The error of the first `count`, on a few samples. */
  measure(count: number): Promise<number>;
  /** The same for the finished model, on unseen samples. */
  judge(count: number): Promise<Result>;
}

/** If nothing holds the budget, it returns the least that it tried, unless the whole was better. */
export async function longestRun<Result extends Judged>({
  errors,
  least,
  whole,
  maxError,
  measure,
  judge,
}: Ranking<Result>): Promise<Result> {
  const aim = maxError * AIMED_SHARE;
  // Errors from different places are unrelated, so their squares add up. Each measurement corrects the factor.
  let squares = 0;
  const expected = [0, ...errors.map((error) => Math.sqrt((squares += error ** 2)))];
  const guess = (count: number, error: number, above: number, below: number) => {
    const factor = error / expected[count]!;
    const trusted = Number.isFinite(factor) && factor > 0 ? factor : 1;
    const fitting =
      error === Infinity ? (above + below) >> 1 : expected.findLastIndex((each) => each * trusted <= aim);
    return Math.min(fitting, below - 1);
  };

  let [holding, failing] = [least - 1, errors.length];
  // Where a few places spoil everything, the whole says little about the others.
  let count =
    whole.score.error > 2 * maxError
      ? guess(0, 0, holding, failing)
      : guess(failing, whole.score.error, holding, failing);
  for (let trial = 0; trial < MOST_TRIALS && count > Math.max(holding, least); trial++) {
    const error = await measure(count);
    if (error <= aim) holding = count;
    else failing = count;
    count = guess(count, error, holding, failing);
  }

  let last = await (errors.length > least
    ? judge(Math.max(holding < least ? count : holding, least))
    : whole);
  while (last.score.error > (aim + maxError) / 2 && last.count > least)
    last = await judge(Math.max(guess(last.count, last.score.error, 0, last.count), least));
  return last.score.error > maxError && whole.score.error < last.score.error ? whole : last;
}
