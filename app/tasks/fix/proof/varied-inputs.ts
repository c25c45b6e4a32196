/**
 * The inputs that a region gets within its model may tell little: a mask that is always full, values that are all
 * zero or never reach a limit. These are other inputs of the same shapes.
 */
import { integerRange, isNarrow } from '../../../model/edit/narrow-integers.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import { makeTensor } from '../../../model/onnx/make.ts';
import type { Tensor } from '../../../model/onnx/model.ts';
import { readNumbers, readTensorBytes } from '../../../model/onnx/tensor-data.ts';
import { seededRandom } from '../../../runtime/data/seeded-inputs.ts';

type Random = () => number;
/** Gives the new elements of a tensor, or null to keep it. */
type Variation = (tensor: Tensor, values: Float64Array, random: Random) => ArrayLike<number> | null;

/** Up to this many numbers in a list are settings, such as scales or sizes, and not data. */
const MOST_SETTINGS = 8;
/** A larger tensor repeats its random floats. The number is prime, so that no two rows or channels are alike. */
const MOST_DRAWS = 65_521;

function isMask({ dtype }: Tensor, values: Float64Array): boolean {
  return !isFloat(dtype) && values.length > 0 && values.every((value) => value === 0 || value === 1);
}

/** The first of each row stays in, so that attention has something to look at. The last of all stays out. */
const mixedMasks: Variation = (tensor, values, random) => {
  if (!isMask(tensor, values)) return null;
  if (values.length === 1) return [1 - values[0]!];
  const row = tensor.dims.findLast((size) => size > 1)!;
  return values.map((_, at) => Number(at % row === 0 || (at < values.length - 1 && random() < 0.6)));
};

function uniformMasks(value: number): Variation {
  return (tensor, values) => (isMask(tensor, values) ? values.map(() => value) : null);
}

/** Normally distributed, `spread` times as large as they were. Without `signed`, all are positive. */
function otherFloats(spread: number, signed: boolean): Variation {
  return ({ dtype, dims }, values, random) => {
    if (!isFloat(dtype)) return null;
    if (dims.length <= 1 && values.length <= MOST_SETTINGS && values.every((value) => value > 0))
      return values.map((value) => value * (0.6 + 0.8 * random()));
    const sizes = values
      .subarray(0, 4096)
      .map(Math.abs)
      .filter((size) => size > 0 && size < 1000);
    const scale = spread * (sizes.sort()[sizes.length >> 1] ?? 1);
    const drawn = values.subarray(0, MOST_DRAWS).map(() => {
      const normal = Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
      return scale * (signed ? normal : Math.abs(normal));
    });
    const all = new Float64Array(values.length);
    for (let at = 0; at < all.length; at += MOST_DRAWS) all.set(drawn.subarray(0, all.length - at), at);
    return all;
  };
}

/** Each element becomes one of a few of them, so that scores tie and boxes coincide. */
const tiedFloats: Variation = ({ dtype }, values, random) => {
  const pick = (from: ArrayLike<number>) => from[Math.floor(random() * from.length)]!;
  const few = Array.from({ length: 4 }, () => pick(values));
  return isFloat(dtype) && values.length > MOST_SETTINGS ? values.map(() => pick(few)) : null;
};

/** Rows of four become boxes of about one size, which overlap. */
const crowdedBoxes =
  (spread: number): Variation =>
  ({ dtype, dims }, values, random) =>
    isFloat(dtype) && dims.length > 1 && dims.at(-1) === 4
      ? values.map((_, at) => (at % 4 < 2 ? 1 : 11) + spread * random())
      : null;

/** Where a suppression takes its thresholds and its number of boxes as inputs. */
const usualLimits: Variation = ({ dtype }, values) =>
  values.length === 1 && dtype !== 'bool' ? [isFloat(dtype) ? 0.25 : 5] : null;

/** Small types take all their values. Others may be indices or lengths, and stay below their largest. */
const otherIntegers: Variation = (tensor, values, random) => {
  if (isFloat(tensor.dtype) || (isMask(tensor, values) && !isNarrow(tensor.dtype))) return null;
  const [low, high] = isNarrow(tensor.dtype)
    ? integerRange(tensor.dtype)
    : [values.reduce((a, b) => Math.min(a, b), 1), values.reduce((a, b) => Math.max(a, b), -Infinity)];
  const drawn = values.map(() => low + Math.floor(random() * (high - low + 1)));
  // A short list without repeats may hold axes, which must not repeat.
  const isList = tensor.dtype === 'int64' && tensor.dims.length === 1 && values.length <= MOST_SETTINGS;
  const repeats = (list: Float64Array) => new Set(list).size < list.length;
  return isList && !repeats(values) && repeats(drawn) ? values.toReversed() : drawn;
};

/** Tensors that were equal stay equal, since a rewrite may know that they are. */
function fingerprint(tensor: Tensor): string {
  const bytes = readTensorBytes(tensor);
  const stride = Math.floor(bytes.length / MOST_DRAWS) | 1;
  let hash = 1;
  for (let at = 0; at < bytes.length; at += stride) hash = Math.imul(hash ^ bytes[at]!, 0x01000193);
  return `${tensor.dims.join()} ${hash}`;
}

function varied(feed: readonly Tensor[], seed: number, ...variations: Variation[]): Tensor[] | null {
  const result = feed.map((tensor) => {
    const [values, random] = [readNumbers(tensor), seededRandom(seed, fingerprint(tensor))];
    for (const variation of variations) {
      const elements = variation(tensor, values, random);
      if (elements) return makeTensor(tensor.name, tensor.dtype, tensor.dims, elements);
    }
    return tensor;
  });
  return result.some((tensor, at) => tensor !== feed[at]) ? result : null;
}

/** Leaves the most rows for the selections behind these masks. */
export function withFullMasks(feed: readonly Tensor[]): readonly Tensor[] {
  return varied(feed, 1, uniformMasks(1)) ?? feed;
}

interface RegionTraits {
  readonly selects: boolean;
  readonly suppresses: boolean;
  /** Inputs that keep their values: indices that look like a mask, and would leave their range. */
  readonly held: ReadonlySet<string>;
}

/** Made one at a time. Some may lie outside what the region takes, and the old model then refuses them. */
export function* variedFeeds(
  feeds: readonly (readonly Tensor[])[],
  { selects, suppresses, held }: RegionTraits,
): Generator<Tensor[]> {
  const last = feeds.at(-1)!;
  const plans: [readonly Tensor[], ...Variation[]][] = [
    ...feeds.map((feed): [readonly Tensor[], Variation] => [feed, mixedMasks]),
    [last, mixedMasks, otherFloats(1, false)],
    [last, mixedMasks, otherFloats(4, true)],
    [last, otherIntegers],
  ];
  if (selects) plans.push([last, uniformMasks(0)], [last, uniformMasks(1)]);
  if (suppresses)
    plans.push(
      [last, mixedMasks, tiedFloats],
      [last, uniformMasks(1), crowdedBoxes(3)],
      [last, crowdedBoxes(0.2), usualLimits],
    );
  for (const [seed, [feed, ...variations]] of plans.entries()) {
    const result = varied(
      feed.filter(({ name }) => !held.has(name)),
      seed + 1,
      ...variations,
    );
    if (result) yield [...result, ...feed.filter(({ name }) => held.has(name))];
  }
}
