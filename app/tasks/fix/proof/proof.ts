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
  /** The user's data that the supplied trials were drawn from. Without it, all values were made up. */
  readonly data?: string;
  /** How many rewritten regions, and how many branches and loop bodies, were also proved on their own. */
  readonly regions: number;
  readonly bodies: number;
  /** The model magnifies rounding so much that its outputs differ, and only the regions prove the change. */
  readonly byRegions?: true;
}

export function proofOf(outcome: Proof['outcome'], reason: string, trials: readonly Trial[] = []): Proof {
  const outputs = trials.flatMap((trial) => trial.outputs);
  const worst = Math.max(...outputs.map(({ maxDifference }) => maxDifference ?? Infinity));
  return {
    outcome,
    reason,
    maxDifference: Number.isFinite(worst) ? worst : null,
    cosine: outputs.length ? Math.min(...outputs.map(({ cosine }) => cosine)) : null,
    trials,
    regions: 0,
    bodies: 0,
  };
}
