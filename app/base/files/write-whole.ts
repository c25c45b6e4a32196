import { randomBytes } from 'node:crypto';
import { open, realpath, rename, rm, stat, type FileHandle } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { assertOrdinaryFile, describeFileError } from './file-error.ts';

/** Writes a file whole or not at all. An existing file survives any failure. */
export function writeWhole(
  path: string,
  content: string | Uint8Array | ((file: FileHandle) => Promise<void>),
) {
  return replaceWhole(path, async (draft) => {
    const file = await open(draft, 'wx');
    try {
      await (typeof content === 'function' ? content(file) : file.writeFile(content));
    } finally {
      await file.close();
    }
  });
}

/** The same, for content that something else writes (a worker, say) to the path that it is handed. */
export async function replaceWhole<T>(path: string, produce: (draftPath: string) => Promise<T>): Promise<T> {
  // Through a link, the file that it points to is replaced and the link stays.
  const target = await realpath(path).catch(() => path);
  const existing = await stat(target).catch(() => null);
  if (existing) assertOrdinaryFile(existing, 'write', path);
  // Beside the target, since a rename is atomic only within one file system.
  const draft = join(
    dirname(target),
    `.${basename(target).slice(0, 60)}.${randomBytes(4).toString('hex')}.part`,
  );
  try {
    const result = await produce(draft);
    const file = await open(draft, 'r+');
    try {
      if (existing) await file.chmod(existing.mode);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(draft, target);
    return result;
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw describeFileError(error, 'write', path);
  }
}

/** Whether two paths name one file, through links too. Guards a user's model against being overwritten. */
export async function isSameFile(first: string, second: string): Promise<boolean> {
  const [a, b] = await Promise.all(
    [first, second].map((path) => stat(path, { bigint: true }).catch(() => null)),
  );
  return !!a && !!b && a.dev === b.dev && a.ino === b.ino;
}
