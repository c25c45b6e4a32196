import { spawn, type ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { delimiter } from 'node:path';
import { createInterface } from 'node:readline';
import { AppError } from '../../base/errors.ts';
import { distPath, workerNode } from '../../base/paths.ts';
import { SEVERITIES, type LogLine } from './library/log.ts';
import { encodeMessage, MessageDecoder, REPLY_FD, REQUEST_FD, type Reply } from './library/messages.ts';
import type { Crash, Outcome } from './library/outcome.ts';
import type { NodeInProgress } from './library/parse.ts';

export interface RequestOptions<Event = unknown> {
  /** Kills the worker at once, and rejects the request with the signal's reason. */
  readonly signal?: AbortSignal;
  readonly onLog?: (line: LogLine) => void;
  /** Rewords a line for the worker's own listener, which shows it to the user. Null keeps it from them. */
  readonly reword?: (message: string) => string | null;
  /** The worker has the whole request by the time that it names a stage. */
  readonly onStage?: (stage: string | null) => void;
  /** Up to ten times a second while a parse runs. */
  readonly onNode?: (node: NodeInProgress) => void;
  /** What the request's handler reports, such as a build's progress. */
  readonly onEvent?: (event: Event) => void;
  /** A worker that gives no sign of progress for this long is killed, and the outcome is a hang. */
  readonly hangMs?: number;
}

interface Pending {
  readonly options: RequestOptions;
  readonly log: LogLine[];
  readonly timer: NodeJS.Timeout | null;
  readonly name: string;
  stage: string | null;
  node: NodeInProgress | null;
  hung: boolean;
  resolve(outcome: Outcome<unknown>): void;
  reject(error: unknown): void;
}

/** A verbose build logs millions of lines. Past this many, an outcome keeps only warnings and errors. */
const CHATTER_LIMIT = 50_000;

/** How long the last output of a dead worker is waited for, in case something that it started holds its pipes. */
const DRAIN_MS = 500;

function workerEnvironment(libraryFolder: string): NodeJS.ProcessEnv {
  const { env, platform, arch } = process;
  const before = (first: string, variable: string, separator: string) => ({
    [variable]: [first, env[variable]].filter(Boolean).join(separator),
  });
  return {
    ...env,
    // TensorRT opens its builder resource and its other parts by bare name, so its own folder comes first.
    ...before(libraryFolder, platform === 'win32' ? 'PATH' : 'LD_LIBRARY_PATH', delimiter),
    // A heap in huge pages takes a seventh off a large parse. On some Arm kernels one such page is 512 MiB.
    ...(arch === 'x64' && before('glibc.malloc.hugetlb=1', 'GLIBC_TUNABLES', ':')),
    NODE_OPTIONS: '',
    // Node reads extra certificates at start-up, for 100 ms, and a worker opens no connection.
    NODE_EXTRA_CA_CERTS: undefined,
  };
}

/** One child process, from its start to its death. It takes one request at a time. */
export class WorkerProcess {
  private readonly child: ChildProcess;
  private pending: Pending | null = null;
  private becomeIdle = () => {};
  private dead = false;

  /** Settles when the worker has cleaned up after its last request, or has died doing so. */
  idle: Promise<void> = Promise.resolve();

  constructor(libraryFolder: string) {
    this.child = spawn(workerNode(), [distPath('tensorrt.worker.js')], {
      // Nothing is written to stdin. The addon exits when it closes, which it does however this process ends.
      stdio: ['pipe', 'pipe', 'pipe', 'pipe', 'pipe'],
      env: workerEnvironment(libraryFolder),
      windowsHide: true,
    });
    this.child.on('error', (error) => {
      this.dead = true;
      this.fail(
        new AppError('no-tensorrt', `The process that runs TensorRT did not start: ${error.message}.`),
      );
    });
    // A broken pipe means that the worker died, which `close` reports.
    for (const pipe of this.pipes) pipe.on('error', () => {});
    const decoder = new MessageDecoder<Reply>(
      (reply) => this.receive(reply),
      // A crash can cut a message short, and a plugin can write to any descriptor. Nothing after that can be trusted.
      () => this.child.kill('SIGABRT'),
    );
    this.pipes[REPLY_FD]?.on('data', (chunk: Buffer) => decoder.push(chunk));
    this.captureOutput('stdout', 'info');
    this.captureOutput('stderr', 'warning');
    this.child.on('exit', () => {
      this.dead = true;
      setTimeout(() => this.pipes.forEach((pipe) => pipe.destroy()), DRAIN_MS).unref();
    });
    this.child.on('close', (code, signal) => this.reportDeath(signal ?? `exit code ${code}`));
    this.keepParentAlive(false);
  }

  get alive(): boolean {
    return !this.dead;
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  send(name: string, body: unknown, options: RequestOptions): Promise<Outcome<unknown>> {
    const pieces = encodeMessage({ name, body });
    this.idle = new Promise((resolve) => (this.becomeIdle = resolve));
    return new Promise((resolve, reject) => {
      const timer = options.hangMs ? setTimeout(() => this.killAsHung(), options.hangMs) : null;
      this.pending = { options, log: [], timer, name, stage: null, node: null, hung: false, resolve, reject };
      for (const piece of pieces) this.pipes[REQUEST_FD]?.write(piece);
    });
  }

  /** An idle worker must not keep a command from ending. */
  keepParentAlive(keep: boolean): void {
    for (const handle of [this.child, ...this.pipes]) handle[keep ? 'ref' : 'unref']();
  }

  kill(reason: unknown): void {
    this.dead = true;
    this.child.kill('SIGKILL');
    this.fail(reason);
  }

  private get pipes(): Socket[] {
    return (this.child.stdio as unknown as Socket[] | undefined) ?? [];
  }

  private captureOutput(source: 'stdout' | 'stderr', severity: LogLine['severity']): void {
    const input = this.child[source];
    if (!input) return;
    createInterface({ input, crlfDelay: Infinity }).on('line', (message) => {
      if (message.trim()) this.record({ severity, message, source });
    });
  }

  private receive(reply: Reply): void {
    if (reply.type === 'idle') return this.becomeIdle();
    const { pending } = this;
    if (!pending) return;
    pending.timer?.refresh();
    switch (reply.type) {
      case 'log':
        return this.record({
          severity: SEVERITIES[reply.severity] ?? 'verbose',
          message: reply.message,
          source: 'logger',
        });
      case 'node':
        pending.node = reply.node;
        return pending.options.onNode?.(reply.node);
      case 'stage':
        pending.stage = reply.stage;
        pending.options.onStage?.(reply.stage);
        return;
      case 'event':
        return pending.options.onEvent?.(reply.body);
      case 'result':
        // What the worker printed before it answered is in other pipes, which this turn of the loop also reads.
        if (pending.timer) clearTimeout(pending.timer);
        setImmediate(() => this.take()?.resolve({ value: reply.body, crash: null, log: pending.log }));
        return;
      case 'failure':
        return this.take()?.reject(new AppError(reply.failure.code, reply.failure.message));
    }
  }

  private record(line: LogLine): void {
    if (!this.pending) return;
    const { log, options } = this.pending;
    if (log.length < CHATTER_LIMIT || !['info', 'verbose'].includes(line.severity)) log.push(line);
    options.onLog?.(line);
  }

  private killAsHung(): void {
    if (this.pending) this.pending.hung = true;
    this.dead = true;
    this.child.kill('SIGKILL');
  }

  private reportDeath(cause: string): void {
    this.becomeIdle();
    // After a result that is already on its way to the caller.
    setImmediate(() => {
      const pending = this.take();
      if (!pending) return;
      const { hung, options, log } = pending;
      const stage = pending.stage ?? pending.name;
      const crash: Crash = {
        kind: hung ? 'hang' : 'crash',
        cause: hung ? `no progress for ${options.hangMs! / 1000} s` : cause,
        stage,
        node: stage === 'parse' ? pending.node : null,
      };
      pending.resolve({ value: null, crash, log });
    });
  }

  private fail(reason: unknown): void {
    this.becomeIdle();
    this.take()?.reject(reason);
  }

  private take(): Pending | null {
    const { pending } = this;
    this.pending = null;
    if (pending?.timer) clearTimeout(pending.timer);
    return pending;
  }
}
