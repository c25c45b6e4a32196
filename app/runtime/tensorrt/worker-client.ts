import { AppError } from '../../base/errors.ts';
import { ensureAddon } from './installations/addon-file.ts';
import { releaseName } from './installations/installation.ts';
import { blamesGpu, MIXED_RELEASES, noGpuMessage, type LibraryInfo } from './library/library.ts';
import type { LogLine } from './library/log.ts';
import { describeCrash, type Outcome } from './library/outcome.ts';
import type { LayersRequest, LayersResult } from './library/parse.ts';
import { requireInstallation, type Toolchain } from './library/toolchain.ts';
import { WorkerProcess, type RequestOptions } from './worker-process.ts';
import type { WorkerRequests } from './worker/requests.ts';

export type { RequestOptions };

type RequestName = keyof WorkerRequests;
type Params<Name extends RequestName> = Parameters<WorkerRequests[Name]>[0];
type Value<Name extends RequestName> = Awaited<ReturnType<WorkerRequests[Name]>>;

/** One node's import takes milliseconds, but the first builder on a cold GPU can take half a minute. */
const PARSE_HANG_MS = 60_000;
const LOAD_HANG_MS = 120_000;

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
 * One TensorRT in a child process. Requests run one after another. The process starts with the first, lives
 * through many, and is started again after a crash or a cancel. While idle it does not keep its parent alive.
 */
export class TensorRTWorker {
  private process: WorkerProcess | null = null;
  private library: LibraryInfo | null = null;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly lifetime = new AbortController();

  constructor(
    /** Fixed for the worker's life, since a plugin library cannot be unloaded. */
    readonly toolchain: Toolchain,
    /** Hears every line of every request, and of loading the library. */
    private readonly onLog?: (line: LogLine) => void,
  ) {}

  /** Of the process that is running now. */
  get pid(): number | undefined {
    return this.process?.alive ? this.process.pid : undefined;
  }

  /** Loads TensorRT while the caller does something else. A failure shows in the first real request. */
  prestart(): this {
    this.ready().catch(() => {});
    return this;
  }

  /** Loads the library only, which needs no GPU. Throws `no-tensorrt`. */
  info(signal?: AbortSignal): Promise<LibraryInfo> {
    return this.enqueue(signal, async () => this.library!);
  }

  /** Also creates the builder, without which nothing can be parsed. Throws `no-tensorrt`. */
  async ready(signal?: AbortSignal): Promise<LibraryInfo> {
    const outcome = await this.request('createBuilder', {}, { signal, hangMs: LOAD_HANG_MS });
    if (outcome.crash) throw this.loadFailure(outcome, 'while it created a builder');
    return this.library!;
  }

  async parse(request: LayersRequest, options: RequestOptions = {}): Promise<Outcome<LayersResult>> {
    const outcome = await this.request('parse', request, { hangMs: PARSE_HANG_MS, ...options });
    if (outcome.crash) return outcome;
    const { layerOutputsJson, ...result } = outcome.value;
    const layerOutputs = JSON.parse(
      new TextDecoder().decode(layerOutputsJson),
    ) as LayersResult['layerOutputs'];
    return { ...outcome, value: { ...result, layerOutputs } };
  }

  /** Runs a handler of `worker/requests.ts`. Throws what the handler throws, and `no-tensorrt`. */
  request<Name extends RequestName, Event = unknown>(
    name: Name,
    params: Params<Name>,
    options: RequestOptions<Event> = {},
  ): Promise<Outcome<Value<Name>>> {
    const onLog = (line: LogLine) => {
      const message = options.reword ? options.reword(line.message) : line.message;
      if (message !== null) this.onLog?.({ ...line, message });
      options.onLog?.(line);
    };
    return this.enqueue(options.signal, async (process) => {
      const outcome = await process.send(name, params, { ...(options as RequestOptions), onLog });
      // A crash this early is the installation's fault, and no verdict on what was asked.
      if (outcome.crash?.stage === 'builder') throw this.loadFailure(outcome, 'while it created a builder');
      if (outcome.crash?.stage === 'self-test')
        throw this.loadFailure(outcome, `on a trivial model, ${MIXED_RELEASES}`);
      return outcome as Outcome<Value<Name>>;
    });
  }

  /** Kills the process. Requests that have not finished are rejected as cancelled. */
  dispose(): void {
    this.lifetime.abort();
    this.process?.kill(this.lifetime.signal.reason);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  private enqueue<T>(
    cancel: AbortSignal | undefined,
    work: (process: WorkerProcess) => Promise<T>,
  ): Promise<T> {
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

  private async running(signal: AbortSignal): Promise<WorkerProcess> {
    if (this.process?.alive) {
      this.process.keepParentAlive(true);
      await this.process.idle;
      if (this.process.alive) return this.process;
    }
    const installation = requireInstallation(this.toolchain);
    await ensureAddon(installation, signal);
    signal.throwIfAborted();
    const process = (this.process = new WorkerProcess(installation.folder));
    process.keepParentAlive(true);
    try {
      const outcome = await process.send('open', this.toolchain, { onLog: this.onLog, hangMs: LOAD_HANG_MS });
      if (outcome.crash) throw this.loadFailure(outcome, 'while it was being loaded');
      this.library = outcome.value as LibraryInfo;
      await process.idle;
      signal.throwIfAborted();
      return process;
    } catch (error) {
      process.kill(error);
      throw error;
    }
  }

  private loadFailure({ crash, log }: Outcome<unknown>, when: string): AppError {
    const installation = requireInstallation(this.toolchain);
    const said = log.at(-1)?.message.replace(/^\s*what\(\):\s*/, '');
    if (said && installation.product === 'tensorrt' && blamesGpu(said)) {
      return new AppError('no-tensorrt', noGpuMessage(installation, said));
    }
    return new AppError(
      'no-tensorrt',
      `${releaseName(installation)} in ${installation.folder} ${describeCrash(crash!)} ${when}. Run "trtscope doctor".${said ? ` TensorRT said: ${said}` : ''}`,
    );
  }
}
