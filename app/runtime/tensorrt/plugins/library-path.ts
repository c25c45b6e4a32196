import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { assertOrdinaryFile, cannot } from '../../../base/files/file-error.ts';
import { readElf } from '../installations/elf.ts';

/** Made absolute, since the system would look a bare name up on its search path and might load another file. */
export async function resolveLibrary(path: string): Promise<string> {
  const absolute = resolve(path);
  assertOrdinaryFile(await stat(absolute).catch(cannot('read', path)), 'read', path);
  return absolute;
}

/** trtscope takes either kind of library by either flag, but trtexec needs the right one. */
export function pluginFlag(path: string): string {
  const symbols = readElf(path)?.dynamicStrings ?? '';
  const registersItself = symbols.includes('\0getPluginRegistry\0');
  const listsCreators = /\0get(Plugin)?Creators\0/.test(symbols);
  return `--${listsCreators && !registersItself ? 'dynamic' : 'static'}Plugins=${path}`;
}
