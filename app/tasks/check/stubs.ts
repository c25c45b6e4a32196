/** What stands in for a tensor whose producer is not in a trial. */
import { MAX_RANK } from '../../model/declarations/declaration.ts';
import { bitsPerElement, elementCount, type DataType } from '../../model/onnx/data-type.ts';
import { makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import type { TensorId } from '../../model/onnx/model-index.ts';
import type { Tensor, ValueInfo } from '../../model/onnx/model.ts';
import { formatExpr } from '../../model/shapes/expr/format.ts';
import { type Facts, isTensorRTType } from './rules/facts.ts';

export type Stub =
  | { readonly kind: 'constant'; readonly value: Tensor }
  /** Not `faithful` when TensorRT would have known more of the real tensor: a size, or its values. */
  | { readonly kind: 'input'; readonly info: ValueInfo; readonly faithful: boolean };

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
