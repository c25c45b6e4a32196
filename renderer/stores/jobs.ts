/** The screen's copy of the session's jobs. */
import { create } from 'zustand';
import type { Progress } from '../../app/runtime/tensorrt/engine/build-progress.ts';
import type { CallParams, CallResult } from '../../app/session/api/api.ts';
import type { JobName, JobState } from '../../app/session/api/jobs.ts';
import { call, on } from '../host/client.ts';
import { showError, toast } from './toasts.ts';

export interface Job<Name extends JobName = JobName> extends JobState {
  readonly name: Name;
  readonly params: CallParams<Name>;
  readonly result: CallResult<Name> | null;
  /** By the page's clock. */
  readonly startedAt: number;
}

/** Oldest first. Progress is kept apart, so that a tick redraws nothing else. */
export const useJobs = create<{
  jobs: readonly Job[];
  progress: Readonly<Record<number, Progress | undefined>>;
}>(() => ({
  jobs: [],
  progress: {},
}));

/** The jobs whose failure a `JobView` has shown. Any other failure becomes a toast. */
export const failuresShown = new Set<number>();

/** A failure to start is shown here. All else arrives through `useJob` and `onJobEnd`. */
export function startJob<Name extends JobName>(
  name: Name,
  params: CallParams<Name>,
  title: string,
): Promise<void> {
  return call('job.start', { name, params, title }).catch(showError);
}

export function cancelJob(job: JobState | null): void {
  if (job) call('job.cancel', { id: job.id }).catch(showError);
}

export function forgetJob(job: Pick<JobState, 'id'> | null): void {
  if (job) call('job.forget', { id: job.id }).catch(showError);
}

/** The latest job with one of these names. It is never one of another document. */
export function getJob<Name extends JobName>(...names: Name[]): Job<Name> | null {
  const isWanted = ({ name, isOrphan }: Job) => !isOrphan && names.includes(name as Name);
  return (useJobs.getState().jobs.findLast(isWanted) as Job<Name> | undefined) ?? null;
}

export function useJob<Name extends JobName>(...names: Name[]): Job<Name> | null {
  return useJobs(() => getJob(...names));
}

export function isRunning(job: JobState | null): boolean {
  return job?.status === 'running';
}

const endListeners: ((job: Job) => void)[] = [];

/** Calls `listener` once for each such job that is done, has failed or was cancelled. */
export function onJobEnd<Name extends JobName>(
  names: Name | Name[],
  listener: (job: Job<Name>) => void,
): void {
  endListeners.push((job) => [names].flat().includes(job.name as never) && listener(job as Job<Name>));
}

export function followJobs(): void {
  on('job.changed', ({ job: state, age }) => {
    const job = { ...state, startedAt: Date.now() - age } as Job;
    useJobs.setState(({ jobs }) => ({
      jobs: [...jobs.filter(({ id }) => id !== job.id), job].sort((a, b) => a.id - b.id),
    }));
    if (isRunning(job) || job.isAcknowledged) return;
    const { id, title, failure } = job;
    // After the views have been drawn.
    if (failure)
      setTimeout(() => failuresShown.delete(id) || toast('error', `${title} failed. ${failure.message}`));
    for (const listener of endListeners) listener(job);
    call('job.acknowledge', { id }).catch(showError);
  });
  on('job.progress', ({ id, progress }) =>
    useJobs.setState((state) => ({ progress: { ...state.progress, [id]: progress } })),
  );
  on('job.listed', ({ ids }) =>
    useJobs.setState(({ jobs, progress }) => ({
      jobs: jobs.filter(({ id }) => ids.includes(id)),
      progress: Object.fromEntries(ids.map((id) => [id, progress[id]])),
    })),
  );
}
