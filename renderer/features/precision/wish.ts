/** A target and a budget, as they are typed. */
import { DEFAULT_BUDGETS } from '../../../app/tasks/quantize/result/contract.ts';
import type { PrecisionWish } from '../../../app/tasks/record/contract.ts';

export interface TypedWish {
  readonly target: PrecisionWish['target'];
  /** In per cent. Empty takes the target's default. */
  readonly budget: string;
}

/** All candidates are held to one budget, so that one line in the chart judges them. */
export function defaultBudget(target: TypedWish['target']): number {
  return DEFAULT_BUDGETS[target === 'auto' || target === 'fp32' ? 'int8' : target];
}

export const asPercent = (error: number): string => `${Number((100 * error).toPrecision(10))}`;

export function typedOf({ target, maxError }: PrecisionWish): TypedWish {
  const isDefault = maxError === undefined || maxError === defaultBudget(target);
  return { target, budget: isDefault ? '' : asPercent(maxError) };
}

/** Null when the budget is not a number above zero. */
export function readWish({ target, budget }: TypedWish): PrecisionWish | null {
  const text = budget.replace(/%\s*$/, '').replace(',', '.').trim();
  const maxError = text ? Number((Number(text) / 100).toPrecision(10)) : defaultBudget(target);
  return maxError > 0 && maxError < 1 ? { target, maxError } : null;
}
