/** The whole way from a model to a checked engine. Plain JSON, shared with the screen. */
import type { Progress } from '../../runtime/tensorrt/engine/build-progress.ts';
import type { CandidateReport } from '../candidates/contract.ts';
import type { BuiltEngine } from '../export/contract.ts';
import type { FixStep } from '../fix/contract.ts';
import type { EngineRecord, FixWish, PrecisionWish } from '../record/contract.ts';
import type { RunReport } from '../run/contract.ts';

/** With several candidates, the last three come once for each. */
export const STAGES = ['check', 'fix', 'convert', 'build', 'verify'] as const;
export type PipelineStage = (typeof STAGES)[number];

export interface PipelineProgress extends Progress {
  readonly stage: PipelineStage;
}

/** With neither, the model is built as it is. */
export interface PipelinePlan {
  readonly fix: FixWish | null;
  readonly precision: PrecisionWish | null;
}

/** What was done before the build. */
export interface Preparation {
  /** Every fix that was tried, kept or not. */
  readonly fixes: readonly FixStep[];
  readonly precision: CandidateReport | null;
}

export interface PipelineResult extends Preparation {
  readonly status: 'built';
  readonly engine: BuiltEngine;
  readonly run: RunReport;
  /** It lies at `recordPathOf(engine.path)`. */
  readonly record: EngineRecord;
}
