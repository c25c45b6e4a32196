import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { AppError } from '../errors.ts';
import { describeFileError } from './file-error.ts';

/** `fill` writes into a draft, which then becomes a folder that was new or empty. Returns that folder. */
export async function writeNewFolder(path: string, fill: (draft: string) => Promise<void>): Promise<string> {
  const folder = resolve(path);
  let scratch: string | undefined;
  try {
    if (await hasFiles(folder)) {
      throw new AppError(
        'folder-not-empty',
        `${path} already has files in it. Choose a new or empty folder.`,
      );
    }
    await mkdir(dirname(folder), { recursive: true });
    scratch = await mkdtemp(join(dirname(folder), `.${basename(folder).slice(0, 60)}.part`));
    // One level down, since mkdtemp makes a folder that only its owner can read.
    const draft = join(scratch, 'draft');
    await mkdir(draft);
    await fill(draft);
    await moveInto(draft, folder);
    return folder;
  } catch (error) {
    throw describeFileError(error, 'write', path);
  } finally {
    if (scratch) await rm(scratch, { recursive: true, force: true });
  }
}

async function hasFiles(folder: string): Promise<boolean> {
  try {
    return (await readdir(folder)).length > 0;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return false;
    throw error;
  }
}

/** A folder that exists is filled, not replaced: it may be a shell's working directory. */
async function moveInto(draft: string, folder: string): Promise<void> {
  if ((await readdir(folder).catch(() => null)) === null) return rename(draft, folder);
  for (const name of await readdir(draft)) await rename(join(draft, name), join(folder, name));
}
