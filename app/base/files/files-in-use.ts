/** Files that this process must not replace, whatever it is told to write. */
import { dirname } from 'node:path';
import { AppError } from '../errors.ts';
import { isOneFile, statOf } from './file-identity.ts';
import { realPath } from './real-path.ts';

const inputs = new Map<string, string>();

/** For a process that runs one command. `role` follows the path in a sentence: `is read by --ops`. */
export function protectInput(path: string, role: string): void {
  inputs.set(path, role);
}

/** The open descriptor that a path such as `/dev/stdout` stands for, or the standard one that leads to its file. */
export function descriptorOf(path: string): number | null {
  const number = /\/(\d+)$/.exec(path)?.[1];
  if (number && realPath(dirname(path)) === realPath('/dev/fd')) return Number(number);
  return [1, 2].find((descriptor) => isOneFile(statOf(descriptor), statOf(path))) ?? null;
}

export function refuseToReplaceInput(path: string): void {
  const target = statOf(path);
  for (const [input, role] of inputs) {
    if (target?.isFile() && isOneFile(target, statOf(input)))
      throw new AppError('would-overwrite-input', `${path} ${role}. Choose another name.`);
  }
}

export function refuseFileInUse(path: string): void {
  refuseToReplaceInput(path);
  if (!statOf(path)?.isFile() || descriptorOf(path) === null) return;
  throw new AppError(
    'path-unwritable',
    `Cannot write ${path}: this command's output is redirected to that file.`,
  );
}
