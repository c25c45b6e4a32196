import { onTestFinished, vi } from 'vitest';
import { AppError } from '../../app/base/errors.ts';
import type { CallName, CallParams, CallResult, Events, HostMessage } from '../../app/session/api/api.ts';
import type { Host } from '../../app/session/api/host.ts';
import type { JobName } from '../../app/session/api/jobs.ts';
import type { Connection } from '../../app/session/connection.ts';
import { Session } from '../../app/session/session.ts';

/** Stands where the page does: every message goes through JSON text to a real `Connection`. */
export class PageClient {
  readonly session: Session;
  readonly connection: Connection;
  readonly events: (HostMessage & { type: 'event' })[] = [];
  private readonly waiting = new Map<number, (message: HostMessage) => void>();
  private lastId = 0;

  constructor(host: Host = {}) {
    const send = (text: string) => {
      const message = JSON.parse(text) as HostMessage;
      if (message.type === 'event') this.events.push(message);
      else this.waiting.get(message.id)?.(message);
    };
    this.session = new Session(host);
    this.connection = this.session.connect(send);
    onTestFinished(() => this.session.close());
  }

  call<Name extends CallName>(name: Name, params: CallParams<Name>): Promise<CallResult<Name>> {
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      this.waiting.set(id, (message) => {
        this.waiting.delete(id);
        if (message.type === 'result') resolve(message.value as CallResult<Name>);
        if (message.type === 'failure') reject(new AppError(message.failure.code, message.failure.message));
      });
      this.connection.receive(JSON.stringify({ type: 'call', id, name, params }));
    });
  }

  /** As `call`, but as a job. */
  async run<Name extends JobName>(name: Name, params: CallParams<Name>): Promise<CallResult<Name>> {
    await this.call('job.start', { name, params, title: name });
    const { job } = await this.next(
      'job.changed',
      ({ job }) => job.name === name && job.status !== 'running',
    );
    if (job.status !== 'done')
      throw new AppError(job.failure?.code ?? job.status, job.failure?.message ?? job.status);
    return job.result as CallResult<Name>;
  }

  /** Waits for the first such event not yet taken, and takes it. */
  next<Name extends keyof Events>(
    name: Name,
    matches: (payload: Events[Name]) => boolean = () => true,
  ): Promise<Events[Name]> {
    const take = () => {
      const position = this.events.findIndex(
        (event) => event.name === name && matches(event.payload as Events[Name]),
      );
      if (position < 0) throw new Error(`No such "${name}" event came.`);
      return this.events.splice(position, 1)[0]!.payload as Events[Name];
    };
    return vi.waitFor(take, { timeout: 90_000, interval: 10 });
  }

  /** Returns the new revision. */
  async open(path: string): Promise<number> {
    await this.call('document.open', { path });
    const state = await this.next('document.changed', ({ status }) => status !== 'opening');
    if (state.status !== 'open') throw new Error(`${path} did not open: ${JSON.stringify(state)}`);
    return state.document.revision;
  }
}
