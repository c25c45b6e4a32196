import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** A path as a user types or pastes it: `~` is the home folder, and Windows' "Copy as path" adds quotes. */
export function resolveTypedPath(typed: string): string {
  const path = typed.replace(/^"(.*)"$/, '$1');
  return /^~($|[\\/])/.test(path) ? join(homedir(), path.slice(1)) : resolve(path);
}
