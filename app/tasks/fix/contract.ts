import type { Preview } from '../../model/edit/change.ts';
import type { PaddedOutput } from '../../model/onnx/length-notes.ts';
import type { FixInfo } from './definition/fix-info.ts';
import type { Proof } from './proof/proof.ts';

export interface Offer extends FixInfo {
  /** Indices into the check's `blockers`. */
  readonly blockers: readonly number[];
  readonly preview: Preview;
}

/** A fix that is meant for a blocker, and cannot handle this one. */
export interface Obstruction {
  readonly fix: string;
  readonly title: string;
  readonly blocker: number;
  readonly reason: string;
}

export interface Offers {
  /** In the order in which "Fix all" tries them. */
  readonly offers: readonly Offer[];
  readonly obstructions: readonly Obstruction[];
}

/** A change that was tried. */
export interface FixStep extends FixInfo {
  readonly kept: boolean;
  /** Why it was not kept; empty if it was. */
  readonly rejection: string;
  readonly proof: Proof;
  readonly replacedNodes: number;
  readonly removedNodes: number;
  readonly addedNodes: number;
  readonly interfaceChanges: readonly string[];
  /** Only where the step pads outputs. */
  readonly paddedOutputs?: readonly PaddedOutput[];
}

export interface FixHistory {
  /** The revision that the last step led to. */
  readonly revision: number;
  /** The steps that made the working copy, oldest first. */
  readonly steps: readonly FixStep[];
  /** The titles of the steps that Redo brings back, the next first. */
  readonly undone: readonly string[];
  /** Where this working copy was saved, if it was. */
  readonly savedTo: string | null;
}

export interface InputShape {
  readonly name: string;
  readonly dims: readonly number[];
}
