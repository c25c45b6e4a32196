import { WorkerProcess, type WorkerSetup } from './worker-process.ts';

/** Settles as `work` does, or as soon as `signal` aborts. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/**
 * Keeps one worker, and lets callers take turns at it. The process starts with the first turn, lives through
 * many, and is started again after a crash or a cancel. While idle it does not keep its parent alive.
 */
export class WorkerHost implements Disposable {
  private process: WorkerProcess | null = null;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly lifetime = new AbortController();

  constructor(
    private readonly setup: (signal: AbortSignal) => WorkerSetup | Promise<WorkerSetup>,
    /** Runs first in each new process, which is killed if this throws. */
    private readonly greet?: (process: WorkerProcess) => Promise<void>,
  ) {}

  /** Of the process that is running now. */
  get pid(): number | undefined {
    return this.process?.alive ? this.process.pid : undefined;
  }

  /** A cancel rejects the turn at once. If the turn has begun, it also kills the process. */
  turn<T>(cancel: AbortSignal | undefined, work: (process: WorkerProcess) => Promise<T>): Promise<T> {
    const signal = cancel ? AbortSignal.any([cancel, this.lifetime.signal]) : this.lifetime.signal;
    const turn = this.queue.then(async () => {
      signal.throwIfAborted();
      const kill = () => this.process?.kill(signal.reason);
      signal.addEventListener('abort', kill);
      try {
        return await work(await this.running(signal));
      } finally {
        signal.removeEventListener('abort', kill);
        this.process?.keepParentAlive(false);
      }
    });
    this.queue = turn.catch(() => {});
    return unlessAborted(turn, signal);
  }

  /** Kills the process. Turns that have not finished are rejected as cancelled. */
  [Symbol.dispose](): void {
    this.lifetime.abort();
    this.process?.kill(this.lifetime.signal.reason);
  }

  private async running(signal: AbortSignal): Promise<WorkerProcess> {
    if (this.process?.alive) {
      this.process.keepParentAlive(true);
      await this.process.idle;
      if (this.process.alive) return this.process;
    }
    const setup = await this.setup(signal);
    signal.throwIfAborted();
    const process = (this.process = new WorkerProcess(setup));
    try {
      await this.greet?.(process);
      await process.idle;
      signal.throwIfAborted();
      return process;
    } catch (error) {
      process.kill(error);
      throw error;
    }
  }
}
