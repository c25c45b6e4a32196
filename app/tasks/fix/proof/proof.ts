import type { OutputComparison } from '../../../runtime/measure/output-comparison.ts';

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
