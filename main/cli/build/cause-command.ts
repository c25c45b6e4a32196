import type { Command } from 'commander';
import { joinWords, shellOf } from '../../../app/base/shell-words.ts';

/** `run` reads the profiles from the engine. */
const NOT_FOR_RUN = /^--(saveEngine|json|dumpProfile|dim|(min|opt|max)Shapes|profile|tensorrt)$/;

/** The `run` command for an engine that this `build` command made, on the same inputs and with the same settings. */
export function causeCommand(build: Command, modelPath: string, enginePath: string): string {
  const typed = build.parent!.args.slice(1);
  const kept: string[] = [];
  for (let at = 0; at < typed.length; at++) {
    const word = typed[at]!;
    const option = build.options.find(({ long }) => long === word.split('=')[0]);
    if (!option) continue;
    const whole = option.required && !word.includes('=') ? `${word}=${typed[++at]}` : word;
    if (option.long === '--dumpProfile') kept.push('--profilingVerbosity=detailed');
    if (!NOT_FOR_RUN.test(option.long!)) kept.push(whole);
  }
  // This one may also stand before the command's name.
  const { tensorrt } = build.opts<{ tensorrt?: string }>();
  if (tensorrt) kept.push(`--tensorrt=${tensorrt}`);
  const trust = build.getOptionValue('versionCompatible') ? ['--allowHostCode'] : [];
  const words = ['trtscope', 'run', modelPath, `--against=${enginePath}`, ...kept, ...trust];
  return joinWords(words, shellOf(process.platform));
}
