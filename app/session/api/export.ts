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
import type { RunReport, EngineReport } from '../../tasks/run/contract.ts';

export interface BuildCalls {
  /** Parses the model, since only TensorRT can tell which inputs are shape tensors. */
  'build.prepare'(params: Subject): ExportForm | ExportFailure;
  /** Null when the model runs at the sizes that the profiles claim. */
  'build.checkSizes'(
    params: Subject & { inputs: readonly ProfileInput[]; profiles: readonly Profile[] },
  ): SizeRefusal | null;
  /** Goes on through edits and reloads, on the model as it was. `form` is kept with the job, for the screen. */
  'build.export'(
    params: Subject & Remembered & { form: ExportForm },
  ): { status: 'built'; engine: BuiltEngine; run: RunReport } | ExportFailure;
  /** Checks the model of the last export, which failed. That may take several more builds. */
  'build.explain'(params: Record<string, never>): FailureCause[];
  /** Runs the engine of the last export again, on the data that is chosen now. */
  'build.run'(params: Record<string, never>): RunReport;
  'build.inspect'(params: { path: string; allowHostCode: boolean }): EngineReport;
  /** From the record beside the engine. */
  'build.caller'(params: { enginePath: string; kind: CallerKind }): Caller;
  'build.saveCaller'(params: { enginePath: string; kind: CallerKind; folder: string }): WrittenCaller;
}
