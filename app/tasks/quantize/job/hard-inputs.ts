/** Stands in for the user's data: inputs of several sizes, and of the kinds that draw a model's largest values. */
import { memoize } from '../../../base/per-owner.ts';
import { elementCount, isFloat } from '../../../model/onnx/data-type.ts';
import { makeTensor } from '../../../model/onnx/make.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import type { DataSet } from '../../../runtime/data/data-set.ts';
import { modelInputs } from '../../../runtime/data/model-inputs.ts';
import { dataSetOf } from '../../../runtime/data/sample-source.ts';
import { seededInputs, type OpenSizes, type SeedOptions } from '../../../runtime/data/seeded-inputs.ts';
import type { GivenProfile } from '../../../runtime/profiles/profile.ts';
import type { SizeRange } from '../../../runtime/profiles/size-search.ts';
import { describeSizes, formatSizes } from './describe-sizes.ts';
import { ProfileSampler, type SampleSizes } from './profile-sampler.ts';

/** Gives an element from normal noise, its column in the last axis, and its place in the tensor from 0 to 1. */
type Signal = (noise: number, column: number, place: number) => number;

const noise: Signal = (value) => value;
/** Noise cancels in a sum. A tone at full scale, or an area of one colour, adds up. */
const tone: Signal = (value, column) => Math.sin(0.35 * column) + 0.02 * value;
const areas: Signal = (value, _, place) => 2 * Math.sin(40 * place) + 0.2 * value;
const positive: Signal = (value) => Math.min(Math.abs(value) / 2, 1);
const loud: Signal = (value) => 2 * value;

const SHORT: OpenSizes = { batch: 2, length: 16, side: 64 };
const LONG: OpenSizes = { batch: 1, length: 96, side: 128 };

/** Every other one is kept from the search, so each half has every kind. */
const SAMPLES: readonly (readonly [Signal, OpenSizes])[] = [
  [noise, LONG],
  [loud, SHORT],
  [tone, SHORT],
  [tone, LONG],
  [areas, LONG],
  [areas, SHORT],
  [positive, SHORT],
  [positive, LONG],
];

/** Up to this many numbers in a list are settings, such as scales or sizes. */
const MOST_SETTINGS = 8;

/** With a profile, this sample has its max. Its values add up, and the search, which runs a sample often, does not see it. */
const LARGEST_SAMPLE = 6;

export function hardInputs(
  model: Model,
  shapes: NonNullable<SeedOptions['shapes']>,
  profiles: readonly GivenProfile[],
): DataSet {
  const sampler = new ProfileSampler(model, profiles, shapes);
  const sized = sampler.ranges.length ? sizesFrom(sampler) : null;
  // Finding sizes that a large graph takes is slow, and each sample is read many times.
  const inputsOf = memoize((sample: number) => {
    const [signal, sizes] = SAMPLES[sample]!;
    // Noise is nothing like the keys that a model caches, and would send layers back to FP32 for no reason.
    const options = { shapes, sizes, seed: sample + 1, emptyCache: true, ...sized?.[sample]!.seeding };
    return seededInputs(model, options).map((input) => shaped(input, signal, sample >= SAMPLES.length / 2));
  });
  return dataSetOf({
    place: null,
    count: SAMPLES.length,
    madeUpInputs: modelInputs(model).map(({ name }) => name),
    stacking: null,
    ...(sized && {
      notes: describeSizes(sampler, sized),
      name: (sample) => `sample ${sample} (${formatSizes(sampler, sized[sample]!.sizes)})`,
    }),
    async *read(samples) {
      for (const sample of samples) yield inputsOf(sample);
    },
  });
}

/** The profiles share the samples. A long one has the opt, and a short one stays as short as the range allows. */
function sizesFrom(sampler: ProfileSampler): SampleSizes[] {
  const { ranges } = sampler;
  const atOpt = memoize((range: SizeRange) => sampler.atOpt(range, LONG));
  const short = memoize((range: SizeRange) => sampler.within(range, SHORT));
  return SAMPLES.map(([, usual], sample) => {
    if (sample === LARGEST_SAMPLE) return sampler.atMax(LONG);
    const range = ranges[Math.floor((sample * ranges.length) / SAMPLES.length)]!;
    return usual === LONG ? atOpt(range) : short(range);
  });
}

function shaped(input: Tensor, signal: Signal, switchIsOn: boolean): Tensor {
  const { name, dtype, dims } = input;
  // A single truth value usually chooses a branch.
  if (dtype === 'bool' && elementCount(dims) === 1) return makeTensor(name, dtype, dims, Number(switchIsOn));
  if (!isFloat(dtype) || elementCount(dims) <= MOST_SETTINGS) return input;
  const values = readNumbers(input);
  // Masks and boxes were given values that suit them.
  if (!values.some((value) => value < 0)) return input;
  const row = dims.findLast((size) => size > 1)!;
  return makeTensor(
    name,
    dtype,
    dims,
    values.map((value, at) => signal(value, at % row, at / values.length)),
  );
}
