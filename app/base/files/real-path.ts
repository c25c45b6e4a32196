import { realpathSync } from 'node:fs';

/** With every link resolved. Null when the path leads nowhere. */
export function realPath(path: string): string | null {
  try {
    return realpathSync.native(path);
  } catch {
    return null;
  }
}
