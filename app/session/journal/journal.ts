import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { AppError, toFailure } from '../../base/errors.ts';
import { writeWhole } from '../../base/files/write-whole.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import type { FixStep } from '../../tasks/fix/contract.ts';
import type { Attempt } from '../../tasks/fix/try-change.ts';
import {
  indexPath,
  JOURNAL_VERSION,
  journalFolder,
  readJournals,
  removeJournal,
  type JournalIndex,
  type StoredJournal,
} from './journal-files.ts';
import { describeSources, hasSources, sumSources } from './sources.ts';
import { readSteps, StepWriter } from './step-models.ts';

interface Window {
  readonly hasPage: boolean;
  warn(message: string): void;
}

/** The windows of this process, by the journals that they are keeping. */
const keepers = new Map<string, Window>();

/** Keeps the unsaved steps on one file on disk, so that they outlive the process. */
export class Journal {
  private readonly id = randomUUID();
  private steps: readonly Attempt[] = [];
  private written: { readonly writer: StepWriter; readonly names: WeakMap<Attempt, string> } | null = null;
  private queue = Promise.resolve(true);

  constructor(
    private readonly file: ModelFile,
    private readonly window: Window,
  ) {
    keepers.set(this.id, window);
  }

  /** Says whether these steps are now on disk. With none, the journal is removed. A failure is told to the user. */
  keep(steps: readonly Attempt[]): Promise<boolean> {
    this.steps = steps;
    return (this.queue = this.queue
      .then(() => this.write())
      .then(
        () => true,
        (error: unknown) => {
          this.window.warn(
            `Save your changes, since they would not survive a crash. ${toFailure(error).message}`,
          );
          return false;
        },
      ));
  }

  /** Once its last write has ended, what it holds is offered to other windows. */
  async leave(): Promise<void> {
    // Checksums that arrive during a write add another.
    for (let awaited; awaited !== this.queue;) await (awaited = this.queue);
    keepers.delete(this.id);
  }

  private async write(): Promise<void> {
    const { id, file, steps } = this;
    // Another window may have taken the journal while this one had no page.
    if (this.written && (steps.length === 0 || !existsSync(journalFolder(id)))) {
      this.written = null;
      await removeJournal(id);
    }
    if (steps.length === 0) return;
    await mkdir(journalFolder(id), { recursive: true, mode: 0o700 });
    const { writer, names } = (this.written ??= {
      writer: new StepWriter(journalFolder(id), file),
      names: new WeakMap(),
    });
    try {
      for (const attempt of steps) {
        await setImmediate();
        if (!names.has(attempt)) names.set(attempt, await writer.write(attempt.model));
      }
    } finally {
      // The steps before one that could not be written are still worth having.
      await this.writeIndex(
        steps.filter((attempt) => names.has(attempt)),
        names,
      );
    }
  }

  private async writeIndex(steps: readonly Attempt[], names: WeakMap<Attempt, string>): Promise<void> {
    const models = steps.map(({ model }) => model);
    const index: JournalIndex = {
      schemaVersion: JOURNAL_VERSION,
      path: this.file.path,
      time: Date.now(),
      sources: describeSources(this.file, models),
      steps: steps.map((attempt) => ({ model: names.get(attempt)!, step: { ...attempt.step } })),
    };
    await writeWhole(indexPath(this.id), JSON.stringify(index));
    // Gigabytes take a while, and the next step must not wait for them.
    void sumSources(this.file, models).then(
      (hasNews) => hasNews && keepers.has(this.id) && this.keep(this.steps),
    );
  }
}

/** Those that no page is showing. */
export function leftJournals(window: Window): StoredJournal[] {
  const isLeft = ({ id }: StoredJournal) => keepers.get(id) !== window && !keepers.get(id)?.hasPage;
  return readJournals(window.warn).filter((journal) => journal.steps.length > 0 && isLeft(journal));
}

/** The newest journal that fits the file. Failing that, the newest for an earlier content of its path. */
export async function journalFor(
  file: ModelFile,
  window: Window,
): Promise<{ journal: StoredJournal; fits: boolean } | null> {
  const journals = leftJournals(window);
  for (const journal of journals) if (await hasSources(file, journal.sources)) return { journal, fits: true };
  const journal = journals.find(({ path }) => path === file.path);
  return journal ? { journal, fits: false } : null;
}

export async function readAttempts(id: string, file: ModelFile, window: Window): Promise<Attempt[]> {
  const journal = leftJournals(window).find((other) => other.id === id);
  if (!journal)
    throw new AppError('no-journal', 'Another window has taken these changes, or discarded them.');
  if (!(await hasSources(file, journal.sources)))
    throw new AppError('model-changed', 'The model’s files have changed since these changes were made.');
  const names = journal.steps.map(({ model }) => model);
  const models = await readSteps(journalFolder(id), names, file).catch(() => {
    throw new AppError('journal-damaged', `Their record in ${journalFolder(id)} is damaged.`);
  });
  return models.map((model, nth) => ({ model, step: journal.steps[nth]!.step as unknown as FixStep }));
}
