import type { Events } from '../api/api.ts';

export type Send = <Name extends keyof Events>(name: Name, payload: Events[Name]) => void;

/** A workspace, a document or a revision. Work is tied to its signal, and once it has ended it tells the screen nothing. */
export class Owner {
  private readonly lifetime = new AbortController();
  readonly signal = this.lifetime.signal;

  constructor(private readonly deliver: Send) {}

  readonly send: Send = (name, payload) => {
    if (!this.signal.aborted) this.deliver(name, payload);
  };

  end(): void {
    this.lifetime.abort();
  }
}
