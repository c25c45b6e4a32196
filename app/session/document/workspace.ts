import { EventEmitter } from 'node:events';
import { AppError } from '../../base/errors.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import { indexModel, type ModelIndex } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { Events } from '../api/api.ts';
import type { DocumentInfo } from '../api/session.ts';
import { FirstDraw } from './first-draw.ts';

export interface OpenDocument {
  readonly revision: number;
  readonly cause: DocumentInfo['cause'];
  /** As read from disk. */
  readonly file: ModelFile;
  /** The working copy: `file.model` until something is edited. */
  readonly model: Model;
  readonly index: ModelIndex;
  /** Aborted when another revision replaces this one. Tie all work on it to this. */
  readonly signal: AbortSignal;
  /** Heavy work that nobody asked for waits for `firstDraw.done`. */
  readonly firstDraw: FirstDraw;
}

/** What one window or browser tab has open, and its line to the screen. */
export class Workspace extends EventEmitter<{ document: [OpenDocument | null] }> {
  private current: OpenDocument | null = null;
  private revision = 0;
  private revisionLifetime = new AbortController();
  private readonly lifetime = new AbortController();

  /** Aborted when the window goes away. */
  readonly signal = this.lifetime.signal;

  constructor(readonly send: <Name extends keyof Events>(name: Name, payload: Events[Name]) => void) {
    super();
  }

  /** Tells the user of something that went wrong outside any call. */
  readonly warn = (message: string): void => this.send('session.notice', { level: 'warning', message });

  get document(): OpenDocument | null {
    return this.current;
  }

  /** The document that a call was made about. An answer about an earlier one would be a stale verdict. */
  require(revision: number): OpenDocument {
    if (this.current?.revision !== revision) {
      throw new AppError('stale-revision', 'The model has changed since this was asked.');
    }
    return this.current;
  }

  show(file: ModelFile, cause: 'open' | 'reload'): OpenDocument {
    return this.replace(file, file.model, cause);
  }

  /** Makes `model` the working copy. The file on disk is not touched. */
  edit(revision: number, model: Model): OpenDocument {
    return this.replace(this.require(revision).file, model, 'edit');
  }

  close(): void {
    this.revisionLifetime.abort();
    this.current = null;
    this.emit('document', null);
  }

  dispose(): void {
    this.close();
    this.lifetime.abort();
  }

  private replace(file: ModelFile, model: Model, cause: OpenDocument['cause']): OpenDocument {
    const index = indexModel(model);
    this.revisionLifetime.abort();
    this.revisionLifetime = new AbortController();
    const { signal } = this.revisionLifetime;
    const firstDraw = new FirstDraw(signal);
    const document = { revision: ++this.revision, cause, file, model, index, signal, firstDraw };
    this.current = document;
    const { path, name, bytes } = file;
    this.send('document.changed', {
      status: 'open',
      document: { revision: document.revision, path, name, bytes, cause, edited: model !== file.model },
    });
    this.emit('document', document);
    return document;
  }
}

/** State that a subject keeps per workspace and shares with others: `const checkOf = perWorkspace(…)`. */
export function perWorkspace<T>(create: (workspace: Workspace) => T): (workspace: Workspace) => T {
  const made = new WeakMap<Workspace, T>();
  return (workspace) => {
    if (!made.has(workspace)) made.set(workspace, create(workspace));
    return made.get(workspace)!;
  };
}
