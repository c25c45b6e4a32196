/** Reads a trtexec line that someone pasted, or one of our own. */
import { AppError } from '../../base/errors.ts';
import { splitCommands } from '../../base/shell-words.ts';
import type { GivenProfile } from '../../runtime/profiles/profile.ts';
import { parseShapeFlags, SHAPE_FLAGS, type ShapeFlag } from '../../runtime/profiles/shape-flags.ts';
import { BUILD_FLAGS, type BuildOptions } from '../../runtime/tensorrt/engine/build-flags.ts';
import { DEFAULT_SETTINGS } from '../../runtime/tensorrt/engine/settings.ts';

export interface PastedLine {
  readonly options: BuildOptions;
  readonly profiles: readonly GivenProfile[];
  /** What `--onnx` names. */
  readonly modelPath: string | null;
  readonly enginePath: string | null;
  /** What the line asks for that the form will not do. */
  readonly notes: readonly string[];
}

/** These steer trtexec's own timing run or its output, and leave the engine as it is. */
const NO_EFFECT_ON_ENGINE =
  /^(skipInference|buildOnly|explicitBatch|verbose|json|warmUp|duration|iterations|avgRuns|percentile|streams|infStreams|threads|(no|use)(CudaGraph|SpinWait|DataTransfers)|separateProfileRun|loadInputs|dump\w+|export\w+)$/;

export function parseTrtexecLine(text: string): PastedLine {
  const [words = [], ...others] = builderCommands(text);
  const flags = readFlags(words);
  if (!flags.length) {
    throw new AppError(
      'bad-command',
      'That holds no flags. Paste a line such as trtexec --onnx=model.onnx --fp16.',
    );
  }
  let options: BuildOptions = DEFAULT_SETTINGS;
  let modelPath: string | null = null;
  let enginePath: string | null = null;
  const shapeFlags: ShapeFlag[] = [];
  const notes = others.length > 0 ? ['The text holds several commands. Only the first was read.'] : [];
  const unused: string[] = [];
  for (const { flag, value } of flags.flatMap((each) => modernise(each, notes))) {
    const known = BUILD_FLAGS.find((each) => each.flag === flag);
    const shapeFlag = SHAPE_FLAGS.find((each) => each === flag);
    if (known) options = { ...options, [known.setting]: known.read(value) };
    else if (shapeFlag) shapeFlags.push({ flag: shapeFlag, value });
    else if (flag === 'onnx') modelPath = value || null;
    else if (flag === 'saveEngine') enginePath = value || null;
    else if (!NO_EFFECT_ON_ENGINE.test(flag)) unused.push(`--${flag}${value && `=${value}`}`);
  }
  if (unused.length) notes.push(`Left out, since the form has no such setting: ${unused.join(' ')}`);
  return { options, profiles: parseShapeFlags(shapeFlags).profiles, modelPath, enginePath, notes };
}

const BUILDER = /(?:^|[\\/])(?:trtexec|tensorrt_rtx|trtscope)(?:\.\w+)?$/i;
/** Word processors and chat programs turn two hyphens into a dash. */
const FLAG = /^(?:--|[–—]-?)(\w+)(?:=(.*))?$/s;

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

interface Flag {
  readonly flag: string;
  readonly value: string;
}

const TAKES_VALUE = new Set<string>([
  ...SHAPE_FLAGS,
  'onnx',
  'saveEngine',
  ...BUILD_FLAGS.filter((each) => each.placeholder).map((each) => each.flag),
]);

function readFlags(words: readonly string[]): Flag[] {
  return words.flatMap((word, position) => {
    const match = FLAG.exec(word);
    if (!match) return [];
    const flag = match[1]!;
    const next = words[position + 1] ?? '';
    return [{ flag, value: match[2] ?? (TAKES_VALUE.has(flag) && !next.startsWith('--') ? next : '') }];
  });
}

/** Spells older and shorthand flags as today's. */
function modernise({ flag, value }: Flag, notes: string[]): Flag[] {
  if (flag === 'vc') return [{ flag: 'versionCompatible', value }];
  if (flag === 'workspace') return [{ flag: 'memPoolSize', value: `workspace:${value}` }];
  if (flag === 'best') {
    notes.push('--best was taken as --fp16. INT8 and FP8 need Q/DQ nodes in the model.');
    return [{ flag: 'fp16', value }];
  }
  if ((flag === 'sparsity' && value === 'force') || (flag === 'profilingVerbosity' && value === 'none')) {
    return [{ flag: `${flag}=${value}`, value: '' }];
  }
  if (flag !== 'memPoolSize') return [{ flag, value }];
  return value.split(',').map((pool) => {
    if (!/^\s*workspace\s*:/i.test(pool)) return { flag: `memPoolSize=${pool}`, value: '' };
    if (/[KMG]i?B\s*$/i.test(pool)) {
      notes.push(
        `${pool} was taken as it reads. trtexec looks only at the last letter, and takes it for bytes.`,
      );
    }
    return { flag, value: pool };
  });
}
