/** trtexec's `--loadInputs`, for every command that runs a model. */
import type { Command } from 'commander';
import { resolveTypedPath } from '../../app/base/files/typed-path.ts';
import type { InputFile } from '../../app/runtime/data/input-file.ts';
import { parseInputFiles } from '../../app/runtime/profiles/shape-flags.ts';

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
