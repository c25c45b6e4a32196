/** The command that builds the same engine, for trtscope and for NVIDIA's own tool. */
import { foldWords, joinWords, type Shell } from '../../base/shell-words.ts';
import {
  BOUNDS,
  isOpen,
  needsRange,
  rangeLength,
  type Bound,
  type ProfileInput,
} from '../../runtime/profiles/profile.ts';
import { formatShapeFlags, formatShapeList } from '../../runtime/profiles/shape-flags.ts';
import { formatBuildFlags } from '../../runtime/tensorrt/engine/build-flags.ts';
import type { BuildSettings } from '../../runtime/tensorrt/engine/settings.ts';
import { parserFlagArguments, type ParserFlags } from '../../runtime/tensorrt/library/parser-flags.ts';
import { profileFields, type ProfileField, type ProfileText } from './profile-fields.ts';

/** What a command needs besides the form's own settings. */
export interface CommandContext {
  readonly shell: Shell;
  readonly modelPath: string;
  /** Null where the command would take this installation by itself. */
  readonly tensorrtFolder: string | null;
  readonly parserFlags: ParserFlags;
  readonly pluginFlags: readonly string[];
}

function sharedFlags(context: CommandContext, settings: BuildSettings, enginePath: string): string[] {
  return [
    `--saveEngine=${enginePath}`,
    ...formatShapeFlags(settings.profiles),
    ...formatBuildFlags(settings),
    ...parserFlagArguments(context.parserFlags),
    ...context.pluginFlags,
  ];
}

export function trtscopeCommand(
  context: CommandContext,
  settings: BuildSettings,
  enginePath: string,
): string {
  const folder = context.tensorrtFolder === null ? [] : [`--tensorrt=${context.tensorrtFolder}`];
  const flags = [...sharedFlags(context, settings, enginePath), ...folder];
  return foldWords(['trtscope', 'build', context.modelPath, ...flags], context.shell);
}

/** `program` is trtexec, or tensorrt_rtx. Neither can convert a model to FP16, which is for the caller to say. */
export function trtexecCommand(
  program: string,
  context: CommandContext,
  settings: BuildSettings,
  enginePath: string,
): string {
  const flags = sharedFlags(context, settings, enginePath);
  return foldWords([program, `--onnx=${context.modelPath}`, ...flags, '--skipInference'], context.shell);
}

/** The three flags that a model needs, with the suggested sizes where there are any and `<name>` elsewhere. */
export function exampleShapeFlags(
  inputs: readonly ProfileInput[],
  suggested: ProfileText,
  shell: Shell,
): string[] {
  const fields = profileFields(inputs);
  const sizeOf = (field: ProfileField, bound: Bound) => suggested[field.key]?.[bound] ?? `<${field.label}>`;
  const dimsOf = (input: ProfileInput, bound: Bound) => {
    if (input.isShapeTensor) return Array.from({ length: rangeLength(input) ?? 1 }, () => '<value>');
    return input.shape.map((dim, axis) => {
      if (!isOpen(dim)) return dim;
      const field = fields.find(({ uses }) =>
        uses.some((use) => use.input === input.name && use.axis === axis),
      );
      return sizeOf(field!, bound);
    });
  };
  return BOUNDS.map((bound) => {
    const shapes = inputs
      .filter(needsRange)
      .map((input) => ({ name: input.name, dims: dimsOf(input, bound) }));
    return joinWords([`--${bound}Shapes=${formatShapeList(shapes)}`], shell);
  });
}
