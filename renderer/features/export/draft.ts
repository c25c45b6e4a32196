/** The form as it is typed, and its way to and from build settings. */
import { formatMemorySize, parseMemorySize } from '../../../app/base/memory-size.ts';
import { needsRange, type GivenProfile } from '../../../app/runtime/profiles/profile.ts';
import type { BuildOptions, OptionName } from '../../../app/runtime/tensorrt/engine/build-flags.ts';
import {
  builderFeatures,
  validateOptions,
  withoutRefused,
} from '../../../app/runtime/tensorrt/engine/builder-features.ts';
import { engineInputName, fitProfiles } from '../../../app/runtime/tensorrt/engine/network-inputs.ts';
import {
  DEFAULT_SETTINGS,
  isModelName,
  type BuildSettings,
} from '../../../app/runtime/tensorrt/engine/settings.ts';
import type { ExportForm } from '../../../app/tasks/export/contract.ts';
import {
  readFields,
  writeFields,
  type FieldProblem,
  type ProfileText,
} from '../../../app/tasks/export/profile-fields.ts';
import { parseTrtexecLine } from '../../../app/tasks/export/trtexec-line.ts';
import { baseName, folderOf, replaceExtension } from '../../text/paths.ts';

export interface Draft {
  readonly options: BuildOptions;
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
  readonly fields: readonly (readonly FieldProblem[])[];
  readonly options: Partial<Record<OptionName | 'enginePath', string>>;
}

export function firstDraft(form: ExportForm): Draft {
  const { remembered, suggested, gpus, enginePath } = form;
  if (remembered) return makeDraft(form, typedAsChecked(form, remembered), remembered.profiles, enginePath);
  const options = { ...DEFAULT_SETTINGS, detailedLayers: gpus.length > 0 };
  return {
    ...makeDraft(form, typedAsChecked(form, options), [], enginePath),
    profiles: suggested,
    suggested: Object.keys(suggested[0]!),
  };
}

function typedAsChecked({ stronglyTyped }: ExportForm, options: BuildOptions): BuildOptions {
  return stronglyTyped ? { ...options, stronglyTyped } : options;
}

/** For when another TensorRT is picked, or the model changes, while the form holds typed values. */
export function carryDraft(form: ExportForm, draft: Draft): Draft {
  const { options, notes } = makeDraft(form, typedAsChecked(form, draft.options), [], draft.enginePath);
  return { ...draft, options, notes };
}

/** Throws when the line cannot be read. A line without shape flags leaves the sizes as they are. */
export function pasteLine(form: ExportForm, draft: Draft, line: string): Draft {
  const { options, profiles, modelPath, enginePath, notes } = parseTrtexecLine(line);
  // The line for NVIDIA's tool says FP16 only by naming the converted model.
  const namesConverted = baseName(modelPath ?? '') === baseName(convertedModelPath(form));
  const pasted = makeDraft(
    form,
    namesConverted ? { ...options, fp16: true } : options,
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

export function convertedModelPath({ command }: ExportForm): string {
  return replaceExtension(command.modelPath, '.fp16.onnx');
}

/** Any ending that was typed is kept. The end of `minilm-v1.5` is none. */
export function enginePathOf(draft: Draft): string {
  const path = draft.enginePath.trim();
  return /\.[a-z]\w*$/i.test(baseName(path)) ? path : `${path}.engine`;
}

/** The line's own working directory is not known, so the engine stays in the folder that the form offered. */
function besideEngine({ enginePath }: ExportForm, path: string): string {
  return /^([~/\\]|[a-z]:)/i.test(path) ? path : folderOf(enginePath) + path;
}

function makeDraft(
  form: ExportForm,
  asked: BuildOptions,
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
  return { options, workspace, enginePath, profiles, suggested: [], notes };
}

export function readDraft(form: ExportForm, draft: Draft): Reading {
  const read = form.inputs.some(needsRange)
    ? draft.profiles.map((text) => readFields(form.inputs, text))
    : [];
  const workspaceBytes = parseMemorySize(draft.workspace);
  const timingCacheFile = draft.options.timingCacheFile?.trim() || null;
  const given = { ...draft.options, workspaceBytes, timingCacheFile };
  const options: Reading['options'] = {};
  for (const { setting, message } of validateOptions(builderFeatures(form.tensorrt), given))
    options[setting] = message;
  if (draft.workspace.trim() && workspaceBytes === null)
    options.workspaceBytes = 'Write a size such as 512M or 4G.';
  if (!draft.enginePath.trim()) options.enginePath = 'Name a file for the engine.';
  else if (/(^|[\\/])(~|\.{0,2})$/.test(draft.enginePath.trim()))
    options.enginePath = 'That names a folder. Add a name for the file.';
  if (isModelName(draft.enginePath.trim()))
    options.enginePath = 'That is the name of a model. Choose another.';
  const profiles = read.flatMap(({ profile }) => (profile ? [profile] : []));
  const isSound = profiles.length === read.length && Object.keys(options).length === 0;
  return {
    settings: isSound ? { ...given, profiles } : null,
    fields: read.map(({ problems }) => problems),
    options,
  };
}
