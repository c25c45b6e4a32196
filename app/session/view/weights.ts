import { setImmediate } from 'node:timers/promises';
import { bitsPerElement, byteSize, elementCount } from '../../model/onnx/data-type.ts';
import { rawTensor } from '../../model/onnx/make.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import {
  isVarintField,
  payloadRange,
  readNumbers,
  readRange,
  readTensorBytes,
} from '../../model/onnx/tensor-data.ts';
import { elementTexts } from '../../model/onnx/value-text.ts';
import type { WeightStatistics, WeightsView } from '../api/view.ts';

const SHOWN_VALUES = 1024;
const HISTOGRAM_BINS = 48;
/** A multiple of eight, so that a piece of any type ends on a byte. An embedding table can take gigabytes. */
const PIECE_ELEMENTS = 2 ** 20;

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
  const piece = pieceReader(tensor);
  async function* pieces() {
    for (let start = 0; start < facts.count; start += PIECE_ELEMENTS) {
      await setImmediate(undefined, { signal });
      yield readNumbers(piece(start, PIECE_ELEMENTS));
    }
  }
  return {
    ...facts,
    values: elementTexts(piece(0, SHOWN_VALUES), SHOWN_VALUES),
    statistics: await statistics(pieces),
  };
}

function pieceReader(tensor: Tensor): (start: number, most: number) => Tensor {
  const { name, dtype, dims, storage } = tensor;
  const range = 'field' in storage && isVarintField(storage.field) ? null : payloadRange(tensor);
  // Reading it whole also names the fault when the data does not fit the shape.
  const whole = range?.length === byteSize(dtype, dims) ? null : readTensorBytes(tensor);
  return (start, most) => {
    const count = Math.min(most, elementCount(dims) - start);
    const [offset, length] = [(start * bitsPerElement(dtype)) / 8, byteSize(dtype, [count])];
    const bytes =
      whole?.subarray(offset, offset + length) ??
      readRange({ ...range!, offset: range!.offset + offset, length });
    return rawTensor(name, dtype, [count], bytes);
  };
}

/** Two passes: the histogram needs the range, and the deviation is only accurate around a known mean. */
async function statistics(pieces: () => AsyncIterable<Float64Array>): Promise<WeightStatistics | null> {
  let [min, max, sum, finite, zeros, nans, infinities, squares] = [Infinity, -Infinity, 0, 0, 0, 0, 0, 0];
  for await (const values of pieces()) {
    for (let at = 0; at < values.length; at++) {
      const value = values[at]!;
      if (Number.isNaN(value)) nans++;
      else if (!Number.isFinite(value)) infinities++;
      else {
        finite++;
        sum += value;
        if (value === 0) zeros++;
        if (value < min) min = value;
        if (value > max) max = value;
      }
    }
  }
  if (finite === 0) return null;
  const mean = sum / finite;
  const histogram = new Float64Array(HISTOGRAM_BINS);
  const scale = max > min ? HISTOGRAM_BINS / (max - min) : 0;
  for await (const values of pieces()) {
    for (let at = 0; at < values.length; at++) {
      const value = values[at]!;
      if (!Number.isFinite(value)) continue;
      squares += (value - mean) ** 2;
      histogram[Math.min(HISTOGRAM_BINS - 1, Math.floor((value - min) * scale))]!++;
    }
  }
  return {
    min,
    max,
    mean,
    deviation: Math.sqrt(squares / finite),
    zeros,
    nans,
    infinities,
    histogram: [...histogram],
  };
}
