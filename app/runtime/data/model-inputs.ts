/** What a model asks of its data: names, shapes and types. */
import { AppError } from '../../base/errors.ts';
import { bitsPerElement, type DataType, isFloat } from '../../model/onnx/data-type.ts';
import { rawTensor } from '../../model/onnx/make.ts';
import { indexModel, inputsOf } from '../../model/onnx/model-index.ts';
import type { Dim, Model, Tensor } from '../../model/onnx/model.ts';
import { decodeNumbers, encodeNumbers } from '../../model/onnx/number-formats.ts';
import { readBigInts, readNumbers, readTensorBytes } from '../../model/onnx/tensor-data.ts';
import { numberText } from '../../model/onnx/value-text.ts';
import { dimName } from '../../model/shapes/types/inferred-type.ts';
import { describeShape } from '../profiles/profile.ts';

export interface ModelInput {
  readonly name: string;
  /** Null where the model does not say. */
  readonly dtype: DataType | null;
  /** A number is a fixed size. */
  readonly shape: readonly Dim[] | null;
}

export function modelInputs(model: Model): ModelInput[] {
  return inputsOf(indexModel(model)).map(({ name, declaredType }) => {
    const type = declaredType?.kind === 'tensor' ? declaredType : null;
    return {
      name,
      dtype: type && type.dtype !== 'undefined' ? type.dtype : null,
      shape: type?.shape?.map((dim) => (typeof dim === 'number' && dim >= 0 ? dim : dimName(dim))) ?? null,
    };
  });
}

export function fitsShape(shape: readonly Dim[] | null, dims: readonly number[]): boolean {
  if (!shape) return true;
  return (
    shape.length === dims.length && shape.every((dim, at) => typeof dim !== 'number' || dim === dims[at])
  );
}

export function misfit(label: string, input: ModelInput, cause: string): AppError {
  return new AppError('bad-input', `Cannot use ${label} for the input ${input.name}: ${cause}.`);
}

export function wrongShape(label: string, input: ModelInput, dims: readonly number[]): AppError {
  return misfit(
    label,
    input,
    `its shape is ${describeShape(dims)}, and the model takes ${describeShape(input.shape!)}`,
  );
}

/** The shape under which an array is one complete value of the input. It may lack a batch axis of 1. */
export function completeShape({ shape }: ModelInput, dims: readonly number[]): readonly number[] | null {
  const forms = [dims, [1, ...dims], ...(dims[0] === 1 ? [dims.slice(1)] : [])];
  return forms.find((form) => fitsShape(shape, form)) ?? null;
}

/** One complete value of the input, under its name and in its shape and type. */
export function fitTensor(tensor: Tensor, input: ModelInput, label: string): Tensor {
  const dims = completeShape(input, tensor.dims);
  if (!dims) throw wrongShape(label, input, tensor.dims);
  const dtype = input.dtype ?? tensor.dtype;
  const bytes = dtype === tensor.dtype ? readTensorBytes(tensor) : convert(tensor, dtype, input, label);
  return rawTensor(input.name, dtype, dims, bytes);
}

/** A float may be rounded. Nothing else may change a value. */
function convert(tensor: Tensor, dtype: DataType, input: ModelInput, label: string): Uint8Array {
  if (!bitsPerElement(dtype) || dtype.startsWith('complex') !== tensor.dtype.startsWith('complex'))
    throw misfit(label, input, `it holds ${tensor.dtype}, and the model takes ${dtype}`);
  const refuse = (value: number | bigint, cause: string) => {
    const text = typeof value === 'number' ? numberText(value, tensor.dtype) : value;
    return misfit(label, input, `it holds ${text}, which ${cause}`);
  };
  if (isFloat(dtype) || dtype.startsWith('complex')) {
    const values = readNumbers(tensor);
    const bytes = encodeNumbers(dtype, values);
    const rounded = decodeNumbers(
      dtype,
      bytes,
      dtype.startsWith('complex') ? values.length / 2 : values.length,
    );
    // A type without an infinity stops at its largest value.
    const [largest] = decodeNumbers(dtype, encodeNumbers(dtype, [Infinity, Infinity]), 1);
    for (let at = 0; at < values.length; at++) {
      const value = values[at]!;
      if (Math.abs(value) > largest! || (Number.isFinite(value) && !Number.isFinite(rounded[at])))
        throw refuse(value, `is too large for ${dtype}`);
    }
    return bytes;
  }
  const bits = dtype === 'bool' ? 1 : bitsPerElement(dtype);
  const [lowest, beyond] = dtype.startsWith('int') ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits];
  const values = tensor.dtype.endsWith('int64') ? readBigInts(tensor) : readNumbers(tensor);
  for (const value of values) {
    if (typeof value === 'number' && !Number.isInteger(value))
      throw refuse(value, `is not a whole number, and the model takes ${dtype}`);
    if (value < lowest || value >= beyond) throw refuse(value, `is outside the range of ${dtype}`);
  }
  return encodeNumbers(dtype, values);
}
