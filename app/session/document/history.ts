import { AppError } from '../../base/errors.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { FixHistory } from '../../tasks/fix/contract.ts';
import type { Attempt } from '../../tasks/fix/try-change.ts';
import type { Workspace } from './workspace.ts';

/** The steps from a window's file to its working copy. Models share what a step leaves alone, so all are kept. */
export class History {
  private attempts: readonly Attempt[] = [];
  private saved: { readonly model: Model; readonly path: string } | null = null;

  constructor(private readonly workspace: Workspace) {
    workspace.on('document', (document) => {
      if (document?.cause !== 'edit') [this.attempts, this.saved] = [[], null];
    });
  }

  private describe(revision: number): FixHistory {
    const { model } = this.workspace.require(revision);
    const savedTo = this.saved?.model === model ? this.saved.path : null;
    return { revision, steps: this.attempts.map(({ step }) => step), savedTo };
  }

  /** Makes the last of those that were kept the working copy. */
  append(revision: number, attempts: readonly Attempt[]): void {
    const kept = attempts.filter(({ step }) => step.kept);
    if (kept.length) this.moveTo(revision, [...this.attempts, ...kept]);
  }

  undo(revision: number, keep: number): void {
    if (!this.attempts[keep]) throw new AppError('nothing-to-undo', 'There is no such step to undo.');
    this.moveTo(revision, this.attempts.slice(0, keep));
  }

  markSaved(model: Model, path: string): void {
    this.saved = { model, path };
    const { document } = this.workspace;
    if (document) this.workspace.send('fix.historyChanged', this.describe(document.revision));
  }

  private moveTo(revision: number, attempts: readonly Attempt[]): void {
    const { file } = this.workspace.require(revision);
    this.attempts = attempts;
    const document = this.workspace.edit(revision, attempts.at(-1)?.model ?? file.model);
    this.workspace.send('fix.historyChanged', this.describe(document.revision));
  }
}
