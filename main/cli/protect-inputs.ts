import type { Command } from 'commander';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { statOf } from '../../app/base/files/file-identity.ts';
import { protectInput, refuseToReplaceInput } from '../../app/base/files/files-in-use.ts';
import { resolveTypedPath } from '../../app/base/files/typed-path.ts';
import { parseInputFiles } from '../../app/runtime/profiles/shape-flags.ts';

/** Every other option that takes a path is an input. */
const OUTPUTS = new Set(['--output', '--saveEngine', '--html', '--markdown', '--timingCacheFile']);
/** In a folder of data, the rest may be outputs of an earlier run. */
const DATA_FILE = /\.(np[yz]|pb|png|jpe?g)$/i;

/** Refuses at once an output that would replace an input, and has every later write checked in the same way. */
export function protectInputs(command: Command): void {
  for (const path of command.args) protectInput(path, 'belongs to the original model');
  const outputs: string[] = [];
  for (const option of command.options) {
    const flag = option.long!;
    const role = `is an input of this command, given to ${flag}`;
    const values = [command.getOptionValue(option.attributeName())]
      .flat()
      .filter((each) => typeof each === 'string');
    if (OUTPUTS.has(flag)) outputs.push(...values);
    else if (flag === '--loadInputs')
      for (const { path } of values.flatMap((list) => parseInputFiles(list)))
        protectInput(resolveTypedPath(path), role);
    else if (/<(file|path|library|model)>/i.test(option.flags))
      for (const path of values.map(resolveTypedPath).flatMap(filesAt)) protectInput(path, role);
  }
  outputs.map(resolveTypedPath).forEach(refuseToReplaceInput);
}

function filesAt(path: string): string[] {
  if (!statOf(path)?.isDirectory()) return [path];
  return readdirSync(path)
    .filter((name) => DATA_FILE.test(name))
    .map((name) => join(path, name));
}
