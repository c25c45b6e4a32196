import { EventEmitter } from 'node:events';
import { AppError } from '../../base/errors.ts';
import { Document } from './document.ts';
import { Owner } from './owner.ts';
import type { Revision } from './revision.ts';

/** What one window or browser tab has open, and its line to the screen. */
export class Workspace extends Owner {
  readonly events = new EventEmitter<{ revision: [Revision] }>();
  document: Document | null = null;
  /** Revisions are numbered through all documents, so that a call about a closed one is refused too. */
  revisionCount = 0;

  /** False between one page and the next. */
  hasPage = false;
  /** Whether the page says when it has drawn a graph. */
  drawsFirst = false;
  private readonly unheardWarnings: string[] = [];

  /** Tells the user of something that went wrong outside any call. */
  readonly warn = (message: string): void => {
    if (this.hasPage) this.send('session.notice', { level: 'warning', message });
    else this.unheardWarnings.push(message);
  };

  /** Null while no model is on screen. */
  get current(): Revision | null {
    return this.document?.current ?? null;
  }

  /** The revision that a call was made about. An answer about an earlier one would be a stale verdict. */
  require(revision: number): Revision {
    if (this.current?.revision !== revision) {
      throw new AppError('stale-revision', 'The model has changed since this was asked.');
    }
    return this.current;
  }

  /** Says whether a model of the user's own is now open. A failure goes to the screen. */
  open(path: string): Promise<boolean> {
    this.document?.discard();
    this.document = new Document(this, path);
    return this.document.load();
  }

  welcomePage(): void {
    this.hasPage = true;
    if (this.document) this.document.replay();
    this.replay();
    this.unheardWarnings.splice(0).forEach(this.warn);
  }

  close(): void {
    this.document?.discard();
    this.document = null;
    this.send('document.changed', { status: 'empty' });
  }

  override end(): void {
    super.end();
    this.document?.end();
  }
}
