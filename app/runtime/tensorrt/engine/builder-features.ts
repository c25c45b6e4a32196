/** Which builder options each TensorRT has, so that none is offered in vain or dropped in silence. */
import { compareVersions, type Release } from '../installations/installation.ts';
import { flagOf, type BuildOptions, type OptionName } from './build-flags.ts';
import { DEFAULT_SETTINGS, HARDWARE_LEVELS, type HardwareLevel } from './settings.ts';

export interface BuilderFeatures {
  /** `TensorRT 10.6`. */
  readonly title: string;
  readonly options: readonly OptionName[];
  /** No precision flags exist: the types in the model are the types in the engine. */
  readonly alwaysStronglyTyped: boolean;
  /** The tensors between its fused layers can be read without making them outputs. */
  readonly showsUnfused: boolean;
  readonly computeCapabilities: readonly number[];
  readonly hardwareLevels: readonly HardwareLevel[];
}

export interface SettingProblem {
  readonly setting: OptionName;
  readonly message: string;
}

const EVERYWHERE: readonly OptionName[] = [
  'fp16',
  'tf32',
  'optimizationLevel',
  'workspaceBytes',
  'device',
  'refit',
  'detailedLayers',
];
const WITH_GPU_BUILDER: readonly OptionName[] = [
  'timingCacheFile',
  'hardwareCompatibility',
  'versionCompatible',
  'excludeLeanRuntime',
  'sparsity',
];

export function builderFeatures({ product, version }: Release): BuilderFeatures {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  const since = (first: string) => compareVersions(version, first) >= 0;
  if (product === 'tensorrt-rtx') {
    return {
      title: `TensorRT-RTX ${major}.${minor}`,
      options: [...EVERYWHERE, 'computeCapabilities', 'useGpu'],
      alwaysStronglyTyped: true,
      showsUnfused: true,
      computeCapabilities: [75, 80, 86, 89, 120, ...(since('1.5') ? [121] : [])],
      hardwareLevels: ['none'],
    };
  }
  const weakTyping: OptionName[] = major === 10 ? ['bf16', 'stronglyTyped'] : [];
  return {
    title: `TensorRT ${major}.${minor}`,
    options: [...EVERYWHERE, ...WITH_GPU_BUILDER, ...weakTyping],
    alwaysStronglyTyped: major > 10,
    showsUnfused: since('10.12'),
    computeCapabilities: [],
    hardwareLevels: since('10.9') ? HARDWARE_LEVELS : ['none', 'ampere+'],
  };
}

/** The flag that asks for strong typing, where that is asked for and is a choice. */
export function typingArguments(release: Release | null, stronglyTyped: boolean): string[] {
  return stronglyTyped && release && !builderFeatures(release).alwaysStronglyTyped
    ? [flagOf('stronglyTyped')]
    : [];
}

/** Whether FP16 has to be written into the model, since no builder flag can ask for it. */
export function convertsToFp16(features: BuilderFeatures, options: BuildOptions): boolean {
  return options.fp16 && (features.alwaysStronglyTyped || options.stronglyTyped);
}

export function validateOptions(features: BuilderFeatures, options: BuildOptions): SettingProblem[] {
  const problems: SettingProblem[] = [];
  const add = (setting: OptionName, message: string) => problems.push({ setting, message });
  const has = (setting: OptionName) => features.options.includes(setting);
  for (const setting of Object.keys(options) as (OptionName | 'profiles')[]) {
    if (
      setting === 'profiles' ||
      has(setting) ||
      String(options[setting]) === String(DEFAULT_SETTINGS[setting])
    ) {
      continue;
    }
    // Asking for what is always so does no harm, and trtexec allows it too.
    if (setting === 'stronglyTyped') continue;
    const remedy = setting === 'bf16' ? ' Its precision comes from the model: export that in BF16.' : '';
    add(setting, `${features.title} has no ${flagOf(setting)}.${remedy}`);
  }
  const unknown = options.computeCapabilities.filter((each) => !features.computeCapabilities.includes(each));
  if (has('computeCapabilities') && unknown.length) {
    const known = features.computeCapabilities.join(', ');
    add(
      'computeCapabilities',
      `${features.title} builds for the compute capabilities ${known}, not ${unknown.join(' or ')}.`,
    );
  }
  if (has('useGpu') && options.useGpu && options.computeCapabilities.length) {
    add('useGpu', "Build either for this machine's GPU or for a list of compute capabilities, not both.");
  }
  if (has('hardwareCompatibility') && !features.hardwareLevels.includes(options.hardwareCompatibility)) {
    add('hardwareCompatibility', `${options.hardwareCompatibility} needs TensorRT 10.9 or later.`);
  }
  if (has('excludeLeanRuntime') && options.excludeLeanRuntime && !options.versionCompatible) {
    add('excludeLeanRuntime', 'Only a version-compatible engine has a lean runtime to leave out.');
  }
  if (has('bf16') && options.bf16 && options.stronglyTyped) {
    add('bf16', "A strongly typed network keeps the model's types, so BF16 would have no effect.");
  }
  return problems;
}

/** Puts back the default of each option that this release lacks or refuses. An unknown target drops only itself. */
export function withoutRefused<T extends BuildOptions>(features: BuilderFeatures, asked: T): T {
  const computeCapabilities = asked.computeCapabilities.filter((each) =>
    features.computeCapabilities.includes(each),
  );
  const options = { ...asked, computeCapabilities };
  const refused = validateOptions(features, options).map(({ setting }) => [
    setting,
    DEFAULT_SETTINGS[setting],
  ]);
  const stronglyTyped = options.stronglyTyped && !features.alwaysStronglyTyped;
  return { ...options, stronglyTyped, ...Object.fromEntries(refused) };
}
