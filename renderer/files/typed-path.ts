import { compareNaturally } from '../../app/base/natural-order.ts';
import type { FileRequest, FolderListing } from '../../app/session/api/session.ts';
import { baseName, folderOf } from '../text/paths.ts';

export type FolderEntry = FolderListing['entries'][number];

/** A pasted path often comes with spaces, a byte-order mark or a shell's quotes around it. */
function cleanPath(typed: string): string {
  return typed.trim().replace(/^(["'])(.*)\1$/, '$2');
}

export function withSeparator(folder: string, separator: string): string {
  return folder.endsWith(separator) || folder.endsWith('/') ? folder : folder + separator;
}

/** What is typed, as the folder that it names and the start of a name in it. Relative paths start at `base`. */
export function splitTyped(typed: string, base: string, separator: string): { folder: string; name: string } {
  const text = cleanPath(typed).replace(/^~$/, `~${separator}`);
  const isAbsolute = /^(\/|\\\\|[a-z]:[\\/]|~[\\/])/i.test(text);
  const path = isAbsolute || base === '' ? text : withSeparator(base, separator) + text;
  return { folder: folderOf(path), name: baseName(path) };
}

export function hasExtension(name: string, extensions: readonly string[]): boolean {
  const lower = name.toLowerCase();
  return extensions.length === 0 || extensions.some((extension) => lower.endsWith(`.${extension}`));
}

/** A dot does not make an ending: `minilm-v1.5` and `whisper.en` still need theirs. */
export function withExtension(path: string, extensions: readonly string[]): string {
  return hasExtension(path, extensions) ? path : `${path}.${extensions[0]}`;
}

/** Folders first. Hidden entries show only when `filter` starts with a dot. */
export function visibleEntries(
  entries: readonly FolderEntry[],
  { mode, extensions }: Pick<FileRequest, 'mode' | 'extensions'>,
  filter: string,
): FolderEntry[] {
  const wanted = filter.toLowerCase();
  return entries
    .filter(({ name }) => name.toLowerCase().includes(wanted) && (name[0] !== '.' || wanted[0] === '.'))
    .filter(({ name, isFolder }) => isFolder || (mode !== 'folder' && hasExtension(name, extensions)))
    .sort((a, b) => Number(b.isFolder) - Number(a.isFolder) || compareNaturally(a.name, b.name));
}
