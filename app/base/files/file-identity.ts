import { fstatSync, statSync, type BigIntStats } from 'node:fs';

/** Of a path or a descriptor. Null when it leads nowhere. */
export function statOf(file: string | number): BigIntStats | null {
  try {
    return typeof file === 'number' ? fstatSync(file, { bigint: true }) : statSync(file, { bigint: true });
  } catch {
    return null;
  }
}

export function isOneFile(a: BigIntStats | null, b: BigIntStats | null): boolean {
  return !!a && !!b && a.dev === b.dev && a.ino === b.ino;
}
