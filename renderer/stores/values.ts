import type { RunView } from '../../app/session/api/values.ts';
import { revisionPart } from './document.ts';

/** A run, with its lists as sets. */
export interface Values extends RunView {
  readonly isInteger: ReadonlySet<number>;
  readonly isOverflow: ReadonlySet<number>;
}

/** Null unless the model on screen has been run on the data that is chosen now. */
export const useValues = revisionPart<{ values: Values | null }>({ values: null });

export function valuesOf(run: RunView): Values {
  return { ...run, isInteger: new Set(run.integers), isOverflow: new Set(run.overflows) };
}

/** What computed the side that is judged. */
export function describeComputer({ comparison }: RunView): string {
  return comparison?.gpu ? `an engine on ${comparison.gpu}` : 'the CPU';
}
