import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { cacheDir } from '../../../base/paths.ts';
import { FAMILY_HEADERS } from './family-headers.ts';
import type { AbiFamily, Installation } from './installation.ts';

/** Where set-up keeps the headers that it has fetched, a folder per release. */
export function fetchedHeadersRoot(): string {
  return join(cacheDir(), 'headers');
}

/** The newest headers of a family. Null until its addon has been compiled from them. */
export function fetchedHeaders(family: AbiFamily): string | null {
  const folder = join(fetchedHeadersRoot(), FAMILY_HEADERS[family].folder);
  return existsSync(folder) ? folder : null;
}

/** The folder with `NvInfer.h` to compile against for an installation: its own, or else its family's. */
export function headersFor({ includeDir, family }: Installation): string | null {
  return includeDir ?? (family && fetchedHeaders(family));
}
