/** Parts of a tensor of any size. A weight stays on disk, and only what is looked at is read. */
import { setImmediate } from 'node:timers/promises';
import { byteSize, elementCount } from '../../model/onnx/data-type.ts';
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
import type { HeatMap, Plane, Rectangle } from '../api/values.ts';

const MOST_CELLS_A_SIDE = 200;
const MEDIAN_SHADE = 0.2;
const PIECE_ELEMENTS = 2 ** 18;

/** A NaN counts as the farthest from zero. */
const sizeOf = (value: number) => (Number.isNaN(value) ? Infinity : Math.abs(value));

/** Beside an outlier all else would be blank, so a root lifts the median cell to `MEDIAN_SHADE`. */
function shadesOf(peaks: Float64Array, scale: number): HeatMap['cells'] {
  const sizes = peaks
    .map(Math.abs)
    .filter((size) => size > 0 && size < Infinity)
    .sort();
  const median = (sizes[sizes.length >> 1] ?? 0) / scale;
  const power = median < MEDIAN_SHADE ? Math.log(MEDIAN_SHADE) / Math.log(median) : 1;
  return Array.from(peaks, (peak) =>
    Number.isFinite(peak)
      ? Math.sign(peak) * Math.round(100 * (Math.abs(peak) / (scale || 1)) ** power)
      : null,
  );
}

export class Elements {
  private readonly bytesAt: (offset: number, length: number) => Uint8Array;

  constructor(readonly tensor: Tensor) {
    const { storage, dtype, dims } = tensor;
    const range = 'field' in storage && isVarintField(storage.field) ? null : payloadRange(tensor);
    const whole = range?.length === byteSize(dtype, dims) ? null : readTensorBytes(tensor);
    this.bytesAt = (offset, length) =>
      whole?.subarray(offset, offset + length) ??
      readRange({ ...range!, offset: range!.offset + offset, length });
  }

  texts({ start, columns }: Plane, { top, left, height, width }: Rectangle): string[][] {
    return Array.from({ length: height }, (_, row) => {
      const { piece, skipped } = this.around(start + (top + row) * columns + left, width);
      return elementTexts(piece, skipped + width).slice(skipped);
    });
  }

  async heatMap({ start, rows, columns }: Plane, signal: AbortSignal): Promise<HeatMap> {
    const [height, width] = [Math.min(rows, MOST_CELLS_A_SIDE), Math.min(columns, MOST_CELLS_A_SIDE)];
    const peaks = new Float64Array(height * width);
    let scale = 0;
    await this.scan(start, rows * columns, signal, (values, first) => {
      for (let at = 0; at < values.length; at++) {
        const row = Math.floor((first + at) / columns);
        const column = first + at - row * columns;
        const cell = Math.floor((row * height) / rows) * width + Math.floor((column * width) / columns);
        const size = sizeOf(values[at]!);
        if (size > sizeOf(peaks[cell]!)) peaks[cell] = values[at]!;
        if (size > scale && size < Infinity) scale = size;
      }
    });
    return { height, width, scale, cells: shadesOf(peaks, scale) };
  }

  async findPeak(signal: AbortSignal): Promise<number> {
    let [position, largest] = [0, 0];
    await this.scan(0, elementCount(this.tensor.dims), signal, (values, first) => {
      for (let at = 0; at < values.length; at++) {
        if (sizeOf(values[at]!) <= largest) continue;
        largest = sizeOf(values[at]!);
        position = first + at;
      }
    });
    return position;
  }

  private async scan(
    start: number,
    count: number,
    signal: AbortSignal,
    visit: (values: Float64Array, first: number) => void,
  ): Promise<void> {
    for (let first = 0; first < count; first += PIECE_ELEMENTS) {
      const { piece, skipped } = this.around(start + first, Math.min(PIECE_ELEMENTS, count - first));
      visit(readNumbers(piece).subarray(skipped), first);
      await setImmediate(undefined, { signal });
    }
  }

  /** The piece begins at a multiple of 8, where elements of any type begin on a byte. */
  private around(start: number, count: number): { piece: Tensor; skipped: number } {
    const { name, dtype } = this.tensor;
    const skipped = start % 8;
    const dims = [skipped + count];
    const bytes = this.bytesAt(byteSize(dtype, [start - skipped]), byteSize(dtype, dims));
    return { piece: rawTensor(name, dtype, dims, bytes), skipped };
  }
}
