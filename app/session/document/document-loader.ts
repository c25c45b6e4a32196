import { toFailure } from '../../base/errors.ts';
import { ModelFileError } from '../../model/onnx/file-fault.ts';
import { currentStamp } from '../../model/onnx/file-stamp.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import { readModel } from '../../model/onnx/read-model.ts';
import { provideSample } from '../samples/samples.ts';
import type { Workspace } from './workspace.ts';

/** Polled, because change events do not arrive from network and container mounts, where models often lie. */
const POLL_MS = 500;

/** Reads models into a workspace, and tells the screen when the open one changes on disk. */
export class DocumentLoader {
  private attempt = 0;
  private lastPath: string | null = null;
  private poll: NodeJS.Timeout | undefined;

  constructor(private readonly workspace: Workspace) {
    workspace.signal.addEventListener('abort', () => this.stop());
  }

  /** Says whether a model of the user's own is now open. A failure goes to the screen. */
  async open(path: string): Promise<boolean> {
    this.stop();
    this.workspace.close();
    this.lastPath = path;
    this.workspace.send('document.changed', { status: 'opening', path });
    return this.load(path, 'open');
  }

  async reload(): Promise<void> {
    if (this.lastPath === null) return;
    if (this.workspace.document) await this.load(this.lastPath, 'reload');
    else await this.open(this.lastPath);
  }

  close(): void {
    this.stop();
    this.lastPath = null;
    this.workspace.close();
    this.workspace.send('document.changed', { status: 'empty' });
  }

  private async load(path: string, cause: 'open' | 'reload'): Promise<boolean> {
    const attempt = ++this.attempt;
    try {
      const isSample = await provideSample(path);
      const file = await readModel(path);
      if (attempt !== this.attempt) return false;
      this.workspace.show(file, cause);
      this.watch(file);
      return !isSample;
    } catch (error) {
      if (attempt !== this.attempt) return false;
      this.stop();
      this.workspace.close();
      const fault = error instanceof ModelFileError ? error.fault : null;
      this.workspace.send('document.changed', { status: 'failed', path, failure: toFailure(error), fault });
      return false;
    }
  }

  private watch({ path, stamp }: ModelFile): void {
    clearInterval(this.poll);
    let reported: string | null = stamp;
    let previous: string | null = stamp;
    this.poll = setInterval(() => {
      const now = currentStamp(path);
      // An exporter takes a while to write: wait until the file has stood still for one round.
      const settled = now === previous;
      previous = now;
      const revision = this.workspace.document?.revision;
      if (!settled || now === reported || revision === undefined) return;
      reported = now;
      this.workspace.send('document.diskChanged', {
        revision,
        change: now === null ? 'deleted' : 'modified',
      });
    }, POLL_MS).unref();
  }

  private stop(): void {
    this.attempt++;
    clearInterval(this.poll);
  }
}
