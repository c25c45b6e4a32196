/** A tensor between two steps of a run. */
import { bitsPerElement, elementCount, isFloat, type DataType } from '../../model/onnx/data-type.ts';
import { makeTensor, rawTensor } from '../../model/onnx/make.ts';
import type { NodeId } from '../../model/onnx/model-index.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { decodeNumbers, encodeNumbers } from '../../model/onnx/number-formats.ts';
import { readTensorBytes } from '../../model/onnx/tensor-data.ts';
import type { Floats } from '../measure/statistics.ts';
import { ARRAYS } from '../onnx-runtime/runtime-arrays.ts';

type Carrier = keyof typeof ARRAYS;
export type Elements = InstanceType<(typeof ARRAYS)[Carrier]>;

export interface Value {
  /** The type in the model. `data` is of the type that `carrierOf` gives for it. */
  readonly dtype: DataType;
  readonly dims: readonly number[];
  readonly data: Elements;
}

/** Why a tensor has no value. Everything that follows a failed node shares that node's gap. */
export interface Gap {
  readonly node: NodeId;
  /** `load`: ONNX Runtime has no such operator. `run`: the node refused these inputs. */
  readonly stage: 'load' | 'run';
  readonly reason: string;
}

export type Outcome = Value | Gap;

export function isValue(outcome: Outcome | undefined): outcome is Value {
  return !!outcome && 'data' in outcome;
}

export function isHalf(dtype: DataType | null): boolean {
  return dtype === 'float16' || dtype === 'bfloat16';
}

export function holdsNumbers(dtype: DataType): boolean {
  return bitsPerElement(dtype) > 0 && !dtype.startsWith('complex');
}

/** A type that JavaScript has no array for travels in a wider one, which holds each of its values exactly. */
export function carrierOf(dtype: DataType): Carrier {
  if (dtype in ARRAYS) return dtype as Carrier;
  return isFloat(dtype) ? 'float32' : 'int8';
}

function viewAs(carrier: Carrier, bytes: Uint8Array): Elements {
  const Elements = ARRAYS[carrier];
  const size = Elements.BYTES_PER_ELEMENT;
  const { buffer, byteOffset } = bytes.byteOffset % size ? new Uint8Array(bytes) : bytes;
  return new Elements(buffer as ArrayBuffer, byteOffset, bytes.length / size);
}

export function bytesOf({ data }: Value): Uint8Array {
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

const halfTables = new Map<DataType, Float32Array>();

/** Several times as fast as `decodeNumbers`, and with no doubles between: most large weights are of these types. */
function decodeHalves(dtype: DataType, bytes: Uint8Array): Float32Array<ArrayBuffer> {
  if (!halfTables.has(dtype)) {
    const codes = Uint16Array.from({ length: 2 ** 16 }, (_, code) => code);
    halfTables.set(dtype, new Float32Array(decodeNumbers(dtype, new Uint8Array(codes.buffer), codes.length)));
  }
  const table = halfTables.get(dtype)!;
  const codes = viewAs('uint16', bytes) as Uint16Array;
  const values = new Float32Array(codes.length);
  for (let at = 0; at < values.length; at++) values[at] = table[codes[at]!]!;
  return values;
}

export function valueOf(tensor: Tensor): Value {
  const { dtype, dims } = tensor;
  const [bytes, carrier] = [readTensorBytes(tensor), carrierOf(dtype)];
  if (carrier === dtype) return { dtype, dims, data: viewAs(carrier, bytes) };
  if (isHalf(dtype)) return { dtype, dims, data: decodeHalves(dtype, bytes) };
  const numbers = decodeNumbers(dtype, bytes, elementCount(dims));
  return { dtype, dims, data: isFloat(dtype) ? new Float32Array(numbers) : new Int8Array(numbers) };
}

export function tensorOf(name: string, value: Value): Tensor {
  const { dtype, dims, data } = value;
  return dtype in ARRAYS ? rawTensor(name, dtype, dims, bytesOf(value)) : makeTensor(name, dtype, dims, data);
}

export function numbersOf({ data }: Value): Floats {
  if (data instanceof Float32Array || data instanceof Float64Array) return data;
  if (!(data instanceof BigInt64Array || data instanceof BigUint64Array)) return new Float64Array(data);
  const numbers = new Float64Array(data.length);
  for (let at = 0; at < numbers.length; at++) numbers[at] = Number(data[at]);
  return numbers;
}

/** The same numbers under another type. They are not rounded to it, where its carrier is finer. */
export function relabel(value: Value, dtype: DataType): Value {
  if (dtype === value.dtype) return value;
  const carrier = carrierOf(dtype);
  const isSame = carrier === carrierOf(value.dtype);
  return { ...value, dtype, data: isSame ? value.data : viewAs(carrier, encodeNumbers(carrier, value.data)) };
}

export function sameDims(first: Value, second: Value): boolean {
  return (
    first.dims.length === second.dims.length && first.dims.every((size, axis) => size === second.dims[axis])
  );
}

export function isIdentical(first: Value, second: Value): boolean {
  if (first.dtype !== second.dtype || !sameDims(first, second)) return false;
  return Buffer.compare(bytesOf(first), bytesOf(second)) === 0;
}
