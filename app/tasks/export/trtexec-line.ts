/** Reads a trtexec line that someone pasted, or one of our own. */
import { AppError } from '../../base/errors.ts';
import { splitCommands } from '../../base/shell-words.ts';
import type { GivenProfile } from '../../runtime/profiles/profile.ts';
import { parseShapeFlags, SHAPE_FLAGS, type ShapeFlag } from '../../runtime/profiles/shape-flags.ts';
import { BUILD_FLAGS, type BuildOptions } from '../../runtime/tensorrt/engine/build-flags.ts';
import { DEFAULT_SETTINGS } from '../../runtime/tensorrt/engine/settings.ts';
import { TARGETS } from '../quantize/result/contract.ts';
import type { PrecisionWish } from '../record/contract.ts';
import type { Remembered } from './contract.ts';
import { translateFlags } from './translate-flags.ts';
import { formatFlag, type Flag } from './trtexec-flags.ts';

export interface PastedLine {
  readonly options: BuildOptions;
  readonly profiles: readonly GivenProfile[];
  /** What `--onnx` names. */
  readonly modelPath: string | null;
  readonly enginePath: string | null;
  readonly precision: Remembered['precision'];
  /** What the line asks for that the form will not do. */
  readonly notes: readonly string[];
}

/** Flags of trtscope's own that concern only its run of the engine, or what it prints. */
const NOT_OF_THE_FORM = new Set(['skipInference', 'verbose', 'json', 'loadInputs', 'dumpProfile']);
const PRECISIONS: readonly string[] = ['auto', 'fp32', ...TARGETS];

export function parseTrtexecLine(text: string): PastedLine {
  const [words = [], ...others] = builderCommands(text);
  const given = readFlags(words);
  if (!given.length) {
    throw new AppError(
      'bad-command',
      'That holds no flags. Paste a line such as trtexec --onnx=model.onnx --fp16.',
    );
  }
  let options: BuildOptions = DEFAULT_SETTINGS;
  let modelPath: string | null = null;
  let enginePath: string | null = null;
  let target: PrecisionWish['target'] | undefined;
  let maxError: number | undefined;
  const shapeFlags: ShapeFlag[] = [];
  const notes = others.length > 0 ? ['The text holds several commands. Only the first was read.'] : [];
  const unused: string[] = [];
  const { flags, differences, refused } = translateFlags(given);
  notes.push(
    ...differences,
    ...refused.map(({ typed, reason, advice }) => `Left out: ${typed}. ${reason} ${advice}`),
  );
  for (const each of flags) {
    const [flag, value] = [each.flag, each.value ?? ''];
    const known = BUILD_FLAGS.find((own) => own.flag === flag);
    const shapeFlag = SHAPE_FLAGS.find((own) => own === flag);
    if (known) options = { ...options, [known.setting]: known.read(value) };
    else if (shapeFlag) shapeFlags.push({ flag: shapeFlag, value });
    else if (flag === 'onnx') modelPath = value || null;
    else if (flag === 'saveEngine') enginePath = value || null;
    else if (flag === 'precision' && PRECISIONS.includes(value)) target = value as PrecisionWish['target'];
    else if (flag === 'max-error' && Number(value) > 0) maxError = Number(value);
    else if (!NOT_OF_THE_FORM.has(flag)) unused.push(formatFlag(each));
  }
  if (unused.length) notes.push(`Left out, since the form has no such setting: ${unused.join(' ')}`);
  const { profiles } = parseShapeFlags(shapeFlags);
  return { options, profiles, modelPath, enginePath, precision: target ? { target, maxError } : null, notes };
}

const BUILDER = /(?:^|[\\/])(?:trtexec|tensorrt_rtx|trtscope)(?:\.\w+)?$/i;
/** Word processors and chat programs turn two hyphens into a dash. */
const FLAG = /^(?:--|[–—]-?)(\w[\w-]*)(?:=(.*))?$/s;

/** The words after the program's name, for each command that runs a builder. Flags with no such name count too. */
function builderCommands(text: string): string[][] {
  // trtexec's log repeats its command after a #, on the first and last lines.
  const logged = /^[^\S\n]*&&&& \w+ [^#\n]*# (.*)/m.exec(text)?.[1];
  const commands: string[][] = [];
  for (const words of splitCommands(logged ?? text)) {
    // A line of flags belongs to the one above, although a comment or a lost backslash may have parted them.
    if (FLAG.test(words[0]!) && commands.length > 0) commands.at(-1)!.push(...words);
    else commands.push(words);
  }
  const hasFlags = (words: string[]) => words.some((word) => FLAG.test(word));
  const named = commands.flatMap((words) => {
    const program = words.findIndex((word) => BUILDER.test(word) && !FLAG.test(word));
    return program < 0 ? [] : [words.slice(program + 1)];
  });
  return (named.some(hasFlags) ? named : commands).filter(hasFlags);
}

const TAKES_VALUE = new Set<string>([
  ...SHAPE_FLAGS,
  'onnx',
  'saveEngine',
  'precision',
  'max-error',
  ...BUILD_FLAGS.filter((each) => each.placeholder).map((each) => each.flag),
]);

function readFlags(words: readonly string[]): Flag[] {
  return words.flatMap((word, position) => {
    const match = FLAG.exec(word);
    if (!match) return [];
    const flag = match[1]!;
    const next = words[position + 1] ?? '';
    return [{ flag, value: match[2] ?? (TAKES_VALUE.has(flag) && !next.startsWith('--') ? next : null) }];
  });
}
