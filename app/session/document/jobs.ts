import { AppError, toFailure } from '../../base/errors.ts';
import type { Progress } from '../../runtime/tensorrt/engine/build-progress.ts';
import type { CallContext } from '../api/api.ts';
import { JOBS, type JobRequest, type JobState } from '../api/jobs.ts';
import type { Workspace } from './workspace.ts';

const PROGRESS_INTERVAL_MS = 100;

interface Job {
  state: JobState;
  readonly startedAt: number;
  readonly work: AbortController;
  progress: Progress | null;
  /** Lets go of its owner. */
  release(): void;
}

/** The long work of one window. A job stays, with its result, until it is replaced or forgotten. */
export class Jobs {
  private readonly jobs = new Map<number, Job>();
  private lastId = 0;

  constructor(private readonly workspace: Workspace) {}

  async run(request: JobRequest, work: (context: CallContext) => Promise<unknown>): Promise<void> {
    const job = this.add(request);
    const signal = AbortSignal.any([job.work.signal, this.workspace.signal]);
    // TensorRT reports thousands of steps. The latest is always sent, since a long silence may follow it.
    let timer: NodeJS.Timeout | undefined;
    const progress: CallContext['progress'] = (step) => {
      job.progress = typeof step === 'string' ? { text: step, fraction: null, phases: [] } : step;
      timer ??= setTimeout(() => {
        timer = undefined;
        this.tellProgress(job);
      }, PROGRESS_INTERVAL_MS);
    };
    try {
      this.update(job, { status: 'done', result: await work({ signal, progress }) });
    } catch (error) {
      const failure = toFailure(error);
      const isCancelled = signal.aborted || ['cancelled', 'stale-revision'].includes(failure.code);
      this.update(job, isCancelled ? { status: 'cancelled' } : { status: 'failed', failure });
    }
    clearTimeout(timer);
  }

  get isBusy(): boolean {
    return [...this.jobs.values()].some(({ state }) => state.status === 'running');
  }

  replay(): void {
    this.workspace.send('job.listed', { ids: [...this.jobs.keys()] });
    for (const job of this.jobs.values()) {
      this.update(job, {});
      this.tellProgress(job);
    }
  }

  acknowledge(id: number): void {
    const job = this.jobs.get(id);
    if (job?.state.isOrphan) this.forget(id);
    else if (job) job.state = { ...job.state, isAcknowledged: true };
  }

  cancel(id: number): void {
    this.jobs.get(id)?.work.abort();
  }

  forget(id: number): void {
    this.cancel(id);
    this.jobs.get(id)?.release();
    if (this.jobs.delete(id)) this.workspace.send('job.listed', { ids: [...this.jobs.keys()] });
  }

  private add({ name, params, title }: JobRequest): Job {
    const { workspace } = this;
    const { current, document } = workspace;
    const owner = { window: workspace, document, saving: document, revision: current }[JOBS[name]];
    if (!owner) throw new AppError('no-model', 'No model is open.');
    const earlier = [...this.jobs.values()].find(({ state }) => state.name === name && !state.isOrphan);
    const id = ++this.lastId;
    const job: Job = {
      state: {
        id,
        name,
        params,
        title,
        status: 'running',
        result: null,
        failure: null,
        isOrphan: false,
        isAcknowledged: false,
      },
      startedAt: performance.now(),
      work: new AbortController(),
      progress: null,
      release: () => owner.signal.removeEventListener('abort', leave),
    };
    this.jobs.set(id, job);
    this.update(job, {});
    if (earlier) this.forget(earlier.state.id);
    const leave = () => {
      if (JOBS[name] === 'saving' && job.state.status === 'running') this.update(job, { isOrphan: true });
      else this.forget(id);
    };
    owner.signal.addEventListener('abort', leave);
    return job;
  }

  private tellProgress({ state: { id }, progress }: Job): void {
    if (progress) this.workspace.send('job.progress', { id, progress });
  }

  private update(job: Job, change: Partial<JobState>): void {
    job.state = { ...job.state, ...change };
    if (!this.jobs.has(job.state.id)) return;
    this.workspace.send('job.changed', { job: job.state, age: performance.now() - job.startedAt });
  }
}
