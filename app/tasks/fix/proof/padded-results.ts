/** Compares a padded output as its caller will read it: cut to the length that its count gives. */
import { elementCount } from '../../../model/onnx/data-type.ts';
import type { PaddedOutput } from '../../../model/onnx/length-notes.ts';
import { makeTensor } from '../../../model/onnx/make.ts';
import type { Tensor } from '../../../model/onnx/model.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import { named } from './translation.ts';

/** An output with a count out of range, or with anything but zeros in its padding, is left out. */
export function cutToCounts(outputs: readonly Tensor[], notes: readonly PaddedOutput[] = []): Tensor[] {
  return outputs.flatMap((tensor) => {
    let cut: Tensor | null = tensor;
    for (const { output, axis, count } of notes) {
      const told = output === tensor.name && named(outputs, count);
      if (cut && told) cut = cutAlong(cut, axis, readNumbers(told)[0]!);
    }
    return cut ?? [];
  });
}

function cutAlong(tensor: Tensor, axis: number, length: number): Tensor | null {
  const { name, dtype, dims } = tensor;
  if (!(length >= 0 && length <= dims[axis]!)) return null;
  const [values, stride] = [readNumbers(tensor), elementCount(dims.slice(axis + 1))];
  const isResult = (at: number) => Math.floor(at / stride) % dims[axis]! < length;
  if (values.some((value, at) => value !== 0 && !isResult(at))) return null;
  return makeTensor(
    name,
    dtype,
    dims.with(axis, length),
    values.filter((_, at) => isResult(at)),
  );
}
