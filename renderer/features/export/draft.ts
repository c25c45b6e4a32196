/** The form as it is typed, and its way to and from build settings. */
import { formatMemorySize, parseMemorySize } from '../../../app/base/memory-size.ts';
import { needsRange, type GivenProfile } from '../../../app/runtime/profiles/profile.ts';
import type { BuildOptions, OptionName } from '../../../app/runtime/tensorrt/engine/build-flags.ts';
import {
  builderFeatures,
  convertsToFp16,
  validateOptions,
  withoutRefused,
} from '../../../app/runtime/tensorrt/engine/builder-features.ts';
import { engineInputName, fitProfiles } from '../../../app/runtime/tensorrt/engine/network-inputs.ts';
import {
  DEFAULT_SETTINGS,
  isModelName,
  type BuildSettings,
} from '../../../app/runtime/tensorrt/engine/settings.ts';
import type { ReadyForm } from '../../../app/session/api/export.ts';
import { withTargetsFor } from '../../../app/session/precision/fitting-targets.ts';
import {
  readFields,
  writeFields,
  type FieldProblem,
  type ProfileText,
} from '../../../app/tasks/export/profile-fields.ts';
import { parseTrtexecLine } from '../../../app/tasks/export/trtexec-line.ts';
import { TARGETS } from '../../../app/tasks/quantize/result/contract.ts';
import type { PrecisionWish } from '../../../app/tasks/record/contract.ts';
import { baseName, folderOf, replaceExtension } from '../../text/paths.ts';
import { readWish, typedOf, type TypedWish } from '../precision/wish.ts';

export interface Draft {
  readonly options: BuildOptions;
  /** FP32 builds the model as it is. */
  readonly wish: TypedWish;
  readonly workspace: string;
  readonly enginePath: string;
  /** Never empty. */
  readonly profiles: readonly ProfileText[];
  /** The keys of the fields that still hold our suggestion. */
  readonly suggested: readonly string[];
  /** What a pasted line or remembered settings asked for in vain. */
  readonly notes: readonly string[];
}

export interface Reading {
  /** Null until the form is complete and sound. */
  readonly settings: BuildSettings | null;
  /** What the export is to convert the model to. */
  readonly precision: PrecisionWish | null;
  readonly fields: readonly (readonly FieldProblem[])[];
  readonly options: Partial<Record<OptionName | 'enginePath', string>>;
}

const AS_IT_IS: TypedWish = { target: 'fp32', budget: '' };

export function firstDraft(form: ReadyForm): Draft {
  const { remembered, rememberedPrecision, suggested, gpus, enginePath } = form;
  const wish = rememberedPrecision ? typedOf(rememberedPrecision) : AS_IT_IS;
  if (remembered)
    return makeDraft(form, typedAsChecked(form, remembered), wish, remembered.profiles, enginePath);
  const options = { ...DEFAULT_SETTINGS, detailedLayers: gpus.length > 0 };
  return {
    ...makeDraft(form, typedAsChecked(form, options), wish, [], enginePath),
    profiles: suggested,
    suggested: Object.keys(suggested[0]!),
  };
}

function typedAsChecked({ stronglyTyped }: ReadyForm, options: BuildOptions): BuildOptions {
  return stronglyTyped ? { ...options, stronglyTyped } : options;
}

/** For when another TensorRT is picked, or the model changes, while the form holds typed values. */
export function carryDraft(form: ReadyForm, draft: Draft): Draft {
  const { options, wish, notes } = makeDraft(
    form,
    typedAsChecked(form, draft.options),
    draft.wish,
    [],
    draft.enginePath,
  );
  return { ...draft, options, wish, notes };
}

/** Whether the types are written into the model, so that no builder flag has a say in them. */
export function isConverted({ converted }: ReadyForm, { target }: TypedWish): boolean {
  return converted !== null || target !== 'fp32';
}

/** Where the builder has no flag for FP16, that flag means a conversion. A converted working copy takes no second one. */
export function withWish(
  form: ReadyForm,
  options: BuildOptions,
  asked: TypedWish,
): Pick<Draft, 'options' | 'wish'> {
  const isFlagConversion = convertsToFp16(builderFeatures(form.tensorrt), options);
  const target = asked.target === 'fp32' && isFlagConversion ? 'fp16' : asked.target;
  const wish = form.converted ? AS_IT_IS : { ...asked, target };
  const fitting = withTargetsFor(form.converted ?? wish.target, form.tensorrt, options);
  return { wish, options: isConverted(form, wish) ? { ...fitting, fp16: false, bf16: false } : fitting };
}

