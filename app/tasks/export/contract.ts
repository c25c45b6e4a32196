import type { NodeId } from '../../model/onnx/model-index.ts';
import type { Profile, ProfileInput } from '../../runtime/profiles/profile.ts';
import type { Gpu } from '../../runtime/tensorrt/engine/engine.ts';
import type { BuildSettings } from '../../runtime/tensorrt/engine/settings.ts';
import type { Release } from '../../runtime/tensorrt/installations/installation.ts';
import type { Cause, Stage } from '../check/result/contract.ts';
import type { Piece } from '../cut/contract.ts';
import type { PrecisionWish, RecordedTensor } from '../record/contract.ts';
import type { CommandContext } from './command-line.ts';
import type { ProfileText } from './profile-fields.ts';

export interface BuiltEngine {
  readonly path: string;
  readonly bytes: number;
  /** The builder's own time, without loading, parsing and writing. */
  readonly buildMilliseconds: number;
  readonly tensorrt: Release;
  readonly settings: BuildSettings;
  readonly inputs: readonly RecordedTensor[];
  readonly outputs: readonly RecordedTensor[];
  /** The GPU that was current during the build. */
  readonly gpu: Gpu | null;
  /** These three are phrases to show. */
  readonly precision: string;
  readonly runsOn: string;
  readonly loadsIn: string;
  /** From `getUsedVCPluginLibraries`, for a version-compatible engine. */
  readonly embeddedPlugins: readonly string[];
  readonly warnings: readonly string[];
}

/** A piece of the model on screen, with what to call it and what to add to its files' names: `.supported`. */
export interface Cut {
  readonly piece: Piece;
  readonly title: string;
  readonly suffix: string;
}

/** What to export: the working copy of one revision, or a piece of it. */
export interface Subject {
  readonly revision: number;
  readonly cut?: Cut;
}

export interface Remembered {
  readonly enginePath: string;
  readonly settings: BuildSettings;
  /** What the export converts the model to. */
  readonly precision: Pick<PrecisionWish, 'target' | 'maxError'> | null;
}

export interface ExportForm {
  readonly status: 'ready';
  readonly tensorrt: Release;
  /** `model.onnx`, or a phrase for a working copy or a piece. */
  readonly title: string;
  /** False when the command line's model is a file that the user has yet to save. */
  readonly onDisk: boolean;
  /** Some nodes were renamed for the loaded plugins, which NVIDIA's tool would not do. */
  readonly rewrittenForPlugins: boolean;
  /** The verdict on screen is of a strongly typed network, so the form starts with that. */
  readonly stronglyTyped: boolean;
  readonly inputs: readonly ProfileInput[];
  /** Sizes to start from, at which the model runs. Only for dimensions whose names say what they are. Never empty. */
  readonly suggested: readonly ProfileText[];
  /** Empty too when this TensorRT supports none of them. */
  readonly gpus: readonly Gpu[];
  readonly command: CommandContext;
  readonly enginePath: string;
  /** What this model was last exported with. */
  readonly remembered: BuildSettings | null;
}

/** A profile that claims sizes at which the model cannot run. */
export interface SizeRefusal {
  /** The position of that profile. */
  readonly profile: number;
  readonly node: { readonly id: NodeId; readonly label: string };
  /** Full sentences: the sizes, the node, and why. */
  readonly message: string;
  /** The nearest profile that runs, a phrase for what is different in it, and the flags of all profiles. Null when none was found. */
  readonly offer: {
    readonly profile: Profile;
    readonly change: string;
    readonly flags: readonly string[];
  } | null;
}

export interface ExportFailure {
  readonly status: 'failed';
  readonly stage: Stage;
  /** TensorRT's own words, or how it crashed. */
  readonly messages: readonly string[];
}

export interface FailureCause extends Pick<Cause, 'rule' | 'title' | 'explanation' | 'advice'> {
  /** `id` is null unless the node is the one of that id in the model that was given to the export. */
  readonly nodes: readonly { readonly id: NodeId | null; readonly label: string }[];
}
