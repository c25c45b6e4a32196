import { existsSync } from 'node:fs';
import { mkdir, readdir, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, parse } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { cannot, describeFileError } from '../../base/files/file-error.ts';
import type { FolderListing } from '../api/session.ts';

/** Folders first, each kind in natural order. */
export async function listFolder(path: string): Promise<FolderListing> {
  const names = await readdir(path).catch(cannot('read', path));
  const entries = await Promise.all(
    names.map(async (name) => {
      // A broken link is still listed, so that opening it can say what is wrong.
      const stats = await stat(join(path, name)).catch(() => null);
      const facts = {
        isFolder: stats?.isDirectory() ?? false,
        bytes: stats?.size ?? 0,
        modified: stats?.mtimeMs ?? 0,
      };
      return { name, path: join(path, name), ...facts };
    }),
  );
  const byName = new Intl.Collator(undefined, { numeric: true, sensitivity: 'base' });
  entries.sort((a, b) => Number(b.isFolder) - Number(a.isFolder) || byName.compare(a.name, b.name));
  return { path, parent: dirname(path) === path ? null : dirname(path), entries, places: places() };
}

export async function makeFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw describeFileError(error, 'write', path);
    throw new AppError('path-unwritable', `Cannot make the folder ${path}: a file has that name.`);
  });
}

function places(): FolderListing['places'] {
  const home = homedir();
  const hub =
    process.env.HF_HUB_CACHE ?? join(process.env.HF_HOME ?? join(home, '.cache', 'huggingface'), 'hub');
  const candidates = [
    { label: 'Home', path: home },
    { label: 'Working folder', path: process.cwd() },
    { label: 'Downloads', path: join(home, 'Downloads') },
    { label: 'Hugging Face cache', path: hub },
    { label: 'Computer', path: parse(home).root },
  ];
  return candidates.filter(
    ({ path }, at) => existsSync(path) && candidates.findIndex((other) => other.path === path) === at,
  );
}
