import type { NodeId, TensorId } from '../../onnx/model-index.ts';
import type { InputSymbol, SizeSymbol } from '../expr/expr.ts';
import type { InferredType } from './inferred-type.ts';

/** Something that cannot hold, whatever runs the model. */
export interface ShapeConflict {
  readonly node: NodeId;
  /**
   * `declared`: only the file's note on a tensor is wrong, which runtimes mostly ignore.
   * `disputed`: ONNX allows it, but ONNX Runtime and PyTorch refuse it. Only `stopAt` is told of these.
   */
  readonly kind: 'shape' | 'type' | 'declared' | 'disputed';
  /** A full sentence, with the offending sizes. */
  readonly message: string;
  /** The sizes that the message is about, as far as they are numbers. */
  readonly sizes: readonly number[];
  /** In a branch or a loop body that may never run. */
  readonly conditional: boolean;
}

/** An input symbol, with the places where the model's inputs have it. */
export interface OpenDimension {
  readonly name: string;
  readonly kind: InputSymbol['kind'];
  /** `position` is the axis of a dimension, or the element of a value. */
  readonly places: readonly { readonly tensor: TensorId; readonly position: number }[];
}

/** A large model has 100,000 tensors and a few hundred types, so each type is sent once. */
export interface ShapeTable {
  readonly revision: number;
  readonly types: readonly InferredType[];
  /** By TensorId: a position in `types`. */
  readonly typeOf: readonly number[];
  /** Those that some tensor's shape is written in. */
  readonly dimensions: readonly OpenDimension[];
  readonly sizes: readonly SizeSymbol[];
  readonly conflicts: readonly ShapeConflict[];
  /** What breaks at the pinned sizes, and not at all sizes. */
  readonly pinnedConflicts: readonly ShapeConflict[];
}

/** Values for input symbols, as pairs, since a model may name a dimension `__proto__`. */
export type DimensionValues = readonly (readonly [name: string, value: number])[];
