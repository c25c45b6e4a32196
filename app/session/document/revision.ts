import { AppError } from '../../base/errors.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import { indexModel, type ModelIndex } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { LogLine } from '../../runtime/tensorrt/library/log.ts';
import type { Attempt } from '../../tasks/fix/try-change.ts';
import { MOST_LOG_LINES } from '../api/tensorrt.ts';
import { conversionIn, type Conversion } from './conversion-step.ts';
import type { Document } from './document.ts';
import { FirstDrawing } from './first-drawing.ts';
import { Owner } from './owner.ts';

const LOG_BATCH_MS = 100;

/** The document at one point of its history. Node ids, shapes, the verdict and the log hold for one revision. */
export class Revision extends Owner {
  /** The working copy: `file.model` until something is edited. */
  readonly model: Model;
  readonly index: ModelIndex;
  /** The step that lowered its precision, if one did. */
  readonly conversion: Conversion | null;
  readonly firstDrawing = new FirstDrawing(this.signal);
  private logLines: LogLine[] = [];
  private readonly unsentLog: LogLine[] = [];

  constructor(
    readonly document: Document,
    readonly revision: number,
    /** As read from disk. */
    readonly file: ModelFile,
    /** From the file to the working copy. Models share what a step leaves alone, so all are kept. */
    readonly steps: readonly Attempt[],
    /** What Redo brings back, the next first. */
    readonly undone: readonly Attempt[],
  ) {
    super(document.send);
    this.model = steps.at(-1)?.model ?? file.model;
    this.index = indexModel(this.model);
    this.conversion = conversionIn(steps, file.model);
  }

  /** Puts those that were kept after the first `keep` steps. Returns the revision that is then on screen. */
  append(attempts: readonly Attempt[], keep = this.steps.length): Revision {
    const kept = attempts.filter(({ step }) => step.kept);
    return kept.length ? this.moveTo([...this.steps.slice(0, keep), ...kept], []) : this;
  }

  undo(keep: number): void {
    if (!this.steps[keep]) throw new AppError('nothing-to-undo', 'There is no such step to undo.');
    this.moveTo(this.steps.slice(0, keep), [...this.steps.slice(keep), ...this.undone]);
  }

  redo(): Revision {
    const [next, ...later] = this.undone;
    if (!next) throw new AppError('nothing-to-redo', 'There is no step to redo.');
    return this.moveTo([...this.steps, next], later);
  }

  log(line: LogLine): void {
    if (this.unsentLog.push(line) > 1) return;
    setTimeout(() => {
      const lines = this.unsentLog.splice(0);
      this.logLines = this.logLines.concat(lines).slice(-MOST_LOG_LINES);
      this.send('tensorrt.log', { lines, isWhole: false });
    }, LOG_BATCH_MS).unref();
  }

  /** As `log`, but it leaves out the lines that the log has now. */
  logOfNews(): (line: LogLine) => void {
    const known = new Set([...this.logLines, ...this.unsentLog].map(({ message }) => message));
    return (line) => known.has(line.message) || this.log(line);
  }

  override replay(): void {
    super.replay();
    this.send('tensorrt.log', { lines: this.logLines, isWhole: true });
  }

  private moveTo(steps: readonly Attempt[], undone: readonly Attempt[]): Revision {
    this.signal.throwIfAborted();
    return this.document.show(this.file, 'edit', steps, undone);
  }
}
