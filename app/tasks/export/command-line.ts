/** The command that builds the same engine, for trtscope and for NVIDIA's own tool. */
import { foldWords, type Shell } from '../../base/shell-words.ts';
import { byDimension } from '../../runtime/profiles/named-dimensions.ts';
import type { ProfileInput } from '../../runtime/profiles/profile.ts';
import { formatDimensionFlags, formatShapeFlags } from '../../runtime/profiles/shape-flags.ts';
import { formatBuildFlags } from '../../runtime/tensorrt/engine/build-flags.ts';
import type { BuildSettings } from '../../runtime/tensorrt/engine/settings.ts';
import { parserFlagArguments, type ParserFlags } from '../../runtime/tensorrt/library/parser-flags.ts';

/** What a command needs besides the form's own settings. */
export interface CommandContext {
  readonly shell: Shell;
  readonly modelPath: string;
  readonly inputs: readonly ProfileInput[];
  /** Null where the command would take this installation by itself. */
  readonly tensorrtFolder: string | null;
  readonly parserFlags: ParserFlags;
  readonly pluginFlags: readonly string[];
}

function sharedFlags(context: CommandContext, settings: BuildSettings): string[] {
  return [...formatBuildFlags(settings), ...parserFlagArguments(context.parserFlags), ...context.pluginFlags];
}

/** `plan` are the flags for fixes, a precision and data. */
export function trtscopeCommand(
  context: CommandContext,
  settings: BuildSettings,
  enginePath: string,
  plan: readonly string[] = [],
): string {
  const sizes = formatDimensionFlags(byDimension(context.inputs, settings.profiles));
  const folder = context.tensorrtFolder === null ? [] : [`--tensorrt=${context.tensorrtFolder}`];
  const flags = [
    `--saveEngine=${enginePath}`,
    ...plan,
    ...sizes,
    ...sharedFlags(context, settings),
    ...folder,
  ];
  return foldWords(['trtscope', 'build', context.modelPath, ...flags], context.shell);
}

/** `program` is trtexec, or tensorrt_rtx. Neither can convert a model to FP16, which is for the caller to say. */
export function trtexecCommand(
  program: string,
  context: CommandContext,
  settings: BuildSettings,
  enginePath: string,
): string {
  const flags = [
    `--saveEngine=${enginePath}`,
    ...formatShapeFlags(settings.profiles),
    ...sharedFlags(context, settings),
  ];
  return foldWords([program, `--onnx=${context.modelPath}`, ...flags, '--skipInference'], context.shell);
}
