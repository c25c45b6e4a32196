/** An export is a job that builds an engine and runs it. Another run may follow, or a search for why it failed. */
import type { CallParams } from '../../../app/session/api/api.ts';
import type { ExportResult } from '../../../app/session/api/export.ts';
import type { RunReport } from '../../../app/tasks/run/contract.ts';
import { objectionTo } from '../../../app/tasks/run/run-text.ts';
import { documentPart } from '../../stores/document.ts';
import { cancelJob, forgetJob, getJob, isRunning, startJob, useJob, type Job } from '../../stores/jobs.ts';
import { baseName } from '../../text/paths.ts';
import { NO_CONSENTS, type Consents } from '../fix/consent-fields.tsx';
import type { Draft } from './draft.ts';

export type ExportRequest = CallParams<'build.export'>;

/** The latest engine, which outlasts its dialog. */
export interface Built extends ExportRequest, Omit<Extract<ExportResult, { status: 'built' }>, 'run'> {
  /** Null while the engine runs. */
  readonly run: RunReport | null;
  /** Why it was saved under another name than was asked for. */
  readonly objection: ReturnType<typeof objectionTo>;
}

interface ExportStore {
  /** The last export has ended, and the user has not yet put its outcome away. */
  readonly showsOutcome: boolean;
  /** What was typed, and the path of the model that it is for. */
  readonly typed: { readonly modelPath: string; readonly draft: Draft } | null;
  readonly consents: Consents;
}

export const useExport = documentPart<ExportStore>({
  showsOutcome: false,
  typed: null,
  consents: NO_CONSENTS,
});

/** Stops a build, or the search for why one failed. */
export function backToForm(): void {
  cancelJob(getJob('build.export'));
  cancelJob(getJob('build.explain'));
  useExport.setState({ showsOutcome: false });
}

export function startExport(request: ExportRequest): Promise<void> {
  forgetJob(getJob('build.run'));
  forgetJob(getJob('build.explain'));
  return startJob('build.export', request, `Building ${baseName(request.enginePath)}`);
}

export function runBuilt(): Promise<void> {
  return startJob('build.run', {}, 'Running the engine');
}

function builtOf(build: Job<'build.export'> | null, running: Job<'build.run'> | null): Built | null {
  if (build?.result?.status !== 'built') return null;
  const stopped = { status: 'failed', reason: running?.failure?.message ?? 'The run was stopped.' } as const;
  const first = build.result.run;
  const run = !running ? first : isRunning(running) ? null : (running.result ?? stopped);
  return { ...build.params, ...build.result, run, objection: objectionTo(first) };
}

export const getBuilt = () => builtOf(getJob('build.export'), getJob('build.run'));

export const useBuilt = () => builtOf(useJob('build.export'), useJob('build.run'));
