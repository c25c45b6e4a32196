import { rawTensor } from '../../model/onnx/make.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { readTensorBytes } from '../../model/onnx/tensor-data.ts';

/** Tensors as fields of a worker's message. */
export interface PackedTensors {
  readonly tensors: readonly Pick<Tensor, 'name' | 'dtype' | 'dims'>[];
  /** The little-endian elements of each. */
  readonly bytes: readonly Uint8Array[];
}

export function packTensors(tensors: readonly Tensor[]): PackedTensors {
  return {
    tensors: tensors.map(({ name, dtype, dims }) => ({ name, dtype, dims })),
    bytes: tensors.map(readTensorBytes),
  };
}

export function unpackTensors({ tensors, bytes }: PackedTensors): Tensor[] {
  return tensors.map(({ name, dtype, dims }, at) => rawTensor(name, dtype, dims, bytes[at]!));
}
