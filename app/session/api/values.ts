/** A run of the open model, as the screen gets it. docs/values.md says what the figures mean. */
import type { DataType } from '../../model/onnx/data-type.ts';
import type { NodeId, TensorId } from '../../model/onnx/model-index.ts';
import type { DataChoice } from '../../runtime/data/data-choice.ts';
import type { BuildSettings } from '../../runtime/tensorrt/engine/settings.ts';
import type {
  ComparisonVerdict,
  RunSource,
  SavedRepro,
  TensorComparison,
  TensorValues,
} from '../../tasks/run/values/contract.ts';

/** The open model is the reference, unless `isReference` says that the file is, or it is compared with its `original`. */
export type AgainstModel =
  | { readonly kind: 'model'; readonly path: string; readonly isReference: boolean }
  | { readonly kind: 'original' }
  | { readonly kind: 'fp16' };

export interface AgainstEngine {
  readonly kind: 'engine';
  readonly path: string;
  /** Set for the engine of the last export. */
  readonly exportedWith?: BuildSettings;
}

export type Against = AgainstModel | AgainstEngine;

/** By tensor id, and null where nothing was measured. Lists of numbers keep 100,000 tensors to a few megabytes. */
export type Column = readonly (number | null)[];

/** A tensor inside a local function has the figures of all calls together. */
export interface ValueColumns {
  readonly min: Column;
  readonly max: Column;
  readonly mean: Column;
  readonly nans: Column;
  readonly infinities: Column;
  /** From `min` to `max`, with one digit for the height of each bar. Only an empty bin has 0. */
  readonly histograms: readonly string[];
}

export interface CulpritView {
  /** In the open model, after the calls that lead to it. */
  readonly path: readonly NodeId[];
  readonly addedError: number;
  readonly sampleName: string;
  readonly explanation: string;
}

export interface OutputView {
  readonly name: string;
  readonly error: number | null;
  readonly worst: { readonly sampleName: string; readonly error: number } | null;
  readonly note: string | null;
}

export interface ComparisonView {
  readonly reference: string;
  readonly other: string;
  /** Null when the CPU computed both sides. */
  readonly gpu: string | null;
  readonly verdict: ComparisonVerdict;
  readonly maxError: number;
  readonly outputs: readonly OutputView[];
  readonly errors: Column;
  readonly addedErrors: Column;
  readonly culprits: readonly CulpritView[];
  readonly notes: readonly string[];
}

export interface RunView {
  readonly revision: number;
  readonly choice: DataChoice | null;
  readonly inputs: RunSource;
  /** Always the open model's, and computed on the CPU. */
  readonly columns: ValueColumns;
  /** All but the weights, in the order of computation. */
  readonly order: readonly TensorId[];
  /** These stay as they are in FP16, so their range is of no concern. */
  readonly integers: readonly TensorId[];
  readonly overflows: readonly TensorId[];
  readonly stops: readonly { readonly node: NodeId; readonly explanation: string }[];
  readonly comparison: ComparisonView | null;
}

export interface TensorFindings extends Pick<TensorValues, 'name' | 'shape' | 'statistics' | 'notComputed'> {
  readonly compared: (TensorComparison & { readonly worstName: string }) | null;
}

/** A stored tensor by its id, or a computed one by its name in `TensorFindings`. */
export type TensorChoice = { readonly revision: number } & (
  { readonly weight: TensorId } | { readonly name: string; readonly sample: number }
);

export interface OpenTensor {
  readonly dtype: DataType;
  readonly dims: readonly number[];
  /** Null for a weight. */
  readonly sampleName: string | null;
}

/** Consecutive elements from `start`, seen as a table. */
export interface Plane {
  readonly start: number;
  readonly rows: number;
  readonly columns: number;
}

export interface Rectangle {
  readonly top: number;
  readonly left: number;
  readonly height: number;
  readonly width: number;
}

/** A cell that stands for several elements has the one that is farthest from zero, so no outlier is lost. */
export interface HeatMap {
  readonly height: number;
  readonly width: number;
  /** The largest finite magnitude. */
  readonly scale: number;
  /** Shades from -100 to 100, which stand for `scale`. They are not linear. Null for a NaN or an infinity. */
  readonly cells: readonly (number | null)[];
}

export interface ValuesCalls {
  'values.run'(params: { revision: number; against: Against | null }): RunView;
  /** False when a file that the last run read has changed since. */
  'values.isCurrent'(params: { revision: number }): boolean;
  /** One for each call of the function that the tensor is in. */
  'values.findings'(params: { revision: number; tensor: TensorId }): TensorFindings[];
  /** Saves the culprit at this position in a new folder inside `parent`. */
  'values.reproduce'(params: { revision: number; culprit: number; parent: string }): SavedRepro;
  'values.open'(params: TensorChoice): OpenTensor;
  'values.heatMap'(params: TensorChoice & { plane: Plane }): HeatMap;
  /** Text, because JSON has no NaN and no 64-bit integers. */
  'values.numbers'(
    params: TensorChoice & { plane: Plane; part: Rectangle },
  ): Rectangle & { texts: string[][] };
  /** The position of the first NaN or infinity, or else of the value that is farthest from zero. */
  'values.findPeak'(params: TensorChoice): number;
  'values.save'(params: TensorChoice & { path: string }): void;
}
