/** A journal is a folder in `unsaved`: `journal.json`, and for each step a model and any weights that it added. */
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { AppError } from '../../base/errors.ts';
import { configDir } from '../../base/paths.ts';
import type { UnsavedWork } from '../api/session.ts';

export const JOURNAL_VERSION = 1;
const KEPT_MS = 30 * 24 * 60 * 60_000;
const ID = /^[0-9a-f-]{36}$/;

const Source = z.object({
  /** Empty for the model's own file. A weights file is named relative to the model's folder, if it lies in it. */
  location: z.string(),
  bytes: z.number(),
  stamp: z.string(),
  /** Null for the few seconds that it takes to read a large file. */
  sha256: z.nullable(z.string()),
});

const Index = z.object({
  schemaVersion: z.literal(JOURNAL_VERSION),
  path: z.string(),
  time: z.number(),
  /** The files that the steps were made on, the model's first. */
  sources: z.array(Source).check(z.minLength(1)),
  steps: z.array(z.object({ model: z.string(), step: z.looseObject({ title: z.string() }) })),
});

export type Source = z.infer<typeof Source>;
export type JournalIndex = z.infer<typeof Index>;
export type StoredJournal = JournalIndex & { readonly id: string };

const root = () => join(configDir(), 'unsaved');

export function journalFolder(id: string): string {
  if (!ID.test(id)) throw new AppError('no-journal', 'There are no such unsaved changes.');
  return join(root(), id);
}

export const indexPath = (id: string): string => join(journalFolder(id), 'journal.json');

export const removeJournal = (id: string): Promise<void> =>
  rm(journalFolder(id), { recursive: true, force: true });

/** Newest first. Those that nobody has claimed for a month are deleted on the way. */
export function readJournals(warn: (message: string) => void): StoredJournal[] {
  const ids = existsSync(root()) ? readdirSync(root()).filter((name) => ID.test(name)) : [];
  return ids.flatMap((id) => readJournal(id, warn) ?? []).sort((a, b) => b.time - a.time);
}

function readJournal(id: string, warn: (message: string) => void): StoredJournal | null {
  const folder = journalFolder(id);
  try {
    // Without an index, its first step is being written, or was when its process died.
    const stored: unknown = existsSync(indexPath(id))
      ? JSON.parse(readFileSync(indexPath(id), 'utf8'))
      : undefined;
    if (Number(Object(stored).schemaVersion) > JOURNAL_VERSION) return null;
    if (Date.now() - statSync(folder).mtimeMs > KEPT_MS) rmSync(folder, { recursive: true });
    else if (stored !== undefined) return { ...Index.parse(stored), id };
  } catch (error) {
    // Its window has just removed it, or it is not this user's to read.
    if ((error as NodeJS.ErrnoException).syscall) return null;
    renameSync(folder, `${folder}.damaged`);
    warn(`A record of unsaved changes is damaged, and cannot be restored. It is kept in ${folder}.damaged.`);
  }
  return null;
}

export function describeJournal({ id, path, time, steps }: StoredJournal): UnsavedWork {
  return { journal: id, path, time, titles: steps.map(({ step }) => step.title) };
}
