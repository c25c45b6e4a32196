import { randomUUID } from 'node:crypto';
import { AppError, toFailure } from '../../base/errors.ts';
import { ModelFileError } from '../../model/onnx/file-fault.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import type { Model } from '../../model/onnx/model.ts';
import { readModel } from '../../model/onnx/read-model.ts';
import type { Attempt } from '../../tasks/fix/try-change.ts';
import type { DocumentInfo } from '../api/session.ts';
import { isUpload } from '../files/uploads.ts';
import { visiblePath } from '../files/visible-path.ts';
import { describeJournal, removeJournal } from '../journal/journal-files.ts';
import { Journal, journalFor, readAttempts } from '../journal/journal.ts';
import { provideSample } from '../samples/samples.ts';
import { modelGraph } from '../view/model-graph.ts';
import { withoutFindings } from './conversion-step.ts';
import { watchDisk } from './disk-watch.ts';
import { Owner } from './owner.ts';
import { Revision } from './revision.ts';
import type { Workspace } from './workspace.ts';

/** Larger weights are not read for their checksums until there is work to lose. */
const READ_AT_ONCE_BYTES = 2 ** 26;

/** What goes with one reading of the file, and is replaced by a reload. */
interface Reading {
  readonly file: ModelFile;
  readonly journal: Journal;
  readonly watch: AbortController;
}

/** One model file, from the moment it is opened until another takes its place. It lasts through edits and reloads. */
export class Document extends Owner {
  private readonly id = randomUUID();
  private readonly savedTo = new WeakMap<Model, string>();
  private loads = 0;
  private reading: Reading | null = null;
  /** Null until the file has been read, and after a failure to read it. */
  current: Revision | null = null;
  /** After the end, settles when its journal has been written. */
  journalLeft = Promise.resolve();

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
    if (!this.current) this.publish('document.changed', { status: 'opening', path });
    try {
      const isSample = await provideSample(path);
      const file = await readModel(path);
      if (isOvertaken()) file.opening.close();
      else this.adopt(file);
      return !isSample && !isOvertaken();
    } catch (error) {
      if (isOvertaken()) return false;
      this.dropSteps();
      this.unload();
      const fault = error instanceof ModelFileError ? error.fault : null;
      this.publish('document.changed', { status: 'failed', path, failure: toFailure(error), fault });
      return false;
    }
  }

  /** Replaces the revision on screen. The file on disk is not touched. */
  show(
    file: ModelFile,
    cause: DocumentInfo['cause'],
    steps: readonly Attempt[],
    undone: readonly Attempt[],
  ): Revision {
    const next = new Revision(this, ++this.workspace.revisionCount, file, steps, undone);
    const { revision, model, index } = next;
    const { path, name, bytes } = file;
    const place = { path, visiblePath: visiblePath(path), isCopy: isUpload(path) };
    const document = { id: this.id, revision, ...place, name, bytes, cause, edited: model !== file.model };
    const graph = modelGraph(index, revision);
    if (cause !== 'edit' && this.workspace.drawsFirst) next.firstDrawing.begin();
    if (steps.length > 0 || file.opening.bytes <= READ_AT_ONCE_BYTES)
      next.firstDrawing.after(() => void file.opening.remember());
    this.current?.end();
    this.current = next;
    this.publish('document.changed', { status: 'open', document, graph });
    void this.recordHistory();
    this.workspace.events.emit('revision', next);
    return next;
  }

  markSaved(model: Model, path: string): void {
    this.savedTo.set(model, path);
    void this.recordHistory();
  }

  /** Looks for steps on this file that an earlier window left unsaved. */
  async offerUnsaved(): Promise<void> {
    const { reading } = this;
    const found = reading && (await journalFor(reading.file, this.workspace));
    if (reading === this.reading)
      this.publish('document.unsavedFound', found && { ...describeJournal(found.journal), fits: found.fits });
  }

  async restore(from: Revision, journal: string): Promise<Revision> {
    try {
      if (from.steps.length > 0) throw new AppError('edited', 'Undo your present changes first.');
      const restored = from.append(await readAttempts(journal, from.file, this.workspace));
      // Only once this window's own journal has them.
      if (await this.recordHistory()) await removeJournal(journal);
      return restored;
    } finally {
      await this.offerUnsaved();
    }
  }

  override replay(): void {
    super.replay();
    this.current?.replay();
    void this.recordHistory();
  }

  /** Ends it at the user's word, who has been asked about any unsaved steps. */
  discard(): void {
    this.dropSteps();
    this.end();
  }

  override end(): void {
    super.end();
    this.unload();
  }

  private adopt(file: ModelFile): void {
    const cause = this.current ? 'reload' : 'open';
    this.dropSteps();
    this.unload();
    const watch = new AbortController();
    this.reading = { file, journal: new Journal(file, this.workspace), watch };
    this.publish('document.diskChanged', null);
    this.publish('document.unsavedFound', null);
    this.show(file, cause, [], []);
    void watchDisk(file, watch.signal, (change) => this.publish('document.diskChanged', change));
    this.offerUnsaved().catch((error: unknown) =>
      this.workspace.warn(
        `Unsaved changes from earlier could not be looked for. ${toFailure(error).message}`,
      ),
    );
  }

  /** For the screen, and in the journal. */
  private async recordHistory(): Promise<boolean> {
    if (!this.current || !this.reading) return false;
    const { revision, steps, undone, model } = this.current;
    const savedTo = this.savedTo.get(model) ?? null;
    this.send('fix.historyChanged', {
      revision,
      steps: steps.map(({ step }) => withoutFindings(step)),
      undone: undone.map(({ step }) => step.title),
      savedTo,
    });
    return this.reading.journal.keep(savedTo ? [] : steps);
  }

  private dropSteps(): void {
    void this.reading?.journal.keep([]);
  }

  private unload(): void {
    this.reading?.watch.abort();
    if (this.reading) this.journalLeft = this.reading.journal.leave();
    this.reading?.file.opening.close();
    this.current?.end();
    this.reading = this.current = null;
  }
}
