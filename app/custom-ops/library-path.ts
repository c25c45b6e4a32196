import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { describeFileError } from '../files/file-error.ts';

/** Made absolute, since the system would look a bare name up on its search path and might load another file. */
export async function resolveLibrary(path: string): Promise<string> {
  const absolute = resolve(path);
  try {
    const stats = await stat(absolute);
    if (!stats.isFile())
      throw Object.assign(new Error(), { code: stats.isDirectory() ? 'EISDIR' : 'ENOTFILE' });
  } catch (error) {
    throw describeFileError(error, 'read', path);
  }
  return absolute;
}
