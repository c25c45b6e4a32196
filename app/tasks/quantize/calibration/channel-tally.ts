/**
 * What one activation holds, channel by channel. The bins are the same for all data, so the tally does not depend on
 * the order of the samples, and one pass serves any way to rescale the channels or to clip them.
 */

/** Eight bins to an octave, by the leading bits of an FP32 number, from 2^-20 up to 2^20. */
export const BINS = 320;
const FIRST_BIN = (127 - 20) << 3;
const BIN_SHIFT = 20;
const CHANNELS_AT_ONCE = 32;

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

/** `run` neighbours belong to one channel, and the values start with the first. Returns false if one is not finite. */
export function addToTally(tally: ChannelTally, values: Float32Array, run: number): boolean {
  const { bins, sums, peaks } = tally;
  const channels = sums.length;
  const codes = new Int32Array(values.buffer, values.byteOffset, values.length);
  // Magnitudes are in the order of their bits.
  const peakCodes = new Int32Array(peaks.buffer);
  // All channels' bins do not fit into the cache, so a few channels at a time go through all their values.
  for (let first = 0; first < channels; first += CHANNELS_AT_ONCE) {
    const last = Math.min(first + CHANNELS_AT_ONCE, channels);
    for (let start = 0; start < values.length; start += channels * run) {
      for (let channel = first, at = start + first * run; channel < last; channel++) {
        const own = channel * BINS;
        let sum = 0;
        let peak = peakCodes[channel]!;
        for (const end = at + run; at < end; at++) {
          const magnitude = codes[at]! & 0x7fffffff;
          const bin = (magnitude >> BIN_SHIFT) - FIRST_BIN;
          // Half of a Relu's results are 0, in no order that a branch could foresee.
          bins[own + Math.min(bin & ~(bin >> 31), BINS - 1)]!++;
          if (magnitude > peak) peak = magnitude;
          sum += values[at]!;
        }
        sums[channel]! += sum;
        peakCodes[channel] = peak;
      }
    }
  }
  tally.count += values.length / channels;
  return peaks.every(Number.isFinite);
}
