import { statSync, type BigIntStats } from 'node:fs';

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
