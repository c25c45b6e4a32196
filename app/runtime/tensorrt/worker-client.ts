import { delimiter } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { WorkerHost } from '../../base/process/worker-host.ts';
import type { SendOptions, WorkerProcess, WorkerSetup } from '../../base/process/worker-process.ts';
import { ensureAddon } from './installations/addon-file.ts';
import { releaseName } from './installations/installation.ts';
import { blamesGpu, MIXED_RELEASES, noGpuMessage, type LibraryInfo } from './library/library.ts';
import { SEVERITIES, type LogLine } from './library/log.ts';
import { describeCrash, type Outcome } from './library/outcome.ts';
import type { LayersRequest, LayersResult, NodeInProgress } from './library/parse.ts';
import { requireInstallation, type Toolchain } from './library/toolchain.ts';
import type { WorkerRequests } from './worker/requests.ts';

export interface RequestOptions<Event = unknown> extends Pick<
  SendOptions<Event>,
  'onStage' | 'onEvent' | 'hangMs'
> {
  /** Kills the worker at once, and rejects the request with the signal's reason. */
  readonly signal?: AbortSignal;
  readonly onLog?: (line: LogLine) => void;
  /** Rewords a line for the worker's own listener, which shows it to the user. Null keeps it from them. */
  readonly reword?: (message: string) => string | null;
  /** Up to ten times a second while a parse runs. */
  readonly onNode?: (node: NodeInProgress) => void;
}

/** Written by the addon itself (native/src/channel.cpp), from any thread. */
type AddonMessage =
  | { readonly type: 'log'; readonly severity: number; readonly message: string }
  | { readonly type: 'node'; readonly node: NodeInProgress };

type RequestName = keyof WorkerRequests;
type Params<Name extends RequestName> = Parameters<WorkerRequests[Name]>[0];
type Value<Name extends RequestName> = Awaited<ReturnType<WorkerRequests[Name]>>;

/** One node's import takes milliseconds, but the first builder on a cold GPU can take half a minute. */
const PARSE_HANG_MS = 60_000;
const LOAD_HANG_MS = 120_000;

/** A verbose build logs millions of lines. Past this many, an outcome keeps only warnings and errors. */
const CHATTER_LIMIT = 50_000;

async function workerSetup(toolchain: Toolchain, signal: AbortSignal): Promise<WorkerSetup> {
  const installation = requireInstallation(toolchain);
  await ensureAddon(installation, signal);
  const before = (first: string, variable: string, separator: string) => ({
    [variable]: [first, process.env[variable]].filter(Boolean).join(separator),
  });
  const env = {
    // TensorRT opens its builder resource and its other parts by bare name, so its own folder comes first.
    ...before(installation.folder, process.platform === 'win32' ? 'PATH' : 'LD_LIBRARY_PATH', delimiter),
    // A heap in huge pages takes a seventh off a large parse. On some Arm kernels one such page is 512 MiB.
    ...(process.arch === 'x64' && before('glibc.malloc.hugetlb=1', 'GLIBC_TUNABLES', ':')),
    // Node reads extra certificates at start-up, for 100 ms, and this worker opens no connection.
    NODE_EXTRA_CA_CERTS: undefined,
  };
  const notStarted = (reason: string) =>
    new AppError('no-tensorrt', `The process that runs TensorRT did not start: ${reason}.`);
  return { name: 'tensorrt', env, notStarted };
}

/** One request, with what TensorRT logged during it and the node that it died on. */
async function send<T>(
  process: WorkerProcess,
  name: string,
  body: unknown,
  options: RequestOptions,
): Promise<Outcome<T>> {
  const log: LogLine[] = [];
  let node: NodeInProgress | null = null;
  const record = (line: LogLine) => {
    if (log.length < CHATTER_LIMIT || !['info', 'verbose'].includes(line.severity)) log.push(line);
    options.onLog?.(line);
  };
  const outcome = await process.send<T>(name, body, {
    ...options,
    onOutput: (message, source) =>
      record({ severity: source === 'stdout' ? 'info' : 'warning', message, source }),
    onOther(said: AddonMessage) {
      if (said.type === 'log')
        record({ severity: SEVERITIES[said.severity] ?? 'verbose', message: said.message, source: 'logger' });
      else {
        node = said.node;
        options.onNode?.(node);
      }
    },
  });
  if (!outcome.crash) return { ...outcome, log };
  return {
    value: null,
    crash: { ...outcome.crash, node: outcome.crash.stage === 'parse' ? node : null },
    log,
  };
}

/** One TensorRT in a child process. Requests run one after another, as `WorkerHost` describes. */
export class TensorRTWorker {
  private library: LibraryInfo | null = null;
  private device: number | null = null;
  private readonly host = new WorkerHost(
    (signal) => workerSetup(this.toolchain, signal),
    (process) => this.open(process),
  );

  constructor(
    /** Fixed for the worker's life, since a plugin library cannot be unloaded. */
    readonly toolchain: Toolchain,
    /** Hears every line of every request, and of loading the library. */
    private readonly onLog?: (line: LogLine) => void,
  ) {}

  /** Of the process that is running now. */
  get pid(): number | undefined {
    return this.host.pid;
  }

  /** Loads TensorRT while the caller does something else. A failure shows in the first real request. */
  prestart(): this {
    this.ready().catch(() => {});
    return this;
  }

  /** Loads the library only, which needs no GPU. Throws `no-tensorrt`. */
  info(signal?: AbortSignal): Promise<LibraryInfo> {
    return this.host.turn(signal, async () => this.library!);
  }

  /** Before the builder exists. The choice outlasts a crash, or the next build would be for the first GPU. */
  async selectGpu(device: number, signal?: AbortSignal): Promise<void> {
    await this.request('selectGpu', { device }, { signal });
    this.device = device;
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
    return this.host.turn(options.signal, async (process) => {
      const outcome = await send<Value<Name>>(process, name, params, {
        ...(options as RequestOptions),
        onLog,
      });
      // A crash this early is the installation's fault, and no verdict on what was asked.
      if (outcome.crash?.stage === 'builder') throw this.loadFailure(outcome, 'while it created a builder');
      if (outcome.crash?.stage === 'self-test')
        throw this.loadFailure(outcome, `on a trivial model, ${MIXED_RELEASES}`);
      return outcome;
    });
  }

  /** The requests after this one get a new process. */
  async restart(signal?: AbortSignal): Promise<void> {
    if (!this.pid) return;
    await this.host.turn(signal, async (process) => process.kill(new Error('It was restarted.')));
  }

  /** Kills the process. Requests that have not finished are rejected as cancelled. */
  dispose(): void {
    this.host[Symbol.dispose]();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  private async open(process: WorkerProcess): Promise<void> {
    const options = { onLog: this.onLog, hangMs: LOAD_HANG_MS };
    const outcome = await send<LibraryInfo>(process, 'open', this.toolchain, options);
    if (outcome.crash) throw this.loadFailure(outcome, 'while it was being loaded');
    this.library = outcome.value;
    if (this.device === null) return;
    const selected = await send(process, 'selectGpu', { device: this.device }, options);
    if (selected.crash) throw this.loadFailure(selected, 'while its GPU was being chosen');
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
