import type { ModelDiff } from '../../tasks/diff/contract.ts';
import type { Offer, Offers, FixStep, FixHistory, InputShape } from '../../tasks/fix/contract.ts';
import type { FixLabel } from '../../tasks/fix/definition/fix-info.ts';
import type { SaveTarget } from './cut.ts';

export interface FixCalls {
  /** For the check's present blockers. */
  'fix.offers'(params: { revision: number }): Offers;
  /** What `fix.apply` would do, for some of an offer's blockers. */
  'fix.preview'(params: { revision: number; fix: string; blockers: readonly number[] }): Offer;
  /** The same, from the working copy to the model that it would make. */
  'fix.diff'(params: { revision: number; fix: string; blockers: readonly number[] }): ModelDiff;
  /** Makes the fix the working copy if it is proved. Here and below, `allowUnproved` also keeps what cannot be proved. */
  'fix.apply'(params: {
    revision: number;
    fix: string;
    blockers: readonly number[];
    consent: readonly FixLabel[];
    allowUnproved?: boolean;
  }): FixStep;
  /** Applies, proves and checks again until nothing more applies. Cancelling changes nothing. */
  'fix.all'(params: { revision: number; consent: readonly FixLabel[]; allowUnproved?: boolean }): FixStep[];
  'fix.pinShapes'(params: {
    revision: number;
    shapes: readonly InputShape[];
    allowUnproved?: boolean;
  }): FixStep;
  /** The weights files, as the model names them, that cannot be read. */
  'fix.lostWeights'(params: { revision: number }): string[];
  'fix.relinkWeights'(params: { revision: number; location: string; path: string }): FixStep;
  /** Goes back to the model as it was after `keep` steps. */
  'fix.undo'(params: { revision: number; keep: number }): void;
  /** Brings back the step that was undone last. */
  'fix.redo'(params: { revision: number }): void;
  /** Never replaces the open model or its weights. */
  'fix.save'(params: { revision: number } & SaveTarget): {
    path: string;
    weightsPath: string | null;
    bytes: number;
  };
}

export interface FixEvents {
  'fix.historyChanged': FixHistory;
}
