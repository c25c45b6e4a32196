import { AppError } from '../errors.ts';

const CAUSES: Record<string, string> = {
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EISDIR: 'it is a folder',
  ENOTFILE: 'it is not an ordinary file',
  ENOTDIR: 'a part of the path is not a folder',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file would be larger than the system allows',
  EROFS: 'the file system is read-only',
  ELOOP: 'its links form a loop',
  ENAMETOOLONG: 'the name is too long',
  EIO: 'the disk reported an error',
  ERR_INVALID_ARG_VALUE: 'the name holds a character that no path may',
};

/** A folder, a pipe or a device is refused, in a sentence. */
export function assertOrdinaryFile(
  stats: { isFile(): boolean; isDirectory(): boolean },
  action: 'read' | 'write',
  path: string,
): void {
  if (!stats.isFile())
    throw describeFileError({ code: stats.isDirectory() ? 'EISDIR' : 'ENOTFILE' }, action, path);
}

/** Turns a file system error into a sentence. Any other error is returned as it is. */
export function describeFileError(error: unknown, action: 'read' | 'write', path: string): unknown {
  const code = (error as { code?: unknown } | null)?.code;
  if (error instanceof AppError || typeof code !== 'string') return error;
  const missing = action === 'read' ? 'it does not exist' : 'its folder does not exist';
  const cause = code === 'ENOENT' ? missing : CAUSES[code];
  if (!cause) return error;
  const failure = action === 'read' ? 'path-unreadable' : 'path-unwritable';
  return new AppError(failure, `Cannot ${action} ${path}: ${cause}.`, { cause: error });
}

/** For `.catch(cannot('read', path))`. */
export const cannot = (action: 'read' | 'write', path: string) => (error: unknown) => {
  throw describeFileError(error, action, path);
};
