/** One export at a time. It lives here, so that a build goes on while its dialog is closed. */
import { create } from 'zustand';
import { toFailure } from '../../../app/base/errors.ts';
import type { InputFile } from '../../../app/runtime/data/input-file.ts';
import type { Progress } from '../../../app/runtime/tensorrt/engine/build-progress.ts';
import type { BuildSettings } from '../../../app/runtime/tensorrt/engine/settings.ts';
import type {
  BuiltEngine,
  ExportFailure,
  ExportForm,
  FailureCause,
  Subject,
} from '../../../app/tasks/export/contract.ts';
import type { RunReport } from '../../../app/tasks/run/contract.ts';
import { call, on } from '../../host/client.ts';
import type { Draft } from './draft.ts';

export interface Attempt {
  readonly subject: Subject;
  readonly form: ExportForm;
}

export interface Built extends Attempt {
  readonly engine: BuiltEngine;
  /** Null while the engine runs. */
  readonly run: RunReport | null;
  readonly files: readonly InputFile[];
}

export type Job = Attempt &
  (
    | {
        readonly stage: 'building';
        readonly startedAt: number;
        readonly enginePath: string;
        readonly settings: BuildSettings;
      }
    | { readonly stage: 'built' }
    /** `causes` is null while the check looks for them. */
    | {
        readonly stage: 'failed';
        readonly failure: ExportFailure;
        readonly causes: readonly FailureCause[] | null;
      }
  );

interface ExportStore {
  /** Null shows the form. */
  readonly job: Job | null;
  readonly progress: Progress | null;
  /** The latest engine, which outlasts its dialog. */
  readonly built: Built | null;
  /** What was typed, and the path of the model that it is for. */
  readonly typed: { readonly modelPath: string; readonly draft: Draft } | null;
  /** Why the last export did not start or was not saved. The form shows it. */
  readonly refusal: string | null;
}

export const useExport = create<ExportStore>(() => ({
  job: null,
  progress: null,
  built: null,
  typed: null,
  refusal: null,
}));

let work = new AbortController();

function restartWork(): AbortSignal {
  work.abort();
  work = new AbortController();
  return work.signal;
}

export function followProgress(): void {
  on('build.progress', (progress) => useExport.setState({ progress }));
}

/** Stops a build, or the search for why one failed. */
export function backToForm(): void {
  if (useExport.getState().job?.stage !== 'built') restartWork();
  useExport.setState({ job: null, refusal: null });
}

export async function startExport(
  attempt: Attempt,
  enginePath: string,
  settings: BuildSettings,
): Promise<void> {
  const signal = restartWork();
  const job = { ...attempt, stage: 'building', startedAt: Date.now(), enginePath, settings } as const;
  useExport.setState({ job, progress: null, built: null, refusal: null });
  try {
    const outcome = await call('build.export', { ...attempt.subject, enginePath, settings }, signal);
    if (outcome.status === 'built') {
      const built = { ...attempt, engine: outcome.engine, run: null, files: [] };
      useExport.setState({ job: { ...attempt, stage: 'built' }, built });
      return await runBuilt([]);
    }
    const failed = { ...attempt, stage: 'failed', failure: outcome } as const;
    useExport.setState({ job: { ...failed, causes: null }, progress: null });
    // Without an explanation, TensorRT's own words still stand.
    const causes = await call('build.explain', {}, signal).catch(() => []);
    if (!signal.aborted) useExport.setState({ job: { ...failed, causes } });
  } catch (error) {
    if (!signal.aborted) useExport.setState({ job: null, refusal: toFailure(error).message });
  }
}

export async function runBuilt(files: readonly InputFile[]): Promise<void> {
  const signal = restartWork();
  const update = (run: RunReport | null) =>
    useExport.setState(({ built }) => ({ built: built && { ...built, run, files }, progress: null }));
  update(null);
  const run = await call('build.run', { files, seed: 1 }, signal).catch((error: unknown): RunReport => ({
    status: 'failed',
    reason: toFailure(error).message,
  }));
  if (!signal.aborted) update(run);
}

export function stopRun(): void {
  restartWork();
  const run: RunReport = { status: 'failed', reason: 'The run was stopped.' };
  useExport.setState(({ built }) => ({ built: built && { ...built, run } }));
}
