import { statSync, type BigIntStats } from 'node:fs';
import { basename } from 'node:path';
import { AppError } from '../../base/errors.ts';

/** Differs whenever a file was rewritten or replaced. */
export function fileStamp({ ino, size, mtimeNs }: BigIntStats): string {
  return `${ino}:${size}:${mtimeNs}`;
}

/** Null when the file is gone. */
export function currentStamp(path: string): string | null {
  try {
    return fileStamp(statSync(path, { bigint: true }));
  } catch {
    return null;
  }
}

/** Weights are read from the model's file long after it was opened. In a changed file they lie elsewhere. */
export function assertUnchanged(path: string, stamp: string | undefined): void {
  if (stamp === undefined) return;
  const now = currentStamp(path);
  if (now === stamp) return;
  const what = now === null ? 'has been deleted or moved' : 'has changed on disk';
  throw new AppError('model-changed', `${basename(path)} ${what} since it was opened. Open it again.`);
}
