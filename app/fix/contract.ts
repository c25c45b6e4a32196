import type { NodeId } from '../onnx/model-index.ts';

/** What a change does to the model's users. All but `exact` need their consent. */
export type FixLabel = 'exact' | 'approximate' | 'changes-interface';

export interface FixInfo {
  /** Stable, and listed in docs/fixes.md. */
  readonly id: string;
  readonly title: string;
  readonly description: string;
  readonly label: FixLabel;
}

/** What a change does to the graph, in the ids of the model before it. */
export interface Preview {
  readonly replaced: readonly NodeId[];
  /** Nodes that nothing reads any more. */
  readonly removed: readonly NodeId[];
  /** The operators that take each node's place, in order. None, where weights or other new nodes do its work. */
  readonly becomes: readonly { readonly node: NodeId; readonly ops: readonly string[] }[];
  readonly addedCount: number;
  /** One sentence for each input or output that is new or different. */
  readonly interfaceChanges: readonly string[];
}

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

export interface OutputComparison {
  readonly name: string;
  readonly matches: boolean;
  /** Null where the shapes differ, or only one side has a NaN or an infinity. */
  readonly maxDifference: number | null;
  readonly cosine: number;
}

export interface Trial {
  readonly inputs: readonly { readonly name: string; readonly shape: readonly number[] }[];
  readonly source: 'seeded' | 'supplied';
  readonly outputs: readonly OutputComparison[];
}

export interface Proof {
  readonly outcome: 'proved' | 'failed' | 'unprovable';
  /** Why it failed or cannot be proved, or what a proof leaves open. May be empty when proved. */
  readonly reason: string;
  /** The worst over all trials and outputs; null without any. */
  readonly maxDifference: number | null;
  readonly cosine: number | null;
  readonly trials: readonly Trial[];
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
}

export interface FixHistory {
  /** The revision that the last step led to. */
  readonly revision: number;
  /** The steps that made the working copy, oldest first. */
  readonly steps: readonly FixStep[];
  /** Where this working copy was saved, if it was. */
  readonly savedTo: string | null;
}

/** Inputs for the proof in place of seeded ones: `.npy` or `.pb` files by input name. */
export type InputFiles = readonly (readonly [input: string, path: string])[];

export interface InputShape {
  readonly name: string;
  readonly dims: readonly number[];
}

export interface FixCalls {
  /** For the check's present blockers. */
  'fix.offers'(params: { revision: number }): Offers;
  /** What `fix.apply` would do, for some of an offer's blockers. */
  'fix.preview'(params: { revision: number; fix: string; blockers: readonly number[] }): Offer;
  /** Proves the fix, and makes it the working copy unless the proof fails. */
  'fix.apply'(params: {
    revision: number;
    fix: string;
    blockers: readonly number[];
    consent: readonly FixLabel[];
    inputs?: InputFiles;
  }): FixStep;
  /** Applies, proves and checks again until nothing more applies. Cancelling changes nothing. */
  'fix.all'(params: { revision: number; consent: readonly FixLabel[]; inputs?: InputFiles }): FixStep[];
  'fix.convertToFp16'(params: { revision: number; inputs?: InputFiles }): FixStep;
  'fix.pinShapes'(params: { revision: number; shapes: readonly InputShape[] }): FixStep;
  /** The weights files, as the model names them, that cannot be read. */
  'fix.lostWeights'(params: { revision: number }): string[];
  'fix.relinkWeights'(params: { revision: number; location: string; path: string }): FixStep;
  /** Goes back to the model as it was after `keep` steps. */
  'fix.undo'(params: { revision: number; keep: number }): null;
  /** Never replaces the open model or its weights. */
  'fix.save'(params: { revision: number; path: string }): {
    path: string;
    weightsPath: string | null;
    bytes: number;
  };
}

export interface FixEvents {
  /** What a running call is doing, as a short sentence. */
  'fix.progress': { readonly text: string };
  'fix.historyChanged': FixHistory;
}
