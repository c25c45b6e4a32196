import type { DataChoice } from '../../runtime/data/data-choice.ts';
import type { Profile, ProfileInput } from '../../runtime/profiles/profile.ts';
import type { Caller, CallerKind, WrittenCaller } from '../../tasks/callers/contract.ts';
import type {
  BuiltEngine,
  Subject,
  Remembered,
  ExportForm,
  ExportFailure,
  FailureCause,
  SizeRefusal,
} from '../../tasks/export/contract.ts';
import type { PipelinePlan } from '../../tasks/pipeline/contract.ts';
import type { Precision } from '../../tasks/quantize/result/contract.ts';
import type { RunReport, EngineReport } from '../../tasks/run/contract.ts';
import type { Row } from '../../tasks/run/record-text.ts';

export interface ReadyForm extends ExportForm {
  readonly isFixed: boolean;
  /** The precision that the working copy was converted to. */
  readonly converted: Precision | null;
  readonly rememberedPrecision: Remembered['precision'];
  /** How one command makes this model from the user's file. Null where none can. */
  readonly recipe: (PipelinePlan & { readonly modelPath: string }) | null;
}

/** What was done on the way from the user's file, in words. */
export interface Account {
  /** The fixes, and what they ask of a caller. */
  readonly rows: readonly Row[];
  /** A table of the precisions that were tried, with its headings first. Empty without a conversion. */
  readonly candidates: readonly (readonly string[])[];
  readonly notes: readonly string[];
}

export type ExportResult =
  | {
      readonly status: 'built';
      readonly engine: BuiltEngine;
      readonly run: RunReport;
      readonly account: Account;
      readonly data: DataChoice | null;
    }
  | { readonly status: 'exceeds'; readonly account: Account }
  | ExportFailure;

export interface BuildCalls {
  /** Parses the model, since only TensorRT can tell which inputs are shape tensors. */
  'build.prepare'(params: Subject): ReadyForm | ExportFailure;
  /** Null when the model runs at the sizes that the profiles claim. */
  'build.checkSizes'(
    params: Subject & { inputs: readonly ProfileInput[]; profiles: readonly Profile[] },
  ): SizeRefusal | null;
  /** Goes on through edits and reloads, on the model as it was. `form` is kept with the job, for the screen. */
  'build.export'(params: Subject & Remembered & { form: ReadyForm }): ExportResult;
  /** Checks the model of the last export, which failed. That may take several more builds. */
  'build.explain'(params: Record<string, never>): FailureCause[];
  /** Runs the engine of the last export again, on the data that is chosen now. */
  'build.run'(params: Record<string, never>): RunReport;
  'build.inspect'(params: { path: string; allowHostCode: boolean }): EngineReport;
  /** From the record beside the engine. */
  'build.caller'(params: { enginePath: string; kind: CallerKind }): Caller;
  'build.saveCaller'(params: { enginePath: string; kind: CallerKind; folder: string }): WrittenCaller;
}
