import type { BigIntStats } from 'node:fs';

/** Differs whenever a file was rewritten or replaced. */
export function fileStamp({ ino, size, mtimeNs }: BigIntStats): string {
  return `${ino}:${size}:${mtimeNs}`;
}
