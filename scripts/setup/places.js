import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** The same folder as `cacheDir` in app/paths.ts, which cannot be imported before anything is installed. */
export function cacheDir(...parts) {
  const base = process.env[process.platform === 'win32' ? 'LOCALAPPDATA' : 'XDG_CACHE_HOME'];
  return join(
    process.env.TRTSCOPE_CACHE_DIR ?? join(base || join(homedir(), '.cache'), 'trtscope'),
    ...parts,
  );
}
