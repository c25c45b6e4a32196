import { toFailure } from '../base/errors.ts';
import type { CallContext, CallName, ClientMessage, HostMessage } from './api/api.ts';
import type { Workspace } from './document/workspace.ts';
import { textForWindow } from './window-wording.ts';

/** One page's line to its session. Hosts only carry the text. */
export class Connection {
  private readonly running = new Map<number, AbortController>();
  private readonly lifetime = new AbortController();
  readonly signal = this.lifetime.signal;

  constructor(
    readonly workspace: Workspace,
    private readonly send: (message: string) => void,
    private readonly handle: (name: CallName, params: unknown, context: CallContext) => Promise<unknown>,
  ) {}

  /** False when the text is no message of `api.ts`. */
  receive(text: string): boolean {
    const message = parseMessage(text);
    if (message?.type === 'cancel') this.running.get(message.id)?.abort();
    else if (message) void this.answer(message);
    return message !== null;
  }

  /** Cancels the calls that the page was waiting for. Jobs go on. */
  close(): void {
    this.lifetime.abort();
    for (const call of this.running.values()) call.abort();
  }

  post(message: HostMessage): void {
    if (!this.signal.aborted) this.send(textForWindow(message));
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
