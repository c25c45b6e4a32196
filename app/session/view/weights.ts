import { byteSize, elementCount } from '../../model/onnx/data-type.ts';
import { rawTensor } from '../../model/onnx/make.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { tensorPieces } from '../../model/onnx/tensor-data.ts';
import { elementTexts } from '../../model/onnx/value-text.ts';
import { weightStatistics } from '../../runtime/measure/weight-statistics.ts';
import type { WeightsView } from '../api/view.ts';

const SHOWN_VALUES = 1024;

export async function weightsView(tensor: Tensor, signal: AbortSignal): Promise<WeightsView> {
  const { dtype, dims, storage } = tensor;
  const facts = {
    dtype,
    dims,
    count: elementCount(dims),
    bytes:
      storage.kind === 'strings'
        ? storage.values.reduce((sum, { length }) => sum + length, 0)
        : byteSize(dtype, dims),
    location: storage.kind === 'external' ? storage.location : null,
  };
  if (dtype === 'string') return { ...facts, values: elementTexts(tensor, SHOWN_VALUES), statistics: null };
  const [bytes = new Uint8Array()] = tensorPieces(tensor);
  const shown = [Math.min(facts.count, SHOWN_VALUES)];
  const first = rawTensor(tensor.name, dtype, shown, bytes.subarray(0, byteSize(dtype, shown)));
  return {
    ...facts,
    values: elementTexts(first, SHOWN_VALUES),
    statistics: await weightStatistics(tensor, signal),
  };
}
