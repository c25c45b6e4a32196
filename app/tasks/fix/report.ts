/** What `trtscope fix --json` prints. Released: fields may be added, never changed. See docs/report.md. */
import { indexModel } from '../../model/onnx/model-index.ts';
import type { WrittenModel } from '../../model/onnx/write-model.ts';
import { checkReport, type CheckReport } from '../check/report.ts';
import { FIXES } from './catalogue.ts';
import type { FixStep, Obstruction } from './contract.ts';
import type { FixInfo } from './definition/fix-info.ts';
import type { FixAllResult } from './fix-all.ts';
import { describe } from './plan-fix.ts';

/** The check's fields describe the model after the fixes. */
export interface FixReport extends CheckReport {
  /** Null when nothing was written. */
  readonly output: WrittenModel | null;
  readonly fixes: readonly FixStep[];
  /** Fixes for the remaining blockers that were not allowed. */
  readonly offers: readonly (FixInfo & {
    blockers: readonly number[];
    interfaceChanges: readonly string[];
  })[];
  readonly obstructions: readonly Obstruction[];
}

export function fixReport(
  path: string,
  { model, attempts, check, remaining }: FixAllResult,
  output: WrittenModel | null,
): FixReport {
  return {
    ...checkReport(path, indexModel(model), check),
    output,
    fixes: attempts.map(({ step }) => step),
    offers: remaining.offers.map((offer) => ({
      ...describe(offer),
      blockers: offer.blockers,
      interfaceChanges: offer.preview.interfaceChanges,
    })),
    obstructions: remaining.obstructions,
  };
}

/** A change that was asked for by name, and not kept. No fix stands in for it, so the result is not what was wanted. */
export function lostRequest(steps: readonly FixStep[]): FixStep | undefined {
  return steps.find(({ id, kept }) => !kept && !FIXES.some((fix) => fix.id === id));
}
