/** Rounds a layer's weights, with one scale for each output channel. */
import { storableScales, type Format } from '../layers/formats.ts';
import { firstChannel, largestIn, rowsOf, type Layer } from '../layers/layer.ts';

export interface Rescaling {
  /** The weights of each input channel are multiplied by its factor. */
  readonly factors?: Float32Array | null;
  /** Those of each output channel are divided by its divisor. */
  readonly divisors?: Float32Array | null;
}

export interface RoundedWeights {
  /** As `[outputs, inputs, taps]`. */
  readonly levels: Float32Array;
  readonly scales: Float32Array;
  /** How far the rounding moves the mean of each output channel. */
  readonly drift: Float32Array;
}

export function rescaledRows(layer: Layer, { factors, divisors }: Rescaling): Float32Array {
  const { outputs, inputs, taps } = layer;
  const rows = rowsOf(layer);
  if (!factors && !divisors) return rows;
  for (let output = 0, at = 0; output < outputs; output++) {
    const [first, divisor] = [firstChannel(layer, output), divisors?.[output] ?? 1];
    for (let channel = first; channel < first + inputs; channel++) {
      const factor = (factors ? factors[channel]! : 1) / divisor;
      for (const end = at + taps; at < end; at++) rows[at]! *= factor;
    }
  }
  return rows;
}

/** `means` are those of the input's channels, before any factor. */
export function roundWeights(
  layer: Layer,
  rescaling: Rescaling,
  means: Float32Array,
  format: Format,
): RoundedWeights {
  const { outputs, inputs, taps } = layer;
  const { nearest, top } = format;
  const levels = rescaledRows(layer, rescaling);
  const length = inputs * taps;
  const ranges = Array.from({ length: outputs }, (_, row) =>
    largestIn(levels.subarray(row * length, (row + 1) * length)),
  );
  const scales = storableScales(
    ranges.map((range) => (range || 1) / top),
    layer.weights.dtype,
  );
  const readMeans = means.map((mean, channel) => mean / (rescaling.factors?.[channel] ?? 1));
  const drift = new Float32Array(outputs);
  const errors = new Float32Array(taps);
  const balances = taps > 1 && format.dtype === 'int8';
  for (let output = 0, at = 0; output < outputs; output++) {
    const [first, scale] = [firstChannel(layer, output), scales[output]!];
    let moved = 0;
    for (let channel = first; channel < first + inputs; channel++, at += taps) {
      let sum = 0;
      for (let tap = 0; tap < taps; tap++) {
        const steps = levels[at + tap]! / scale;
        sum += errors[tap] = (levels[at + tap] = nearest(steps)) - steps;
      }
      moved += (balances ? balanceKernel(levels, at, errors, sum) : sum) * readMeans[channel]!;
    }
    drift[output] = moved * scale;
  }
  return { levels, scales, drift };
}

/**
 * Neighbouring pixels are alike, so what matters most is the sum of a kernel's errors. The weights that were closest
 * to a tie are rounded the other way until that sum is within half a step. Returns the sum that is left.
 */
function balanceKernel(levels: Float32Array, start: number, errors: Float32Array, sum: number): number {
  let left = sum;
  while (Math.abs(left) > 0.5) {
    const sign = Math.sign(left);
    let closest = 0;
    for (let tap = 1; tap < errors.length; tap++)
      if (errors[tap]! * sign > errors[closest]! * sign) closest = tap;
    levels[start + closest]! -= sign;
    errors[closest]! -= sign;
    left -= sign;
  }
  return left;
}
