import { randomUUID } from 'node:crypto';
import { toFailure } from '../../base/errors.ts';
import { ModelFileError } from '../../model/onnx/file-fault.ts';
import { currentStamp } from '../../model/onnx/file-stamp.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import type { Model } from '../../model/onnx/model.ts';
import { readModel } from '../../model/onnx/read-model.ts';
import type { Attempt } from '../../tasks/fix/try-change.ts';
import type { DocumentInfo } from '../api/session.ts';
import { provideSample } from '../samples/samples.ts';
import { modelGraph } from '../view/model-graph.ts';
import { Owner } from './owner.ts';
import { Revision } from './revision.ts';
import type { Workspace } from './workspace.ts';

/** Polled, because change events do not arrive from network and container mounts, where models often lie. */
const POLL_MS = 500;
/** Larger weights are not read for their checksums until there is work to lose. */
const READ_AT_ONCE_BYTES = 2 ** 26;

/** One model file, from the moment it is opened until another takes its place. It lasts through edits and reloads. */
export class Document extends Owner {
  private readonly id = randomUUID();
  private readonly savedTo = new WeakMap<Model, string>();
  private loads = 0;
  private poll: NodeJS.Timeout | undefined;
  /** Null until the file has been read, and after a failure to read it. */
  current: Revision | null = null;

  constructor(
    readonly workspace: Workspace,
    readonly path: string,
  ) {
    super(workspace.send);
  }

  /** Reads the file, or reads it again. Says whether it is a model of the user's own. */
  async load(): Promise<boolean> {
    const { path } = this;
    const load = ++this.loads;
    const isOvertaken = () => load !== this.loads || this.signal.aborted;
    if (!this.current) this.send('document.changed', { status: 'opening', path });
    try {
      const isSample = await provideSample(path);
      const file = await readModel(path);
      if (isOvertaken()) return false;
      this.show(file, [], this.current ? 'reload' : 'open');
      this.watch(file);
      return !isSample;
    } catch (error) {
      if (isOvertaken()) return false;
      this.unload();
      const fault = error instanceof ModelFileError ? error.fault : null;
      this.send('document.changed', { status: 'failed', path, failure: toFailure(error), fault });
      return false;
    }
  }

  /** Replaces the revision on screen. The file on disk is not touched. */
  show(file: ModelFile, steps: readonly Attempt[], cause: DocumentInfo['cause']): Revision {
    const next = new Revision(this, ++this.workspace.revisionCount, file, steps);
    const { revision, model, index } = next;
    const { path, name, bytes } = file;
    const document = { id: this.id, revision, path, name, bytes, cause, edited: model !== file.model };
    const graph = modelGraph(index, revision);
    if (this.current?.file !== file) this.current?.file.opening.close();
    if (steps.length > 0 || file.opening.bytes <= READ_AT_ONCE_BYTES) void file.opening.remember();
    this.current?.end();
    this.current = next;
    this.send('document.changed', { status: 'open', document, graph });
    this.tellHistory();
    this.workspace.events.emit('revision', next);
    return next;
  }

  markSaved(model: Model, path: string): void {
    this.savedTo.set(model, path);
    this.tellHistory();
  }

  override end(): void {
    super.end();
    this.unload();
  }

  private tellHistory(): void {
    if (!this.current) return;
    const { revision, steps, model } = this.current;
    const savedTo = this.savedTo.get(model) ?? null;
    this.send('fix.historyChanged', { revision, steps: steps.map(({ step }) => step), savedTo });
  }

  private watch({ path, stamp, opening }: ModelFile): void {
    clearInterval(this.poll);
    let reported: string | null = stamp;
    let previous: string | null = stamp;
    this.poll = setInterval(async () => {
      const now = currentStamp(path);
      // An exporter takes a while to write: wait until the file has stood still for one round.
      const settled = now === previous;
      previous = now;
      if (!settled || now === reported) return;
      reported = now;
      if ((await opening.isCurrent()) || this.current?.file.opening !== opening) return;
      this.send('document.diskChanged', { change: now === null ? 'deleted' : 'modified' });
    }, POLL_MS).unref();
  }

  private unload(): void {
    clearInterval(this.poll);
    this.current?.file.opening.close();
    this.current?.end();
    this.current = null;
  }
}
