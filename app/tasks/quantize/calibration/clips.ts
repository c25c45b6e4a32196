/** Chooses where an activation is clipped. The format's levels are spread up to there. */
import type { Format } from '../layers/formats.ts';
import { CALIBRATION_DEFAULTS, type Calibration } from '../result/contract.ts';
import { EDGES, forEachBin, MAGNITUDES, type ChannelTally } from './channel-tally.ts';

/** Rounding errors cancel in a sum. Clipping errors all have one sign, and lie side by side. */
const WEIGHT_OF_CLIPPING = 8;
/** Other samples reach further than those that were seen. In FP8 a wider range costs nothing. */
const HEADROOM = { integers: 1.15, floats: 2 };
/** Clips are tried down to 1/256 of the largest value, in steps of 4%. */
const CANDIDATES = Array.from({ length: 129 }, (_, at) => 2 ** (-at / 16));

/** The magnitudes of all channels together, on a grid that falls from the largest one. */
const GRID = { perOctave: 32, length: 32 * 24 };
const GRID_SHARES = Float64Array.from({ length: GRID.length }, (_, at) => 2 ** (-at / GRID.perOctave));
const BIN_OCTAVES = EDGES.subarray(1).map((edge, bin) => Math.log2((EDGES[bin]! + edge) / 2));

export interface Channels {
  readonly tally: ChannelTally;
  /** Each channel is divided by its factor before it is rounded. */
  readonly factors: Float32Array | null;
  /** What a unit of squared error in each channel costs, before that division. */
  readonly costs: Float64Array | null;
}

export interface Clip {
  readonly clip: number;
  /** The squared error that it leaves, by the channels' costs. */
  readonly loss: number;
}

export function chooseClip(
  channels: Channels,
  format: Format,
  { clip: method, percentile }: Calibration,
): Clip {
  const { tally, factors, costs } = channels;
  const largest = tally.peaks.reduce((most, peak, at) => Math.max(most, peak / (factors?.[at] ?? 1)), 0);
  // Any scale stores zeros.
  if (largest === 0) return { clip: 1, loss: 0 };
  const masses = pooled(channels, largest, (at) => (costs?.[at] ?? 1) * (factors?.[at] ?? 1) ** 2);
  const withLoss = (clip: number) => ({ clip, loss: lossOf(masses, largest, clip, format) });
  if (method === 'max') return withLoss(largest);
  if (method === 'percentile' || percentile !== undefined) {
    let left = tally.count * tally.peaks.length * (1 - (percentile ?? CALIBRATION_DEFAULTS.percentile) / 100);
    const at = pooled(channels, largest, () => 1).findIndex((count) => (left -= count) <= 0);
    // Where nearly all values are 0, the percentile is too, and would clip everything.
    return withLoss(largest * (GRID_SHARES[at] ?? 1));
  }
  const best = CANDIDATES.map((share) => withLoss(largest * share)).reduce((a, b) =>
    b.loss < a.loss ? b : a,
  );
  return { ...best, clip: best.clip * (format.dtype === 'int8' ? HEADROOM.integers : HEADROOM.floats) };
}

function pooled(
  { tally, factors }: Channels,
  largest: number,
  weightOf: (channel: number) => number,
): Float64Array {
  const masses = new Float64Array(GRID.length);
  tally.peaks.forEach((peak, channel) => {
    const [top, own, weight] = [
      Math.log2(largest * (factors?.[channel] ?? 1)),
      Math.log2(peak),
      weightOf(channel),
    ];
    forEachBin(tally, channel, (bin, positive, negative) => {
      const octave = bin === MAGNITUDES - 1 ? own : Math.min(BIN_OCTAVES[bin]!, own);
      const at = Math.max(Math.round((top - octave) * GRID.perOctave), 0);
      if (at < GRID.length) masses[at]! += (positive + negative) * weight;
    });
  });
  return masses;
}

function lossOf(masses: Float64Array, largest: number, clip: number, format: Format): number {
  const step = clip / format.top;
  return masses.reduce((sum, mass, at) => {
    const value = largest * GRID_SHARES[at]!;
    const rounding = Math.min(value, (format.spacing(value / step) * step) / Math.sqrt(12)) ** 2;
    return sum + mass * (rounding + WEIGHT_OF_CLIPPING * Math.max(value - clip, 0) ** 2);
  }, 0);
}
