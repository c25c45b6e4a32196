/** The types that TensorRT quantises to. Each is symmetric: a number is its level times a scale. */
import type { DataType } from '../../../model/onnx/data-type.ts';
import { decodeNumbers, encodeNumbers } from '../../../model/onnx/number-formats.ts';

export interface Format {
  readonly dtype: 'int8' | 'float8e4m3fn' | 'int4';
  /** The largest level. */
  readonly top: number;
  /** The level nearest to a number of steps. */
  nearest(steps: number): number;
  /** About how far apart the levels are around a number of steps. */
  spacing(steps: number): number;
  /** The bits that store a level. */
  codeOf(level: number): number;
}

/** Adding this and taking it away again rounds to a whole number, ties to even. */
const ROUNDER = 1.5 * 2 ** 52;

function integers(dtype: 'int8' | 'int4', top: number): Format {
  return {
    dtype,
    top,
    nearest: (steps) => (steps > top ? top : steps < -top - 1 ? -top - 1 : steps + ROUNDER - ROUNDER),
    spacing: () => 1,
    codeOf: (level) => level & (2 * top + 1),
  };
}

export const INT8 = integers('int8', 127);
export const INT4 = integers('int4', 7);

const single = new Float32Array(1);
const bits = new Int32Array(single.buffer);
/** Below it, FP8's levels are evenly spaced, 512 to a unit. */
const SMALLEST_NORMAL_FP8 = 2 ** -6;

/** It works on FP32's bits, since it sees every weight and activation. `encodeNumbers` is ten times slower. */
export const FP8: Format = {
  dtype: 'float8e4m3fn',
  top: 448,
  nearest(steps) {
    if (Math.abs(steps) < SMALLEST_NORMAL_FP8) return (steps * 512 + ROUNDER - ROUNDER) / 512;
    single[0] = Math.max(-448, Math.min(448, steps));
    bits[0] = (bits[0]! + 0x7ffff + ((bits[0]! >> 20) & 1)) & ~0xfffff;
    return single[0];
  },
  spacing: (steps) => Math.max(steps / 11, 2 ** -9),
  codeOf(level) {
    const magnitude = (single[0] = Math.abs(level));
    const code = magnitude < SMALLEST_NORMAL_FP8 ? magnitude * 512 : (bits[0]! >> 20) - (120 << 3);
    return level < 0 ? code | 0x80 : code;
  },
};

const SMALLEST_HALF = 2 ** -24;

/**
 * Scales that the converted model stores exactly, in FP16 and in the weights' own type. They are rounded up, so that
 * nothing more is clipped, and are never 0, which TensorRT refuses.
 */
export function storableScales(scales: ArrayLike<number>, weightsType: DataType): Float32Array {
  const [dtype, step] = weightsType === 'bfloat16' ? [weightsType, 2 ** -8] : ['float16' as const, 2 ** -11];
  const raised = Float64Array.from(scales, (scale) =>
    Math.max(scale * (1 + step), scale + SMALLEST_HALF / 2, SMALLEST_HALF),
  );
  const rounded = decodeNumbers(dtype, encodeNumbers(dtype, raised), raised.length);
  // What passes FP16's range belongs to a node that stays in FP32.
  return Float32Array.from(rounded, (scale, at) => (scale < Infinity ? scale : scales[at]!));
}
