import { AppError, toFailure } from '../base/errors.ts';
import type { CallContext, CallName, Calls, Handlers } from './api/api.ts';
import type { Host } from './api/host.ts';
import { Connection } from './connection.ts';
import { Jobs } from './document/jobs.ts';
import { checkOf } from './document/revision-check.ts';
import { toolchainOf } from './document/toolchain-state.ts';
import { Workspace } from './document/workspace.ts';
import { checkService } from './services/check.ts';
import { extractService } from './services/cut.ts';
import { dataService } from './services/data.ts';
import { diffService } from './services/diff.ts';
import { doctorService } from './services/doctor.ts';
import { buildService } from './services/export.ts';
import { fixService } from './services/fix.ts';
import { customOpsService } from './services/plugins.ts';
import { precisionService } from './services/precision.ts';
import { sessionService } from './services/session.ts';
import { shapeService } from './services/shapes.ts';
import { tensorrtService } from './services/tensorrt.ts';
import { valuesService } from './services/values.ts';
import { viewService } from './services/view.ts';

type AnyHandler = (params: unknown, context: CallContext) => unknown;

/** The product's end of one window or tab. It outlives its connections, and tells each new one what it has missed. */
export class Session {
  readonly workspace: Workspace = new Workspace((name, payload) => {
    if (this.workspace.hasPage) this.connection?.post({ type: 'event', name, payload });
  });
  private readonly jobs = new Jobs(this.workspace);
  private readonly handlers: Handlers<Calls>;
  private connection: Connection | null = null;
  private hasStarted = false;

  /** `prepare` runs before any service, to apply what the command line asked for. */
  constructor(host: Host, prepare?: (workspace: Workspace) => void) {
    const { workspace, jobs } = this;
    prepare?.(workspace);
    this.handlers = {
      'job.start': (job) => void jobs.run(job, (context) => this.handle(job.name, job.params, context)),
      'job.cancel': ({ id }) => jobs.cancel(id),
      'job.acknowledge': ({ id }) => jobs.acknowledge(id),
      'job.forget': ({ id }) => jobs.forget(id),
      ...sessionService(workspace, host, () => this.greet()),
      ...viewService(workspace),
      ...tensorrtService(workspace),
      ...customOpsService(workspace),
      ...shapeService(workspace),
      ...checkService(workspace),
      ...buildService(workspace),
      ...dataService(workspace),
      ...diffService(workspace),
      ...valuesService(workspace),
      ...doctorService(workspace),
      ...fixService(workspace),
      ...precisionService(workspace),
      ...extractService(workspace),
    };
  }

  /** Takes the place of any earlier connection, which may not have noticed yet that it is dead. */
  connect(send: (message: string) => void): Connection {
    this.connection?.close();
    const connection = new Connection(this.workspace, send, (...call) => this.handle(...call));
    connection.signal.addEventListener('abort', () => (this.workspace.hasPage = false));
    // News about a state that the page has not been told yet would only mislead it.
    if (!this.hasStarted) this.workspace.welcomePage();
    return (this.connection = connection);
  }

  /** Whether a job or a check is under way. */
  get isBusy(): boolean {
    const { current } = this.workspace;
    return this.jobs.isBusy || (current !== null && checkOf(current).isRunning);
  }

  /** Gives TensorRT's memory back. It is loaded again when it is needed. */
  rest(): void {
    toolchainOf(this.workspace).releaseWorker();
  }

  /** Stops all work and the workers at once. Settles when the unsaved steps are in their journal. */
  async close(): Promise<void> {
    this.connection?.close();
    this.workspace.end();
    await this.workspace.document?.journalLeft;
  }

  /** Says whether this is the session's first page. */
  private greet(): boolean {
    const { connection, hasStarted } = this;
    this.hasStarted = true;
    // After the answer, which holds the preferences that the graph is laid out with.
    setImmediate(() => {
      if (connection?.signal.aborted) return;
      if (hasStarted) this.workspace.welcomePage();
      if (!this.workspace.document) this.workspace.send('document.changed', { status: 'empty' });
      this.jobs.replay();
    });
    return !hasStarted;
  }

  private async handle(name: CallName, params: unknown, context: CallContext): Promise<unknown> {
    if (!Object.hasOwn(this.handlers, name))
      throw new AppError('unknown-call', `There is no call "${name}".`);
    try {
      return (await (this.handlers[name] as AnyHandler)(params ?? {}, context)) ?? null;
    } catch (error) {
      // A fault of ours: the page gets the sentence, and the terminal the stack for a bug report.
      if (toFailure(error).code === 'internal') console.error(error);
      throw error;
    }
  }
}
