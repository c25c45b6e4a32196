import { StoredJson } from '../../base/files/stored-json.ts';
import type { Declaration } from './declaration.ts';
import { DECLARATIONS_VERSION, validateDeclarations } from './declarations-file.ts';

const FILE = 'operators.json';

/** The declarations made in the app. The file has the format of `--ops`, so it can be passed there as it is. */
export function storedDeclarations(warn: (message: string) => void): StoredJson<{ ops: Declaration[] }> {
  const parse = (stored: Record<string, unknown>) => ({
    ops: validateDeclarations({ schemaVersion: DECLARATIONS_VERSION, ops: [], ...stored }, FILE),
  });
  return new StoredJson({ file: FILE, schemaVersion: DECLARATIONS_VERSION, parse }, warn);
}
