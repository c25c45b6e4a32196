/** Copies of files that were dropped on a browser, which tells a page no paths. They last as long as the process. */
import { createWriteStream, mkdirSync, mkdtempSync, rmdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { finished } from 'node:stream/promises';
import { AppError } from '../../base/errors.ts';
import { describeFileError } from '../../base/files/file-error.ts';
import { cacheDir } from '../../base/paths.ts';

const folders = new Map<string, string>();
const files = new Set<string>();

export function isUpload(path: string): boolean {
  return files.has(path);
}

export async function receiveUpload(
  batch: string,
  name: string,
  offset: number,
  bytes: Uint8Array,
): Promise<string> {
  if (name !== basename(name) || /^\.{0,2}$/.test(name))
    throw new AppError('bad-name', `"${name}" is not a file name.`);
  try {
    const path = join(folderOf(batch), name);
    files.add(path);
    await finished(createWriteStream(path, { flags: offset === 0 ? 'w' : 'r+', start: offset }).end(bytes));
    return path;
  } catch (error) {
    throw describeFileError(error, 'write', name);
  }
}

/** In the cache, since a model may not fit in a temporary folder that lives in memory. */
function folderOf(batch: string): string {
  if (folders.size === 0) process.once('exit', removeUploads);
  if (!folders.has(batch)) {
    const parent = join(cacheDir(), 'dropped');
    mkdirSync(parent, { recursive: true });
    folders.set(batch, mkdtempSync(join(parent, 'files-')));
  }
  return folders.get(batch)!;
}

function removeUploads(): void {
  for (const path of files) rmSync(path, { force: true });
  for (const folder of folders.values()) {
    try {
      rmdirSync(folder);
    } catch {
      // The user saved something there, such as an engine, and it stays.
    }
  }
}
