import { spawn, type ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { AppError } from '../errors.ts';
import { distPath, workerNode } from '../paths.ts';
import { encodeMessage, MessageDecoder, REPLY_FD, REQUEST_FD, type Reply } from './messages.ts';
import type { Crash, Outcome } from './outcome.ts';

export interface WorkerSetup {
  /** The worker's code is `NAME.worker.ts`. */
  readonly name: string;
  /** Laid over this process's environment. */
  readonly env?: NodeJS.ProcessEnv;
  readonly notStarted: (reason: string) => AppError;
}

export interface SendOptions<Event = unknown> {
  /** The worker has the whole request by the time that it names a stage. */
  readonly onStage?: (stage: string | null) => void;
  /** What the request's handler reports, such as a build's progress. */
  readonly onEvent?: (event: Event) => void;
  /** A line that the worker printed. */
  readonly onOutput?: (line: string, source: 'stdout' | 'stderr') => void;
  /** A message of a type that only this kind of worker sends. */
  readonly onOther?: (message: never) => void;
  /** A worker that gives no sign of progress for this long is killed, and the outcome is a hang. */
  readonly hangMs?: number;
}

interface Pending {
  readonly options: SendOptions;
  readonly timer: NodeJS.Timeout | undefined;
  readonly name: string;
  stage: string | null;
  hung: boolean;
  resolve(outcome: Outcome<unknown>): void;
  reject(error: unknown): void;
}

/** How long the last output of a dead worker is waited for, in case something that it started holds its pipes. */
const DRAIN_MS = 500;

/** One child process on the stock Node, from its start to its death. It takes one request at a time. */
export class WorkerProcess {
  private readonly child: ChildProcess;
  private pending: Pending | null = null;
  private becomeIdle = () => {};
  alive = true;

  /** Settles when the worker has cleaned up after its last request, or has died doing so. */
  idle: Promise<void> = Promise.resolve();

  constructor({ name, env, notStarted }: WorkerSetup) {
    this.child = spawn(workerNode(), [distPath(`${name}.worker.js`)], {
      // Nothing is written to stdin. The worker ends when it closes, which it does however this process ends.
      stdio: ['pipe', 'pipe', 'pipe', 'pipe', 'pipe'],
      env: { ...process.env, NODE_OPTIONS: '', ...env },
      windowsHide: true,
    });
    this.child.on('error', (error) => this.kill(notStarted(error.message)));
    // A broken pipe means that the worker died, which `close` reports.
    for (const pipe of this.pipes) pipe.on('error', () => {});
    const decoder = new MessageDecoder<Reply>(
      (reply) => this.receive(reply),
      // A crash can cut a message short, and a plugin can write to any descriptor. Nothing after that can be trusted.
      () => this.child.kill('SIGABRT'),
    );
    this.pipes[REPLY_FD]?.on('data', (chunk: Buffer) => decoder.push(chunk));
    this.captureOutput('stdout');
    this.captureOutput('stderr');
    this.child.on('exit', () => {
      this.alive = false;
      setTimeout(() => this.letGo(), DRAIN_MS).unref();
    });
    this.child.on('close', (code, signal) => this.reportDeath(signal ?? `exit code ${code}`));
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  /** Throws what the request's handler throws. */
  send<Value>(name: string, body: unknown, options: SendOptions = {}): Promise<Outcome<Value>> {
    this.post(name, body);
    this.idle = new Promise((resolve) => (this.becomeIdle = resolve));
    return new Promise<Outcome<unknown>>((resolve, reject) => {
      const timer = options.hangMs ? setTimeout(() => this.killAsHung(), options.hangMs) : undefined;
      this.pending = { options, timer, name, stage: null, hung: false, resolve, reject };
    }) as Promise<Outcome<Value>>;
  }

  /** A message that gets no answer of its own. */
  post(name: string, body: unknown): void {
    for (const piece of encodeMessage({ name, body })) this.pipes[REQUEST_FD]?.write(piece);
  }

  /** An idle worker must not keep a command from ending. */
  keepParentAlive(keep: boolean): void {
    for (const handle of [this.child, ...this.pipes]) handle[keep ? 'ref' : 'unref']();
  }

  /** Closes the pipes. The worker then ends as it does when its parent has died. */
  letGo(): void {
    for (const pipe of this.pipes) pipe.destroy();
  }

  kill(reason: unknown): void {
    this.alive = false;
    if (this.child.pid) this.child.kill('SIGKILL');
    this.becomeIdle();
    this.take()?.reject(reason);
  }

  private get pipes(): Socket[] {
    return (this.child.stdio as unknown as Socket[] | undefined) ?? [];
  }

  private captureOutput(source: 'stdout' | 'stderr'): void {
    const input = this.child[source];
    if (!input) return;
    createInterface({ input, crlfDelay: Infinity }).on('line', (line) => {
      if (line.trim()) this.pending?.options.onOutput?.(line, source);
    });
  }

  private receive(reply: Reply): void {
    if (reply.type === 'idle') return this.becomeIdle();
    const { pending } = this;
    if (!pending) return;
    pending.timer?.refresh();
    switch (reply.type) {
      case 'stage':
        pending.stage = reply.stage;
        return pending.options.onStage?.(reply.stage);
      case 'event':
        return pending.options.onEvent?.(reply.body);
      case 'result':
        // What the worker printed before it answered is in other pipes, which this turn of the loop also reads.
        clearTimeout(pending.timer);
        return void setImmediate(() => this.take()?.resolve({ value: reply.body, crash: null }));
      case 'failure':
        return this.take()?.reject(new AppError(reply.failure.code, reply.failure.message));
      default:
        pending.options.onOther?.(reply);
    }
  }

  private killAsHung(): void {
    if (this.pending) this.pending.hung = true;
    this.alive = false;
    this.child.kill('SIGKILL');
  }

  private reportDeath(cause: string): void {
    this.becomeIdle();
    // After a result that is already on its way to the caller.
    setImmediate(() => {
      const pending = this.take();
      if (!pending) return;
      const { hung, options, stage, name } = pending;
      const crash: Crash = {
        kind: hung ? 'hang' : 'crash',
        cause: hung ? `no progress for ${options.hangMs! / 1000} s` : cause,
        stage: stage ?? name,
      };
      pending.resolve({ value: null, crash });
    });
  }

  private take(): Pending | null {
    const { pending } = this;
    this.pending = null;
    clearTimeout(pending?.timer);
    return pending;
  }
}
