/** What is said of a tensor's values, gathered a piece at a time in memory that does not grow. */

export const LARGEST_FP16 = 65504;
/** Halfway to the next step, from where a value rounds to infinity. */
const FP16_OVERFLOW = 65520;
const MOST_BINS = 64;

/** Bin `i` counts the values from `start + i * width` up to, but without, the next bin's start. */
export interface Histogram {
  readonly start: number;
  readonly width: number;
  readonly counts: readonly number[];
}

export interface FiniteValues {
  readonly min: number;
  readonly max: number;
  readonly mean: number;
  readonly deviation: number;
  readonly histogram: Histogram;
}

export interface Statistics {
  readonly count: number;
  readonly zeros: number;
  readonly nans: number;
  readonly infinities: number;
  /** Null when there are none. */
  readonly finite: FiniteValues | null;
}

export function overflowsFp16({ finite }: Statistics): boolean {
  return !!finite && Math.abs(peakOf(finite)) >= FP16_OVERFLOW;
}

export type Floats = Float32Array | Float64Array;

/** The value that is farthest from zero. */
export function peakOf({ min, max }: Pick<FiniteValues, 'min' | 'max'>): number {
  return max >= -min ? max : min;
}

/** Values pass through here in blocks. Loops over one type of array that stays in the cache are twice as fast. */
const scratch = new Float64Array(4096);
const scratchBins = new Int32Array(MOST_BINS + 1);

function* blocksOf(values: Floats): Generator<Float64Array> {
  for (let start = 0; start < values.length; start += scratch.length) {
    const part = values.subarray(start, start + scratch.length);
    scratch.set(part);
    yield scratch.subarray(0, part.length);
  }
}

/** The sum is not finite when a value is not. */
function rangeOf(block: Float64Array) {
  let min = Number.MAX_VALUE;
  let max = -Number.MAX_VALUE;
  let sum = 0;
  for (let at = 0; at < block.length; at++) {
    const value = block[at]!;
    sum += value;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return { min, max, sum };
}

/** A deviation is only accurate around a known mean, hence this second pass. */
function spreadOf(block: Float64Array, mean: number, bins: Int32Array, scale: number, firstBin: number) {
  let squares = 0;
  let zeros = 0;
  for (let at = 0; at < block.length; at++) {
    const value = block[at]!;
    squares += (value - mean) * (value - mean);
    if (value === 0) zeros++;
    bins[(value * scale - firstBin) | 0]!++;
  }
  return { squares, zeros };
}

export function hasNonFinite(values: Floats): boolean {
  for (const block of blocksOf(values)) {
    for (let at = 0; at < block.length; at++) if (!(Math.abs(block[at]!) < Infinity)) return true;
  }
  return false;
}

/**
 * The bins have a power of two as their width, and an edge at zero. So they merge exactly when the range grows,
 * and the histogram does not depend on the order of the pieces.
 */
export class StatisticsTally {
  private finite = 0;
  private zeros = 0;
  private nans = 0;
  private infinities = 0;
  private min = Infinity;
  private max = -Infinity;
  private mean = 0;
  private squares = 0;
  private width: number;
  private firstBin = 0;
  private bins: number[] = [];

  constructor({ wholeNumbers }: { wholeNumbers: boolean }) {
    this.width = wholeNumbers ? 1 : 2 ** -200;
  }

  get result(): Statistics {
    const { finite, zeros, nans, infinities, min, max, mean, width } = this;
    const histogram = { start: this.firstBin * width, width, counts: [...this.bins] };
    const deviation = Math.sqrt(this.squares / finite);
    return {
      count: finite + nans + infinities,
      zeros,
      nans,
      infinities,
      finite: finite ? { min, max, mean, deviation, histogram } : null,
    };
  }

  /** A bound on every value so far but NaN. */
  get lowest(): number {
    return this.infinities ? -Infinity : this.min;
  }

  add(values: Floats): void {
    for (const block of blocksOf(values)) this.addBlock(block);
  }

  private addBlock(whole: Float64Array): void {
    let range = rangeOf(whole);
    const block = Number.isFinite(range.sum) ? whole : this.keepFinite(whole);
    const { length } = block;
    if (length === 0) return;
    if (block !== whole) range = rangeOf(block);
    if (range.min < this.min || range.max > this.max) this.widen(range.min, range.max);

    const { bins } = this;
    const mean = range.sum / length;
    const { squares, zeros } = spreadOf(block, mean, scratchBins.fill(0), 1 / this.width, this.firstBin);
    // A value a hair below an edge can be rounded up to it, even to the end of the last bin.
    for (let bin = 0; bin <= bins.length; bin++) bins[Math.min(bin, bins.length - 1)]! += scratchBins[bin]!;
    const [shift, share] = [mean - this.mean, length / (this.finite + length)];
    this.squares += squares + shift * this.finite * shift * share;
    this.mean += shift * share;
    this.finite += length;
    this.zeros += zeros;
  }

  /** Counts the others, and takes them out of the block. */
  private keepFinite(block: Float64Array): Float64Array {
    let kept = 0;
    for (let at = 0; at < block.length; at++) {
      const value = block[at]!;
      if (Number.isFinite(value)) block[kept++] = value;
      else if (Number.isNaN(value)) this.nans++;
      else this.infinities++;
    }
    return block.subarray(0, kept);
  }

  private widen(low: number, high: number): void {
    const [min, max] = [Math.min(low, this.min), Math.max(high, this.max)];
    // No finer than the range needs, nor so fine that a double cannot count the bins.
    const finest =
      2 ** Math.floor(Math.max(Math.log2(max / 2 - min / 2) - 6, Math.log2(Math.max(max, -min)) - 40));
    let width = Math.max(this.width, finest);
    const binOf = (value: number) => Math.floor(value / width);
    while (binOf(max) - binOf(min) >= MOST_BINS) width *= 2;
    const bins = Array<number>(binOf(max) - binOf(min) + 1).fill(0);
    this.bins.forEach(
      (count, bin) => (bins[binOf((this.firstBin + bin) * this.width) - binOf(min)]! += count),
    );
    [this.min, this.max, this.width, this.firstBin, this.bins] = [min, max, width, binOf(min), bins];
  }
}
