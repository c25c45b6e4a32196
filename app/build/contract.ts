import type { Cause, Stage } from '../check/contract.ts';
import type { Piece } from '../extract/contract.ts';
import type { DataType } from '../onnx/data-type.ts';
import type { NodeId } from '../onnx/model-index.ts';
import type { Release } from '../tensorrt/installation.ts';
import type { Progress } from './build-progress.ts';
import type { CommandContext } from './command-line.ts';
import type { EngineFacts, Gpu } from './engine.ts';
import type { ProfileInput } from './profile.ts';
import type { BuildSettings, HardwareLevel } from './settings.ts';

export interface BuiltEngine {
  readonly path: string;
  readonly bytes: number;
  /** The builder's own time, without loading, parsing and writing. */
  readonly buildMilliseconds: number;
  readonly tensorrt: Release;
  readonly settings: BuildSettings;
  /** These three are phrases to show. */
  readonly precision: string;
  readonly runsOn: string;
  readonly loadsIn: string;
  /** From `getUsedVCPluginLibraries`, for a version-compatible engine. */
  readonly embeddedPlugins: readonly string[];
  readonly warnings: readonly string[];
}

/** A `.npy` or `.pb` file for one of the model's inputs. */
export interface InputFile {
  readonly name: string;
  readonly path: string;
}

export interface EngineLayer {
  readonly name: string;
  /** Null, like `precision`, unless the engine was built with layer details. */
  readonly type: string | null;
  /** Of its first floating-point or INT8 tensor: `FP32`, `TF32`, `FP16`. */
  readonly precision: string | null;
  /** Several mean that they were fused. One node may also be spread over several layers. */
  readonly nodes: readonly NodeId[];
  readonly milliseconds: number | null;
}

export interface OutputComparison {
  readonly matches: boolean;
  readonly expectedShape: readonly number[];
  /** Null when the shapes differ, or only one side holds a NaN or an infinity. */
  readonly maxDifference: number | null;
  readonly maxRelativeDifference: number | null;
  readonly cosine: number;
}

interface RunTensor {
  readonly name: string;
  readonly dtype: DataType;
  readonly shape: readonly number[];
}

export interface CompletedRun {
  readonly status: 'ran';
  readonly gpu: string;
  readonly profile: number;
  readonly seed: number;
  readonly inputs: readonly (RunTensor & { readonly source: 'seeded' | 'file' })[];
  /** The GPU's time, without copies to and from the host. */
  readonly latency: {
    readonly medianMilliseconds: number;
    readonly p99Milliseconds: number;
    readonly runs: number;
  };
  readonly outputs: readonly (RunTensor & { readonly comparison: OutputComparison | null })[];
  /** The largest `maxRelativeDifference` that counts as a match. */
  readonly tolerance: number;
  /** Why ONNX Runtime gave nothing to compare with. */
  readonly notCompared: string | null;
  readonly layers: readonly EngineLayer[];
}

export type RunReport = CompletedRun | { readonly status: 'not-run' | 'failed'; readonly reason: string };

export interface EngineFault {
  readonly rule: string;
  readonly explanation: string;
  readonly advice: string;
}

export interface EngineContent extends Omit<EngineFacts, 'layersJson' | 'hardwareLevel'> {
  readonly hardwareCompatibility: HardwareLevel;
  readonly layers: readonly EngineLayer[];
}

export interface EngineReport {
  readonly path: string;
  readonly bytes: number;
  /** From the file's header, where its layout is known. */
  readonly builtWith: Release | null;
  /** What tried to load it, and where. */
  readonly tensorrt: Release | null;
  readonly gpu: Gpu | null;
  /** Why it does not load here, and TensorRT's own words on that. */
  readonly faults: readonly EngineFault[];
  readonly messages: readonly string[];
  /** Null unless it loaded. */
  readonly content: EngineContent | null;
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
  /** Empty too when this TensorRT supports none of them. */
  readonly gpus: readonly Gpu[];
  readonly command: CommandContext;
  readonly enginePath: string;
  /** What this model was last exported with. */
  readonly remembered: BuildSettings | null;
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

export interface BuildCalls {
  /** Parses the model, since only TensorRT can tell which inputs are shape tensors. */
  'build.prepare'(params: Subject): ExportForm | ExportFailure;
  /** Goes on through edits and reloads, on the model as it was. Cancel the call to stop it. */
  'build.export'(params: Subject & Remembered): { status: 'built'; engine: BuiltEngine } | ExportFailure;
  /** Checks the model of the last export, which failed. That may take several more builds. */
  'build.explain'(params: Record<string, never>): FailureCause[];
  /** Runs the engine of the last export. */
  'build.run'(params: { files: readonly InputFile[]; seed: number }): RunReport;
  'build.inspect'(params: { path: string; allowHostCode: boolean }): EngineReport;
}

export interface BuildEvents {
  'build.progress': Progress;
}
