/** Stores a matrix as levels and scales. It is read in pieces, and the levels are computed while they are written. */
import { setImmediate } from 'node:timers/promises';
import { byteSize } from '../../../model/onnx/data-type.ts';
import { makeTensor } from '../../../model/onnx/make.ts';
import type { Tensor } from '../../../model/onnx/model.ts';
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

const CLIP_SHARES = [1, 0.91, 0.82];

export async function compress(weights: Tensor, packing: Packing, signal?: AbortSignal): Promise<Compressed> {
  const { outputAxis, blockSize, clips } = packing;
  const format = blockSize ? INT4 : INT8;
  const block = weights.dims.map((size, axis) => (axis === outputAxis ? 1 : (blockSize ?? size)));
  const grid = weights.dims.map((size, axis) => size / block[axis]!);

  const steps = new Float32Array(grid[0]! * grid[1]!);
  for (const piece of inBlocks(weights, block)) {
    widenSteps(steps, piece, format);
    await setImmediate(null, { signal });
  }
  if (clips) await shrinkSteps(steps, inBlocks(weights, block), signal);
  const scales = storableScales(
    steps.map((step) => step || 1),
    weights.dtype,
  );

  function* pieces() {
    for (const piece of inBlocks(weights, block)) yield packLevels(piece, scales, format);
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

function widenSteps(steps: Float32Array, [values, blocks]: Piece, { top }: Format): void {
  for (let at = 0; at < values.length; at++) {
    const step = Math.abs(values[at]!) / top;
    if (step > steps[blocks[at]!]!) steps[blocks[at]!] = step;
  }
}

/** `encodeNumbers` does the same, but is too slow for billions of weights. The first of two INT4 levels is the low half. */
function packLevels([values, blocks]: Piece, scales: Float32Array, format: Format): Uint8Array {
  const { nearest, codeOf, dtype } = format;
  const bytes = new Uint8Array(byteSize(dtype, [values.length]));
  const halves = Number(dtype === 'int4');
  for (let at = 0; at < values.length; at++)
    bytes[at >> halves]! |= codeOf(nearest(values[at]! / scales[blocks[at]!]!)) << ((at & halves) * 4);
  return bytes;
}

function addLosses(losses: Float32Array, [values, blocks]: Piece, steps: Float32Array, share: number): void {
  for (let at = 0; at < values.length; at++) {
    const exact = values[at]! / (steps[blocks[at]!]! * share);
    const error = (INT4.nearest(exact) - exact) * share;
    losses[blocks[at]!]! += error * error;
  }
}

/** Gives each block of INT4 the step that leaves the least squared error. */
async function shrinkSteps(steps: Float32Array, pieces: Iterable<Piece>, signal?: AbortSignal) {
  const losses = CLIP_SHARES.map(() => new Float32Array(steps.length));
  for (const piece of pieces) {
    CLIP_SHARES.forEach((share, candidate) => addLosses(losses[candidate]!, piece, steps, share));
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
