/** Stores a matrix as levels and scales. It is read in pieces, and the levels are computed while they are written. */
import { setImmediate } from 'node:timers/promises';
import { byteSize } from '../../../model/onnx/data-type.ts';
import { makeTensor } from '../../../model/onnx/make.ts';
import type { Tensor } from '../../../model/onnx/model.ts';
import { packCodes } from '../../../model/onnx/number-formats.ts';
import { numberPieces } from '../../../model/onnx/tensor-data.ts';
import { INT4, INT8, storableScales, type Format } from '../layers/formats.ts';

export interface Compressed {
  readonly levels: Tensor;
  readonly scales: Tensor;
  /** For DequantizeLinear. */
  readonly attributes: { readonly axis: number; readonly block_size?: number };
}

export interface Packing {
  /** Of the output channels in the stored matrix. */
  readonly outputAxis: 0 | 1;
  /** With it, INT4 with a scale for so many weights of one output channel. Without it, INT8 with one for them all. */
  readonly blockSize?: number;
  /** Whether a block's largest weights may be clipped, where the others gain more by it. */
  readonly clips?: boolean;
}

const CLIP_SHARES = [1, 0.93, 0.86, 0.79];

export async function compress(weights: Tensor, packing: Packing, signal?: AbortSignal): Promise<Compressed> {
  const { outputAxis, blockSize, clips } = packing;
  const format = blockSize ? INT4 : INT8;
  const block = weights.dims.map((size, axis) => (axis === outputAxis ? 1 : (blockSize ?? size)));
  const grid = weights.dims.map((size, axis) => size / block[axis]!);

  const steps = new Float32Array(grid[0]! * grid[1]!);
  for (const [values, blocks] of inBlocks(weights, block)) {
    for (let at = 0; at < values.length; at++)
      steps[blocks[at]!] = Math.max(steps[blocks[at]!]!, Math.abs(values[at]!) / format.top);
    await setImmediate(null, { signal });
  }
  if (clips) await shrinkSteps(steps, inBlocks(weights, block), format, signal);
  const scales = storableScales(
    steps.map((step) => step || 1),
    weights.dtype,
  );

  function* pieces() {
    const bits = byteSize(format.dtype, [8]);
    for (const [values, blocks] of inBlocks(weights, block))
      yield packCodes(bits, values.length, (at) => format.nearest(values[at]! / scales[blocks[at]!]!));
  }
  return {
    levels: {
      name: '',
      dtype: format.dtype,
      dims: weights.dims,
      storage: { kind: 'computed', sources: [weights], pieces },
    },
    scales: makeTensor('', weights.dtype, blockSize ? grid : [scales.length], scales),
    attributes: blockSize ? { axis: 1 - outputAxis, block_size: blockSize } : { axis: outputAxis },
  };
}

type Piece = readonly [values: Float32Array | Float64Array, blocks: Int32Array];

/** Beside each weight stands the number of its block. `block` has the rows and the columns of one. */
function* inBlocks(weights: Tensor, block: readonly number[]): Iterable<Piece> {
  const [columns, height, width] = [weights.dims[1]!, block[0]!, block[1]!];
  const ofColumn = Int32Array.from({ length: columns }, (_, column) => column / width);
  let [row, column] = [0, 0];
  for (const values of numberPieces(weights)) {
    const blocks = new Int32Array(values.length);
    for (let at = 0; at < blocks.length;) {
      const first = Math.floor(row / height) * (columns / width);
      while (column < columns && at < blocks.length) blocks[at++] = first + ofColumn[column++]!;
      if (column === columns) [row, column] = [row + 1, 0];
    }
    yield [values, blocks];
  }
}

/** Gives each block the step that leaves the least squared error. */
async function shrinkSteps(
  steps: Float32Array,
  pieces: Iterable<Piece>,
  { nearest }: Format,
  signal?: AbortSignal,
) {
  const losses = CLIP_SHARES.map(() => new Float32Array(steps.length));
  for (const [values, blocks] of pieces) {
    CLIP_SHARES.forEach((share, candidate) => {
      const loss = losses[candidate]!;
      for (let at = 0; at < values.length; at++) {
        const exact = values[at]! / (steps[blocks[at]!]! * share);
        loss[blocks[at]!]! += ((nearest(exact) - exact) * share) ** 2;
      }
    });
    await setImmediate(null, { signal });
  }
  steps.forEach((step, at) => {
    const best = losses.reduce(
      (least, loss, candidate) => (loss[at]! < losses[least]![at]! ? candidate : least),
      0,
    );
    steps[at] = step * CLIP_SHARES[best]!;
  });
}
