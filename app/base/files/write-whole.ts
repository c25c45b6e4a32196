import { randomBytes } from 'node:crypto';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { open, realpath, stat, type FileHandle } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { assertOrdinaryFile, describeFileError } from './file-error.ts';
import { isOneFile, statOf } from './file-identity.ts';
import { withLock } from './file-lock.ts';
import { refuseFileInUse } from './files-in-use.ts';

export type Content =
  | string
  | Uint8Array
  | ((file: FileHandle) => Promise<void>)
  /** Creates the draft itself, as in `replaceWhole`. */
  | { readonly produce: (draftPath: string) => Promise<void> };

interface Draft {
  readonly target: string;
  readonly draft: string;
}

const unfinished = new Set<string>();
process.once('exit', () => unfinished.forEach(discard));

function discard(draft: string): void {
  unfinished.delete(draft);
  try {
    rmSync(draft, { force: true });
  } catch {
    // Its folder is gone or read-only, and the write that failed for that reason reports it.
  }
}

/** Writes a file whole or not at all. An existing file survives any failure. */
export function writeWhole(path: string, content: Content): Promise<void> {
  return replaceWhole(path, (draft) => fill(draft, content));
}

/** The same, for content that something else writes (a worker, say) to the path that it is handed. */
export async function replaceWhole<T>(path: string, produce: (draftPath: string) => Promise<T>): Promise<T> {
  const { draft, target, result } = await prepare(path, produce);
  try {
    renameSync(draft, target);
    return result;
  } catch (error) {
    throw describeFileError(error, 'write', path);
  } finally {
    discard(draft);
  }
}

/**
 * Writes a file and those that belong to it, all or none. The first never stands beside the others of another
 * writer. `confirm` may throw. It is called before the long work, and again when no other writer can step in.
 */
export async function writeTogether(
  files: readonly (readonly [path: string, content: Content])[],
  confirm: () => Promise<void>,
): Promise<void> {
  const drafts: Draft[] = [];
  const [first] = files[0]!;
  const target = await realpath(first).catch(() => first);
  try {
    if (files.length > 1) await withLock(target, confirm);
    for (const [path, content] of files) drafts.push(await prepare(path, (draft) => fill(draft, content)));
    await withLock(target, async () => {
      await confirm();
      putInPlace(drafts);
    });
  } catch (error) {
    throw describeFileError(error, 'write', first);
  } finally {
    for (const { draft } of drafts) discard(draft);
  }
}

/** The first file leaves first and arrives last, so that even a crash leaves no mixed set. */
function putInPlace(drafts: readonly Draft[]): void {
  const earlier = drafts.length > 1 ? drafts.filter(({ target }) => existsSync(target)) : [];
  const moves = [
    ...earlier.map(({ target, draft }) => [target, `${draft}.earlier`] as const),
    ...drafts.toReversed().map(({ draft, target }) => [draft, target] as const),
  ];
  let done = 0;
  try {
    for (; done < moves.length; done++) renameSync(...moves[done]!);
  } catch (error) {
    for (const [from, to] of moves.slice(0, done).reverse()) renameSync(to, from);
    throw error;
  }
  for (const { draft } of earlier) discard(`${draft}.earlier`);
}

async function fill(draft: string, content: Content): Promise<void> {
  if (typeof content === 'object' && 'produce' in content) return content.produce(draft);
  await using file = await open(draft, 'wx');
  await (typeof content === 'function' ? content(file) : file.writeFile(content));
}

async function prepare<T>(
  path: string,
  produce: (draft: string) => Promise<T>,
): Promise<Draft & { result: T }> {
  refuseFileInUse(path);
  // Through a link, the file that it points to is replaced and the link stays.
  const target = await realpath(path).catch(() => path);
  const existing = await stat(target).catch(() => null);
  if (existing) assertOrdinaryFile(existing, 'write', path);
  // Beside the target, since a rename is atomic only within one file system.
  const draft = join(
    dirname(target),
    `.${basename(target).slice(0, 60)}.${randomBytes(4).toString('hex')}.part`,
  );
  unfinished.add(draft);
  try {
    const result = await produce(draft);
    await using file = await open(draft, 'r+');
    if (existing) await file.chmod(existing.mode);
    await file.sync();
    return { target, draft, result };
  } catch (error) {
    discard(draft);
    throw describeFileError(error, 'write', path);
  }
}

/** Whether two paths name one file, through links too. Guards a user's model against being overwritten. */
export async function isSameFile(first: string, second: string): Promise<boolean> {
  return isOneFile(statOf(first), statOf(second));
}
