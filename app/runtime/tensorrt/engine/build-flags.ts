/** trtexec's builder flags. One table serves the command line, a pasted line and a copied one. */
import { AppError } from '../../../base/errors.ts';
import { formatMemorySize, parseMemorySize } from '../../../base/memory-size.ts';
import { parseWholeNumber } from '../../profiles/shape-flags.ts';
import { HARDWARE_LEVELS, type BuildSettings } from './settings.ts';

export type BuildOptions = Omit<BuildSettings, 'profiles'>;
export type OptionName = keyof BuildOptions;

export interface BuildFlag {
  readonly flag: string;
  readonly setting: OptionName;
  /** Absent for a switch. */
  readonly placeholder?: string;
  readonly help: string;
  readonly read: (value: string) => BuildOptions[OptionName];
  /** The flag's value; true for a switch that is on; null or false to leave the flag out. */
  readonly write: (options: BuildOptions) => string | number | boolean | null;
}

function toggle(flag: string, setting: OptionName, help: string, on = true): BuildFlag {
  return { flag, setting, help, read: () => on, write: (options) => options[setting] === on };
}

export const BUILD_FLAGS: readonly BuildFlag[] = [
  toggle('fp16', 'fp16', 'use FP16; where networks are strongly typed, the model is converted first'),
  toggle('bf16', 'bf16', 'let the builder use BF16 (TensorRT 10)'),
  toggle('noTF32', 'tf32', 'keep FP32 products at full precision', false),
  toggle('stronglyTyped', 'stronglyTyped', "use exactly the model's types (always so after TensorRT 10)"),
  {
    flag: 'builderOptimizationLevel',
    setting: 'optimizationLevel',
    placeholder: 'N',
    help: '0 (quickest build) to 5 (fastest engine); TensorRT takes 3',
    read: (value) => wholeNumber('builderOptimizationLevel', value, 5),
    write: (options) => options.optimizationLevel,
  },
  {
    flag: 'memPoolSize',
    setting: 'workspaceBytes',
    placeholder: 'workspace:SIZE',
    help: 'limit the scratch memory, as workspace:4G (a bare number is MiB)',
    read: readWorkspace,
    write: ({ workspaceBytes }) => workspaceBytes !== null && `workspace:${formatMemorySize(workspaceBytes)}`,
  },
  {
    flag: 'computeCapabilities',
    setting: 'computeCapabilities',
    placeholder: 'LIST',
    help: 'the GPUs to build for, as 75,86,89,120 (TensorRT-RTX)',
    read: readCapabilities,
    write: (options) => options.computeCapabilities.join(',') || null,
  },
  toggle('useGpu', 'useGpu', "build for this machine's GPU alone (TensorRT-RTX)"),
  {
    flag: 'device',
    setting: 'device',
    placeholder: 'N',
    help: 'the GPU to build and run on',
    read: (value) => wholeNumber('device', value, 1023),
    write: (options) => options.device,
  },
  {
    flag: 'timingCacheFile',
    setting: 'timingCacheFile',
    placeholder: 'FILE',
    help: 'reuse kernel timings from this file, and add the new ones to it',
    read: (value) => value || fail('timingCacheFile', 'a file name', value),
    write: (options) => options.timingCacheFile,
  },
  {
    flag: 'hardwareCompatibilityLevel',
    setting: 'hardwareCompatibility',
    placeholder: 'LEVEL',
    help: HARDWARE_LEVELS.join(', '),
    read: (value) => oneOf('hardwareCompatibilityLevel', value, HARDWARE_LEVELS),
    write: (options) => options.hardwareCompatibility !== 'none' && options.hardwareCompatibility,
  },
  toggle(
    'versionCompatible',
    'versionCompatible',
    'let later releases of this major version load the engine',
  ),
  toggle(
    'excludeLeanRuntime',
    'excludeLeanRuntime',
    'leave the lean runtime out of a version-compatible engine',
  ),
  toggle('refit', 'refit', "allow the engine's weights to be replaced later"),
  {
    flag: 'sparsity',
    setting: 'sparsity',
    placeholder: 'MODE',
    help: 'enable uses sparse kernels where the weights are 2:4 sparse; or disable',
    read: (value) => oneOf('sparsity', value, ['disable', 'enable']) === 'enable',
    write: (options) => options.sparsity && 'enable',
  },
  {
    flag: 'profilingVerbosity',
    setting: 'detailedLayers',
    placeholder: 'LEVEL',
    help: "detailed keeps each layer's types and ONNX nodes in the engine; or layer_names_only",
    read: (value) => oneOf('profilingVerbosity', value, ['layer_names_only', 'detailed']) === 'detailed',
    write: (options) => options.detailedLayers && 'detailed',
  },
];

export function flagOf(setting: OptionName): string {
  return `--${BUILD_FLAGS.find((each) => each.setting === setting)!.flag}`;
}

/** One argument each, not yet quoted for a shell. */
export function formatBuildFlags(options: BuildOptions): string[] {
  return BUILD_FLAGS.flatMap(({ flag, write }) => {
    const value = write(options);
    if (value === null || value === false) return [];
    return [value === true ? `--${flag}` : `--${flag}=${value}`];
  });
}

function readWorkspace(value: string): number {
  const size = /^\s*workspace\s*:(.*)$/is.exec(value)?.[1];
  return parseMemorySize(size ?? '') ?? fail('memPoolSize', 'the workspace alone, as workspace:4G', value);
}

export function readCapabilities(value: string): number[] {
  const capabilities = value.split(',').map((text) => {
    const match = /^(?:sm_?)?(\d{1,2})\.?(\d)$/i.exec(text.trim());
    return match
      ? Number(match[1]! + match[2]!)
      : fail('computeCapabilities', 'a list such as 86,89,120', value);
  });
  return [...new Set(capabilities)].sort((a, b) => a - b);
}

export function wholeNumber(flag: string, value: string, max: number, min = 0): number {
  const number = parseWholeNumber(value) ?? NaN;
  return number >= min && number <= max ? number : fail(flag, `a whole number from ${min} to ${max}`, value);
}

function oneOf<Choice extends string>(flag: string, value: string, choices: readonly Choice[]): Choice {
  const wanted = value.trim().toLowerCase();
  return choices.find((choice) => choice.toLowerCase() === wanted) ?? fail(flag, choices.join(' or '), value);
}

function fail(flag: string, wanted: string, value: string): never {
  throw new AppError('bad-option', `--${flag} takes ${wanted}, not "${value}".`);
}
