/** Lets `trtscope build` take the arguments of a trtexec line as they are. */
import type { Command } from 'commander';
import { AppError } from '../../app/base/errors.ts';
import { resolveTypedPath } from '../../app/base/files/typed-path.ts';
import { translateFlags } from '../../app/tasks/export/translate-flags.ts';
import { formatFlag, type Flag } from '../../app/tasks/export/trtexec-flags.ts';
import { printable } from './terminal.ts';

/** `words` start after the program's name. Those of any other command are returned as they are. */
export function translateTrtexecWords(program: Command, words: readonly string[]): string[] {
  const name = words.findIndex((word, at) => !word.startsWith('-') && !takesValue(program, words[at - 1]));
  if (words[name] !== 'build' || words.some((word) => word === '--help' || word === '-h')) return [...words];
  const build = program.commands.find((command) => command.name() === 'build')!;
  const given: Flag[] = [];
  const others: string[] = [];
  for (let at = name + 1; at < words.length; at++) {
    const word = words[at]!;
    if (word === '--') {
      others.push(...words.slice(at));
      break;
    }
    const [, flag, value] = /^--([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (!flag) others.push(word);
    else
      given.push({
        flag,
        value: value ?? (word === '--onnx' || takesValue(build, word) ? words[++at] : null) ?? null,
      });
  }
  const { flags, differences, unused, refused } = translateFlags(given);
  if (refused.length) {
    const lines = refused.map(
      ({ typed, reason, advice, instead }) =>
        `Cannot take ${typed}. ${reason} ${instead ? `${advice.slice(0, -1)} (${instead}).` : advice}`,
    );
    throw new AppError('bad-option', lines);
  }
  for (const note of [...differences, ...unused]) process.stderr.write(`note: ${printable(note)}\n`);
  const models = flags.flatMap(({ flag, value }) => (flag === 'onnx' && value ? asArgument(value) : []));
  const options = flags.filter(({ flag }) => flag !== 'onnx');
  // A flag that lacks its value stands last, where it cannot swallow the model.
  const lacksValue = (flag: Flag) => flag.value === null && takesValue(build, formatFlag(flag));
  return [
    ...words.slice(0, name + 1),
    ...models,
    ...options.filter((flag) => !lacksValue(flag)).map(formatFlag),
    ...others,
    ...options.filter(lacksValue).map(formatFlag),
  ];
}

function takesValue({ options }: Command, word: string | undefined): boolean {
  return options.some(({ long, required }) => required && long === word);
}

/** No shell expands a `~` after an equals sign, and a leading hyphen would make a flag. */
function asArgument(path: string): string {
  return /^[~-]/.test(path) ? resolveTypedPath(path) : path;
}
