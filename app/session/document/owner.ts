import type { Events } from '../api/api.ts';

export type Send = <Name extends keyof Events>(name: Name, payload: Events[Name]) => void;

/** A workspace, a document or a revision. Work is tied to its signal, and once it has ended it tells the screen nothing. */
export class Owner {
  private readonly lifetime = new AbortController();
  private readonly published = new Map<keyof Events, () => void>();
  readonly signal = this.lifetime.signal;

  constructor(private readonly deliver: Send) {}

  readonly send: Send = (name, payload) => {
    if (!this.signal.aborted) this.deliver(name, payload);
  };

  /** Sends an event that holds a state. A page that comes back gets the latest of each name again. */
  readonly publish: Send = (name, payload) => {
    this.published.set(name, () => this.send(name, payload));
    this.send(name, payload);
  };

  replay(): void {
    for (const sendAgain of this.published.values()) sendAgain();
  }

  end(): void {
    this.lifetime.abort();
  }
}