/** Throws when the line cannot be read. A line without shape flags leaves the sizes as they are. */
export function pasteLine(form: ReadyForm, draft: Draft, line: string): Draft {
  const { options, profiles, modelPath, enginePath, precision, notes } = parseTrtexecLine(line);
  // The line for NVIDIA's tool says the precision only by naming the converted model.
  const named = TARGETS.find(
    (target) => baseName(modelPath ?? '') === baseName(convertedModelPath(form, target)),
  );
  const pasted = makeDraft(
    form,
    options,
    precision ? typedOf(precision) : { ...AS_IT_IS, target: named ?? 'fp32' },
    profiles,
    enginePath ? besideEngine(form, enginePath) : draft.enginePath,
  );
  const misfits = fitProfiles(form.inputs, profiles).problems.filter(
    ({ rule }) => !rule.startsWith('missing'),
  );
  return {
    ...pasted,
    ...(profiles.length ? {} : { profiles: draft.profiles, suggested: draft.suggested }),
    notes: [...notes, ...pasted.notes, ...misfits.map(({ message }) => message)],
  };
}

export function convertedModelPath({ command }: ReadyForm, target: PrecisionWish['target']): string {
  return replaceExtension(command.modelPath, `.${target === 'auto' ? 'converted' : target}.onnx`);
}

/** Any ending that was typed is kept. The end of `minilm-v1.5` is none. */
export function enginePathOf(draft: Draft): string {
  const path = draft.enginePath.trim();
  return /\.[a-z]\w*$/i.test(baseName(path)) ? path : `${path}.engine`;
}

/** The line's own working directory is not known, so the engine stays in the folder that the form offered. */
function besideEngine({ enginePath }: ReadyForm, path: string): string {
  return /^([~/\\]|[a-z]:)/i.test(path) ? path : folderOf(enginePath) + path;
}

function makeDraft(
  form: ReadyForm,
  asked: BuildOptions,
  wish: TypedWish,
  given: readonly GivenProfile[],
  enginePath: string,
): Draft {
  const { inputs, gpus } = form;
  const features = builderFeatures(form.tensorrt);
  const notes = validateOptions(features, asked).map(({ message }) => `Left out: ${message}`);
  let options = withoutRefused(features, asked);
  if (!gpus[options.device ?? 0] && (options.device !== null || options.useGpu || options.refit)) {
    notes.push('Left out: the settings that need a GPU which this machine does not have.');
    options = { ...options, device: null, ...(gpus.length ? {} : { useGpu: false, refit: false }) };
  }
  const profiles = (given.length && inputs.some(needsRange) ? given : [[]]).map((ranges) =>
    writeFields(
      inputs,
      ranges.map((range) => ({ ...range, name: engineInputName(inputs, range.name) })),
    ),
  );
  const workspace = options.workspaceBytes === null ? '' : formatMemorySize(options.workspaceBytes);
  return { ...withWish(form, options, wish), workspace, enginePath, profiles, suggested: [], notes };
}

export function readDraft(form: ReadyForm, draft: Draft): Reading {
  const read = form.inputs.some(needsRange)
    ? draft.profiles.map((text) => readFields(form.inputs, text))
    : [];
  const workspaceBytes = parseMemorySize(draft.workspace);
  const timingCacheFile = draft.options.timingCacheFile?.trim() || null;
  const features = builderFeatures(form.tensorrt);
  const stronglyTyped = isConverted(form, draft.wish)
    ? !features.alwaysStronglyTyped
    : draft.options.stronglyTyped;
  const given = { ...draft.options, workspaceBytes, timingCacheFile, stronglyTyped };
  const options: Reading['options'] = {};
  for (const { setting, message } of validateOptions(features, given)) options[setting] = message;
  if (draft.workspace.trim() && workspaceBytes === null)
    options.workspaceBytes = 'Write a size such as 512M or 4G.';
  if (!draft.enginePath.trim()) options.enginePath = 'Name a file for the engine.';
  else if (/(^|[\\/])(~|\.{0,2})$/.test(draft.enginePath.trim()))
    options.enginePath = 'That names a folder. Add a name for the file.';
  if (isModelName(draft.enginePath.trim()))
    options.enginePath = 'That is the name of a model. Choose another.';
  const profiles = read.flatMap(({ profile }) => (profile ? [profile] : []));
  const converts = draft.wish.target !== 'fp32';
  const precision = converts ? readWish(draft.wish) : null;
  const isSound =
    profiles.length === read.length && Object.keys(options).length === 0 && converts === !!precision;
  return {
    settings: isSound ? { ...given, profiles } : null,
    precision,
    fields: read.map(({ problems }) => problems),
    options,
  };
}
