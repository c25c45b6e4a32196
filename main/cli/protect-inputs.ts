import { sep } from 'node:path';
import type { Command, Option } from 'commander';
import { AppError } from '../../app/base/errors.ts';
import { protectInput, refuseToReplaceInput } from '../../app/base/files/files-in-use.ts';
import { realPath } from '../../app/base/files/real-path.ts';
import { resolveTypedPath } from '../../app/base/files/typed-path.ts';
import { isInside } from '../../app/model/onnx/external-data.ts';
import { parseInputFiles } from '../../app/runtime/profiles/shape-flags.ts';

/** Every other option that takes a path is an input. */
const OUTPUTS = new Set(['--output', '--saveEngine', '--html', '--markdown', '--timingCacheFile']);
/** In a folder of data, the rest may be outputs of an earlier run. */
const DATA_FILE = /\.(np[yz]|pb|png|jpe?g|jfif)$/i;

/** Refuses at once an output that would replace an input, and has every later write checked in the same way. */
export function protectInputs(command: Command): void {
  const valuesOf = (option: Option): string[] =>
    [command.getOptionValue(option.attributeName())].flat().filter((value) => typeof value === 'string');
  const outputOptions = command.options.filter(({ long }) => OUTPUTS.has(long!));
  for (const option of outputOptions.filter(({ flags }) => !/<(dir|folder)>/i.test(flags))) {
    const folder = valuesOf(option).find((path) => path.endsWith('/') || path.endsWith(sep));
    if (folder)
      throw new AppError('bad-option', `${option.long} takes a file name, and ${folder} names a folder.`);
  }
  const outputs = outputOptions.flatMap(valuesOf).map(resolveTypedPath);
  const dataOutputs = outputs.flatMap((path) => realPath(path) ?? []).filter((path) => DATA_FILE.test(path));

  for (const path of command.args) protectInput(path, 'belongs to the original model');
  for (const option of command.options.filter(({ long }) => !OUTPUTS.has(long!))) {
    for (const path of pathsIn(option, valuesOf(option)).map(resolveTypedPath)) {
      const within = dataOutputs.filter((output) => isInside(realPath(path) ?? path, output));
      for (const input of [path, ...within])
        protectInput(input, `is an input of this command, given to ${option.long}`);
    }
  }
  outputs.forEach(refuseToReplaceInput);
}

function pathsIn({ long, flags }: Option, values: string[]): string[] {
  if (long === '--loadInputs') return values.flatMap((list) => parseInputFiles(list)).map(({ path }) => path);
  return /<(file|path|library)>/i.test(flags) ? values : [];
}
