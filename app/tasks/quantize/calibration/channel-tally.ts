/**
 * What one activation holds, channel by channel. The bins are the same for all data, so the tally does not depend on
 * the order of the samples, and one pass serves any way to rescale the channels or to clip them.
 */

/** Eight bins to an octave, by the leading bits of an FP32 number, from 2^-20 up to 2^20. */
export const BINS = 320;
const FIRST_BIN = (127 - 20) << 3;
const BIN_SHIFT = 20;
const INFINITY_BITS = 0x7f800000;

/** The least magnitude in a bin. */
export function binEdge(bin: number): number {
  return (1 + (bin & 7) / 8) * 2 ** ((bin >> 3) - 20);
}

export interface ChannelTally {
  /** How many values each channel has had. */
  count: number;
  /** `BINS` counts of magnitudes for each channel. The first bin also has all that is smaller, and the last all above. */
  readonly bins: Uint32Array;
  readonly sums: Float64Array;
  /** The largest magnitudes. */
  readonly peaks: Float32Array;
}

export function emptyTally(channels: number): ChannelTally {
  return {
    count: 0,
    bins: new Uint32Array(channels * BINS),
    sums: new Float64Array(channels),
    peaks: new Float32Array(channels),
  };
}

/** `run` neighbours belong to one channel. Returns false if a value is not finite. */
export function addToTally(
  tally: ChannelTally,
  values: Float32Array,
  run: number,
  start: number,
  end: number,
) {
  const { bins, sums, peaks } = tally;
  const codes = new Int32Array(values.buffer, values.byteOffset, values.length);
  // Magnitudes are in the order of their bits.
  const peakCodes = new Int32Array(peaks.buffer);
  let channel = Math.floor(start / run) % sums.length;
  for (let at = start; at < end; channel = channel + 1 === sums.length ? 0 : channel + 1) {
    let [sum, peak] = [0, peakCodes[channel]!];
    for (const stop = Math.min(end, run === 1 ? at + 1 : at - (at % run) + run); at < stop; at++) {
      const magnitude = codes[at]! & 0x7fffffff;
      const bin = (magnitude >> BIN_SHIFT) - FIRST_BIN;
      // Half of a Relu's results are 0, in no order that a branch could foresee.
      bins[channel * BINS + Math.min(bin & ~(bin >> 31), BINS - 1)]!++;
      if (magnitude > peak) peak = magnitude;
      sum += values[at]!;
    }
    if (peak >= INFINITY_BITS) return false;
    sums[channel]! += sum;
    peakCodes[channel] = peak;
  }
  tally.count += (end - start) / sums.length;
  return true;
}
