/**
 * An ONNX model as plain data. Nothing here is ever mutated: an edit spreads what it changes
 * (`{ ...node, inputs }`), which shares the rest and carries the `extra` fields along.
 */
import type { DataType } from './data-type.ts';

/** Encoded fields that the product has no use for or does not know, kept so that saving loses nothing. */
interface Lossless {
  readonly extra?: readonly Uint8Array[];
}

export interface Entry {
  readonly key: string;
  readonly value: string;
}

interface Documented extends Lossless {
  readonly doc?: string;
  readonly metadata?: readonly Entry[];
}

export interface Opset {
  readonly domain: string;
  readonly version: number;
}

export interface Model extends Documented {
  readonly irVersion: number;
  readonly opsets: readonly Opset[];
  readonly producerName?: string;
  readonly producerVersion?: string;
  readonly graph: Graph;
  readonly functions: readonly LocalFunction[];
}

export interface Graph extends Documented {
  readonly name: string;
  readonly nodes: readonly Node[];
  /** Old exporters list initializers here too. */
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  readonly initializers: readonly Tensor[];
  readonly sparseInitializers?: readonly SparseTensor[];
  readonly valueInfo: readonly ValueInfo[];
}

export interface LocalFunction extends Documented {
  readonly name: string;
  readonly domain: string;
  readonly overload?: string;
  readonly opsets: readonly Opset[];
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  /** Attributes that have no default. */
  readonly attributeNames: readonly string[];
  readonly attributeDefaults: readonly Attribute[];
  readonly nodes: readonly Node[];
  readonly valueInfo: readonly ValueInfo[];
}

export interface Node extends Documented {
  /** May be empty, and need not be unique. */
  readonly name: string;
  readonly op: string;
  readonly domain: string;
  readonly overload?: string;
  /** An empty name is an omitted optional input or output. */
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  readonly attributes: readonly Attribute[];
}

export type AttributeValue =
  | { readonly type: 'float'; readonly value: number }
  | { readonly type: 'int'; readonly value: bigint }
  | { readonly type: 'string'; readonly value: Uint8Array }
  | { readonly type: 'tensor'; readonly value: Tensor }
  | { readonly type: 'graph'; readonly value: Graph }
  | { readonly type: 'sparseTensor'; readonly value: SparseTensor }
  | { readonly type: 'type'; readonly value: ValueType }
  | { readonly type: 'floats'; readonly value: readonly number[] }
  | { readonly type: 'ints'; readonly value: readonly bigint[] }
  | { readonly type: 'strings'; readonly value: readonly Uint8Array[] }
  | { readonly type: 'tensors'; readonly value: readonly Tensor[] }
  | { readonly type: 'graphs'; readonly value: readonly Graph[] }
  | { readonly type: 'sparseTensors'; readonly value: readonly SparseTensor[] }
  | { readonly type: 'types'; readonly value: readonly ValueType[] }
  /** Inside a function: the value of the caller's attribute of this name. */
  | { readonly type: 'reference'; readonly value: string; readonly typeCode: number }
  /** No value, or one of a kind from a later ONNX release (it is then in `extra`). */
  | { readonly type: 'unknown'; readonly value: null; readonly typeCode: number };

export type Attribute = { readonly name: string } & Lossless & AttributeValue;

export interface ValueInfo extends Documented {
  readonly name: string;
  readonly type?: ValueType;
}

/** A size, the name of an open size, or an open size with no name. */
export type Dim = number | string | null;

export interface TensorType {
  readonly kind: 'tensor' | 'sparseTensor';
  readonly dtype: DataType;
  /** Null when the rank is unknown. */
  readonly shape: readonly Dim[] | null;
}

export type ValueType = {
  /** The type's own bytes, kept only when they hold more than is described here (denotations, new fields). */
  readonly encoded?: Uint8Array;
} & (
  | TensorType
  | { readonly kind: 'sequence' | 'optional'; readonly element?: ValueType }
  | { readonly kind: 'map'; readonly key: DataType; readonly element?: ValueType }
  | { readonly kind: 'unknown' }
);

export interface Tensor extends Documented {
  readonly name: string;
  readonly dtype: DataType;
  readonly dims: readonly number[];
  /** Read it through `tensor-data.ts`, which hides these differences. */
  readonly storage: TensorStorage;
}

/** The field of `TensorProto` that holds the elements. */
export type DataField = 'raw' | 'float' | 'double' | 'int32' | 'int64' | 'uint64';

export interface FileRange {
  readonly path: string;
  readonly offset: number;
  readonly length: number;
  /** The id of the `Opening` that holds the file. Without it, whatever is at `path` now is read. */
  readonly opening?: string;
}

export type TensorStorage =
  /** `bytes` is the field's content: little-endian elements, or varints for the integer fields. */
  | { readonly kind: 'memory'; readonly field: DataField; readonly bytes: Uint8Array }
  /** The same, left unread inside the model's file. */
  | ({ readonly kind: 'file'; readonly field: DataField } & FileRange)
  | ExternalStorage
  | ComputedStorage
  | { readonly kind: 'strings'; readonly values: readonly Uint8Array[] };

export interface ExternalStorage {
  readonly kind: 'external';
  /** What `location` is relative to: the model's folder. */
  readonly folder: string;
  readonly location: string;
  readonly offset: number;
  /** Null when the file does not say; the tensor's type and shape then do. */
  readonly length: number | null;
  /** As in `FileRange`. */
  readonly opening?: string;
  /** Keys other than the three above, such as `checksum`. */
  readonly otherEntries?: readonly Entry[];
}

/** Elements that are worked out from other weights whenever they are read, so that no copy of a model is held. */
export interface ComputedStorage {
  readonly kind: 'computed';
  /** Those of the other weights that are known. No output may replace their files. */
  readonly sources: readonly Tensor[];
  /** As `raw_data` would hold them, in order. A cancel is noticed between two pieces. */
  readonly pieces: () => Iterable<Uint8Array>;
}

export interface SparseTensor extends Lossless {
  readonly values: Tensor;
  readonly indices: Tensor;
  readonly dims: readonly number[];
}
