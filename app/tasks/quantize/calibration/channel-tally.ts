/**
 * What one activation holds, channel by channel. The bins are the same for all data, so the tally does not depend on
 * the order of the samples, and one pass serves any way to rescale the channels or to clip them.
 */

/** Eight bins to an octave, by the leading bits of an FP32 number, from 2^-16 up to 2^16. */
export const MAGNITUDES = 256;
/** The positive ones, and then the negative ones. */
const BINS = 2 * MAGNITUDES;
const FIRST_BIN = (127 - 16) << 3;
const BIN_SHIFT = 20;
const CHANNELS_AT_ONCE = 32;

/** The least magnitude in each bin. */
export const EDGES = Float64Array.from(
  { length: MAGNITUDES + 1 },
  (_, bin) => (1 + (bin & 7) / 8) * 2 ** ((bin >> 3) - 16),
);

export interface ChannelTally {
  /** How many values each channel has had. */
  count: number;
  /** For each channel. The first magnitude also has all that are smaller, and the last all that are larger. */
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
          bins[own + (codes[at]! >>> 31) * MAGNITUDES + Math.min(bin & ~(bin >> 31), MAGNITUDES - 1)]!++;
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

/** Visits the bins of a channel that hold values. The first is left out: it has the zeros, which any scale stores. */
export function forEachBin(
  { bins }: ChannelTally,
  channel: number,
  visit: (bin: number, positive: number, negative: number) => void,
): void {
  for (let bin = 1, at = channel * BINS + 1; bin < MAGNITUDES; bin++, at++)
    if (bins[at] || bins[at + MAGNITUDES]) visit(bin, bins[at]!, bins[at + MAGNITUDES]!);
}

/** How many times the usual channel's peak is its root mean square. Noise has about 4. */
export function spikiness(tally: ChannelTally): number {
  const ratios = tally.peaks.map((peak, channel) => {
    let squares = 0;
    forEachBin(
      tally,
      channel,
      (bin, positive, negative) => (squares += (positive + negative) * EDGES[bin]! * EDGES[bin + 1]!),
    );
    return squares && peak / Math.sqrt(squares / tally.count);
  });
  const live = ratios.filter(Boolean).sort();
  return live[live.length >> 1] ?? 1;
}

/**
 * How far a channel's mean moves when it is rounded to whole steps. That matters where many values are smaller than
 * a step, such as the negative results of a GELU, which all become 0.
 */
export function roundingShift(tally: ChannelTally, channel: number, step: number): number {
  const integral = (value: number) => -((value / step - Math.round(value / step)) ** 2) / 2;
  let sum = 0;
  forEachBin(tally, channel, (bin, positive, negative) => {
    const [low, high] = [EDGES[bin]!, EDGES[bin + 1]!];
    sum += ((positive - negative) * (integral(high) - integral(low))) / (high - low);
  });
  return (sum * step * step) / tally.count;
}
