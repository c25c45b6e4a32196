/** What stands in for a tensor whose producer is not in a trial. */
import { bitsPerElement, elementCount, type DataType } from '../onnx/data-type.ts';
import { makeTensor, tensorInfo } from '../onnx/make.ts';
import type { TensorId } from '../onnx/model-index.ts';
import type { Tensor, ValueInfo } from '../onnx/model.ts';
import { formatExpr } from '../shapes/expr/format.ts';
import type { Facts } from './facts.ts';

export type Stub =
  | { readonly kind: 'constant'; readonly value: Tensor }
  /** Not `faithful` when TensorRT would have known more of the real tensor: a size, or its values. */
  | { readonly kind: 'input'; readonly info: ValueInfo; readonly faithful: boolean };

export const MAX_RANK = 8;

/** `nvinfer1::DataType`, and float64, which the parser narrows. A stub of any other type would itself be refused. */
const TENSORRT_TYPES = new Set<DataType>([
  'float32',
  'float16',
  'bfloat16',
  'float64',
  'float8e4m3fn',
  'float4e2m1',
  'int4',
  'int8',
  'uint8',
  'int32',
  'int64',
  'bool',
]);

export function isTensorRTType(dtype: DataType): boolean {
  return TENSORRT_TYPES.has(dtype);
}

export function canStub(facts: Facts, tensor: TensorId): boolean {
  const type = facts.typeOf(tensor);
  return !!type && isTensorRTType(type.dtype) && type.shape.length <= MAX_RANK;
}

/** A constant stays a constant wherever its value is known, since many importers take nothing else. */
export function stubFor(facts: Facts, tensor: TensorId): Stub | null {
  if (!canStub(facts, tensor)) return null;
  const { name } = facts.index.tensors[tensor]!;
  const stored = facts.storedValue(tensor);
  if (stored) return { kind: 'constant', value: { ...stored, name } };
  const { dtype, shape } = facts.typeOf(tensor)!;
  const values = facts.valuesOf(tensor);
  if (values && bitsPerElement(dtype) >= 8 && !shape.includes(-1) && values.length === elementCount(shape)) {
    return {
      kind: 'constant',
      value: makeTensor(
        name,
        dtype,
        shape,
        values.map((value) => storable(value, dtype)),
      ),
    };
  }
  // Open dimensions of one name are equal to TensorRT, as it knew those of the real tensors to be.
  const inferred = facts.inferred(tensor).shape;
  const nameOf = (axis: number) => (inferred?.length === shape.length ? formatExpr(inferred[axis]!) : null);
  const dims = shape.map((dim, axis) => (dim < 0 ? nameOf(axis) : dim));
  const faithful = facts.natureOf(tensor) === 'data' && facts.hasExactShape(tensor);
  return { kind: 'input', info: tensorInfo(name, dtype, dims), faithful };
}

/** Inference rounds a Slice's "to the end", 2^63 - 1, up to a number that would wrap around. */
function storable(value: number, dtype: DataType): number {
  return dtype === 'int64' ? Math.min(value, 2 ** 63 - 1024) : value;
}
