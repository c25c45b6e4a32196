import { AppError, toFailure } from '../base/errors.ts';
import type { CallContext, CallName, Calls, ClientMessage, Handlers, HostMessage } from './api/api.ts';
import type { Host } from './api/host.ts';
import { Jobs } from './document/jobs.ts';
import { Workspace } from './document/workspace.ts';
import { checkService } from './services/check.ts';
import { extractService } from './services/cut.ts';
import { dataService } from './services/data.ts';
import { diffService } from './services/diff.ts';
import { doctorService } from './services/doctor.ts';
import { buildService } from './services/export.ts';
import { fixService } from './services/fix.ts';
import { customOpsService } from './services/plugins.ts';
import { sessionService } from './services/session.ts';
import { shapeService } from './services/shapes.ts';
import { tensorrtService } from './services/tensorrt.ts';
import { viewService } from './services/view.ts';

type AnyHandler = (params: unknown, context: CallContext) => unknown;

/** The product's end of one page: runs its calls on a workspace of its own. Hosts only carry the text. */
export class Connection {
  readonly workspace = new Workspace((name, payload) => this.post({ type: 'event', name, payload }));
  private readonly handlers: Handlers<Calls>;
  private readonly running = new Map<number, AbortController>();

  /** `prepare` runs before any service, to apply what the command line asked for. */
  constructor(
    private readonly host: Host,
    prepare?: (workspace: Workspace) => void,
  ) {
    const { workspace } = this;
    prepare?.(workspace);
    const jobs = new Jobs(workspace);
    this.handlers = {
      'job.start': (job) => void jobs.run(job, (context) => this.handle(job.name, job.params, context)),
      'job.cancel': ({ id }) => jobs.cancel(id),
      'job.forget': ({ id }) => jobs.forget(id),
      ...sessionService(workspace, host),
      ...viewService(workspace),
      ...tensorrtService(workspace),
      ...customOpsService(workspace),
      ...shapeService(workspace),
      ...checkService(workspace),
      ...buildService(workspace),
      ...dataService(workspace),
      ...diffService(workspace),
      ...doctorService(workspace),
      ...fixService(workspace),
      ...extractService(workspace),
    };
  }

  /** False when the text is no message of `api.ts`. */
  receive(text: string): boolean {
    const message = parseMessage(text);
    if (message?.type === 'cancel') this.running.get(message.id)?.abort();
    else if (message) void this.answer(message);
    return message !== null;
  }

  /** Stops all work of this page, and its workers. */
  close(): void {
    for (const call of this.running.values()) call.abort();
    this.workspace.end();
  }

  private async answer({ id, name, params }: ClientMessage & { type: 'call' }): Promise<void> {
    const call = new AbortController();
    this.running.set(id, call);
    try {
      const value = await this.handle(name, params, { signal: call.signal, progress() {} });
      this.post({ type: 'result', id, value });
    } catch (error) {
      this.post({ type: 'failure', id, failure: toFailure(error) });
    } finally {
      this.running.delete(id);
    }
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

  private post(message: HostMessage): void {
    if (!this.workspace.signal.aborted) this.host.send(JSON.stringify(message));
  }
}

function parseMessage(text: string): ClientMessage | null {
  try {
    const message = JSON.parse(text) as ClientMessage;
    const known = message.type === 'cancel' || (message.type === 'call' && typeof message.name === 'string');
    return known && Number.isInteger(message.id) ? message : null;
  } catch {
    return null;
  }
}
