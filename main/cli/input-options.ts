/** trtexec's `--loadInputs`, for every command that runs a model. */
import type { Command } from 'commander';
import type { InputFile } from '../../app/build/contract.ts';
import { parseInputFiles } from '../../app/build/shape-flags.ts';
import { resolveTypedPath } from '../../app/files/typed-path.ts';

export function addInputOptions(command: Command): Command {
  return command.option(
    '--loadInputs <list>',
    'run on these .npy or .pb files, as image:cat.npy,mask:mask.npy',
  );
}

export function readInputOptions(command: Command): InputFile[] {
  const { loadInputs } = command.opts<{ loadInputs?: string }>();
  const files = loadInputs === undefined ? [] : parseInputFiles(loadInputs);
  return files.map(({ name, path }) => ({ name, path: resolveTypedPath(path) }));
}
