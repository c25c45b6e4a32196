/** Rounds a layer's weights, with one scale for each output channel. */
import { storableScales, type Format } from '../layers/formats.ts';
import { firstChannel, largestIn, rowsOf, type Layer } from '../layers/layer.ts';
import type { Activation } from './scheme.ts';

interface Rescaling {
  /** The weights of each input channel are multiplied by its factor. */
  readonly factors?: Float32Array | null;
  /** Those of each output channel are divided by its divisor. */
  readonly divisors?: Float32Array | null;
}

export interface RoundedWeights {
  /** As `[outputs, inputs, taps]`. */
  readonly levels: Float32Array;
  readonly scales: Float32Array;
  /** How far the rounding of the weights and of the input moves the mean of each output channel. */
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

export function roundWeights(
  layer: Layer,
  { smoothing, means, shifts }: Activation,
  format: Format,
  divisors?: Float32Array,
): RoundedWeights {
  const { outputs, inputs, taps } = layer;
  const factors = smoothing?.factors;
  const levels = rescaledRows(layer, { factors, divisors });
  const length = inputs * taps;
  const rowOf = (output: number) => levels.subarray(output * length, (output + 1) * length);
  const ranges = Array.from({ length: outputs }, (_, output) => largestIn(rowOf(output)) || 1);
  const scales = storableScales(
    ranges.map((range) => range / format.top),
    layer.weights.dtype,
  );
  const byWeight = (values: Float32Array) =>
    Float32Array.from(
      { length: values.length * taps },
      (_, at) => values[Math.floor(at / taps)]! / (factors?.[Math.floor(at / taps)] ?? 1),
    );
  const [readMeans, readShifts] = [byWeight(means), byWeight(shifts)];
  const errors = new Float32Array(length);
  const drift = scales.map((scale, output) => {
    const [row, first] = [rowOf(output), firstChannel(layer, output) * taps];
    roundRow(row, errors, scale, format);
    if (taps > 1 && format.dtype === 'int8')
      for (let at = 0; at < length; at += taps) balanceKernel(row, errors, at, at + taps);
    return scale * (dot(errors, readMeans.subarray(first)) + dot(row, readShifts.subarray(first)));
  });
  return { levels, scales, drift };
}

function roundRow(row: Float32Array, errors: Float32Array, scale: number, { nearest }: Format): void {
  const inverse = 1 / scale;
  for (let at = 0; at < row.length; at++) {
    const steps = row[at]! * inverse;
    errors[at] = (row[at] = nearest(steps)) - steps;
  }
}

function dot(first: Float32Array, second: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < first.length; at++) sum += first[at]! * second[at]!;
  return sum;
}

/**
 * Neighbouring pixels are alike, so what matters most is the sum of a kernel's errors. The weights that were closest
 * to a tie are rounded the other way until that sum is within half a step.
 */
function balanceKernel(levels: Float32Array, errors: Float32Array, start: number, end: number): void {
  let sum = 0;
  for (let at = start; at < end; at++) sum += errors[at]!;
  for (const sign = Math.sign(sum); sum * sign > 0.5; sum -= sign) {
    let closest = start;
    for (let at = start + 1; at < end; at++) if (errors[at]! * sign > errors[closest]! * sign) closest = at;
    levels[closest]! -= sign;
    errors[closest]! -= sign;
  }
}
