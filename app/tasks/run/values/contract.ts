/** What a run finds. Plain JSON, in the ids of `model-index.ts`. */
import type { DataType } from '../../../model/onnx/data-type.ts';
import type { NodeId, TensorId } from '../../../model/onnx/model-index.ts';
import type { DataOrigin } from '../../../runtime/data/data-set.ts';
import type { Statistics } from '../../../runtime/measure/statistics.ts';
import type { NodeReference } from '../../check/result/contract.ts';

/** Stands for an infinite error, since JSON has no infinity. */
export const INFINITE_ERROR = Number.MAX_VALUE;

export interface RunProgress {
  readonly text: string;
  readonly fraction: number;
}

/** A node inside a local function runs once for each call. */
export interface NodePlace {
  readonly id: NodeId;
  readonly node: NodeReference;
  /** The calls that lead to it, outermost first. */
  readonly callers: readonly NodeId[];
}

export interface TensorValues {
  /** No two are equal. A tensor inside a function or a body has the way to it in front: `block0/attention/q`. */
  readonly name: string;
  /** A function's output is also the output of its call, and all calls share the ids inside the function. */
  readonly ids: readonly TensorId[];
  readonly kind: 'input' | 'weight' | 'computed';
  readonly isOutput: boolean;
  readonly dtype: DataType | null;
  /** In the first batch. */
  readonly shape: readonly number[] | null;
  /** Over all samples for which it was computed. */
  readonly statistics: Statistics | null;
  /** Why it has no values, for all samples or for some. */
  readonly notComputed: string | null;
}

/** A node that ONNX Runtime could not run. */
export interface Stop {
  readonly place: NodePlace;
  readonly explanation: string;
}

export interface RunSource {
  readonly origin: DataOrigin;
  readonly description: string;
  readonly samples: number;
  readonly madeUpInputs: readonly string[];
  readonly notes: readonly string[];
}

export interface Measured {
  /** Inputs first, then in the order of computation. A weight stands before its first reader. */
  readonly tensors: readonly TensorValues[];
  readonly stops: readonly Stop[];
}

export interface Provenance {
  readonly inputs: RunSource;
  /** With `engine`, an engine computed the other side of a comparison. The reference is always the CPU's. */
  readonly computedBy: 'cpu' | 'engine';
}

export interface TensorError {
  /** Over the whole data set, with padding left out. */
  readonly error: number;
  /** By its number in the data set. */
  readonly worst: { readonly sample: number; readonly error: number };
}

export interface TensorComparison extends TensorError {
  /** What is left of the error when the other model's node gets the reference's inputs. Null if it cannot run on those. */
  readonly addedError: number | null;
}

export interface OutputComparison {
  readonly name: string;
  /** Null when there was nothing to compare, and `note` then says why. */
  readonly measured: TensorError | null;
  readonly note: string | null;
}

export type CulpritKind =
  | 'cannot-run'
  | 'shape'
  | 'overflow'
  | 'operator'
  | 'attribute'
  | 'weight'
  | 'wiring'
  | 'non-finite'
  | 'quantisation'
  | 'underflow'
  | 'rounding'
  | 'fusion'
  | 'other';

export interface Culprit {
  /** In the other model. */
  readonly place: NodePlace;
  /** The node of the reference that writes `tensor`. */
  readonly referencePlace: NodePlace;
  /** The tensor of the reference at which the error was measured. */
  readonly tensor: string;
  /** For an engine: the reference's tensors that the culprit computes on its way, as a fusion does. */
  readonly inside?: readonly string[];
  readonly addedError: number;
  /** The sample on which it adds most. */
  readonly sample: number;
  readonly kind: CulpritKind;
  readonly explanation: string;
}

export interface SavedRepro {
  readonly folder: string;
  readonly files: readonly string[];
  /** Shows the error when it is run in the folder. */
  readonly command: string;
  readonly error: number | null;
}

/** `unchecked`: no output is too far off, but some could not be compared. */
export type ComparisonVerdict = 'matches' | 'mismatch' | 'unchecked';

export interface Compared extends Measured {
  readonly verdict: ComparisonVerdict;
  readonly maxError: number;
  readonly outputs: readonly OutputComparison[];
  /** One for each of `tensors`. Null where the other model computes no counterpart. */
  readonly errors: readonly (TensorComparison | null)[];
  /** Worst first. */
  readonly culprits: readonly Culprit[];
  readonly otherStops: readonly Stop[];
}

export type ModelValues = Measured & Provenance;
export type ModelComparison = Compared & Provenance;
