/** Sizes for made-up samples from the user's profiles, as far as the model and the CPU can run them. */
import { memoize } from '../../../base/per-owner.ts';
import { makeTensor } from '../../../model/onnx/make.ts';
import { indexModel, type ModelIndex } from '../../../model/onnx/model-index.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { asFirstPrompt, cacheLengths } from '../../../runtime/data/first-prompt.ts';
import { modelInputs } from '../../../runtime/data/model-inputs.ts';
import { seededSizes, type OpenSizes, type SeedOptions } from '../../../runtime/data/seeded-inputs.ts';
import { sizesOfProfile } from '../../../runtime/profiles/profile-sizes.ts';
import { BOUNDS, mapBounds, type GivenProfile } from '../../../runtime/profiles/profile.ts';
import { SizeLimits } from '../../../runtime/profiles/size-limits.ts';
import type { SizeRange, Sizes } from '../../../runtime/profiles/size-search.ts';
import { findByName } from '../../../runtime/profiles/validate-profile.ts';
import { runCost, type RunCost } from './run-cost.ts';

type Shapes = NonNullable<SeedOptions['shapes']>;

export interface SampleSizes {
  readonly sizes: Sizes;
  readonly seeding: Pick<SeedOptions, 'shapes' | 'dimensions' | 'given'>;
  /** They are smaller than the profile asks, to stay within the cost. */
  readonly isReduced: boolean;
}

interface Allowance extends RunCost {
  /** The work up to which a batch keeps all its rows. Further rows show little that is new. */
  readonly workWithRows: number;
}

/** A search runs a sample some fifty times. BERT-base with 256 tokens is just within this. */
const SEARCHED: Allowance = { work: 4e10, workWithRows: 5e9, largest: 2 ** 24 };
/** The largest sample is run a few times only. BERT-base with 512 tokens is well within this. */
const LARGEST: Allowance = { work: 1.5e11, workWithRows: 1.5e11, largest: 2 ** 26 };

export class ProfileSampler {
  /** One for each profile that speaks of an open size. */
  readonly ranges: readonly SizeRange[];
  /** The lengths of a decoder's cache, which stays empty. */
  readonly cached: ReadonlySet<string>;
  private readonly index: ModelIndex;
  private readonly limits: SizeLimits;
  private readonly usualSizes = memoize((sizes: OpenSizes) =>
    seededSizes(this.model, { sizes, emptyCache: true }),
  );

  /** `shapes` are the sizes to run with. They replace those of the profiles in all samples but the largest. */
  constructor(
    private readonly model: Model,
    profiles: readonly GivenProfile[],
    private readonly shapes: Shapes,
  ) {
    const index = (this.index = indexModel(model));
    const limits = (this.limits = new SizeLimits(index, { cautious: true }));
    this.cached = cacheLengths(index, limits);
    this.ranges = profiles
      .map((profile) => sizesOfProfile(index, limits, withoutSettled(model, profile, shapes)))
      .map((range) => mapBounds((bound) => asFirstPrompt(limits, this.cached, range[bound])))
      .filter(({ opt }) => opt.size);
  }

  atOpt({ opt }: SizeRange, usual: OpenSizes): SampleSizes {
    return this.fit(opt, usual, this.shapes, SEARCHED);
  }

  /** The usual sizes, moved into the range. */
  within({ min, opt, max }: SizeRange, usual: OpenSizes): SampleSizes {
    const sizes = this.usualSizes(usual);
    const moved = (name: string, size: number) => Math.min(Math.max(size, min.get(name)!), max.get(name)!);
    const goal = new Map(Array.from(opt, ([name, size]) => [name, moved(name, sizes.get(name) ?? size)]));
    return this.fit(goal, usual, this.shapes, SEARCHED);
  }

  /** Of the profile whose max is the most work. */
  atMax(usual: OpenSizes): SampleSizes {
    const fitted = this.ranges.map(({ max }) => {
      const ranged = new Set([...max.keys(), ...this.cached].flatMap((name) => this.inputsWith(name)));
      const sample = this.fit(
        max,
        usual,
        new Map([...this.shapes].filter(([name]) => !ranged.has(name))),
        LARGEST,
      );
      return { sample, work: runCost(this.index, sample.sizes).work };
    });
    return fitted.sort((a, b) => b.work - a.work)[0]!.sample;
  }

  private fit(goal: Sizes, usual: OpenSizes, shapes: Shapes, most: Allowance): SampleSizes {
    const { limits } = this;
    const seeded = seededSizes(this.model, { shapes, dimensions: goal, sizes: usual, emptyCache: true });
    const wanted = new Map([...goal, ...seeded]);
    const isShaped = (name: string) => this.inputsWith(name).some((input) => shapes.has(input));
    const fixed = new Set([...seeded.keys()].filter((name) => this.cached.has(name) || isShaped(name)));
    const free = limits.dimensions.filter(({ name }) => goal.has(name) && !fixed.has(name));
    // What is run without a profile is affordable whatever the model's size.
    const least = (name: string) => this.usualSizes(usual).get(name) ?? usual.length;

    for (let isReduced = false; ; isReduced = true) {
      const sizes = limits.nearest(wanted, fixed) ?? wanted;
      const { work, largest } = runCost(this.index, sizes);
      const reducible = free.filter(({ name }) => wanted.get(name)! > least(name));
      const rows = reducible.filter(({ role }) => role === 'batch');
      const allowed = rows.length ? most.workWithRows : most.work;
      if (!reducible.length || (work <= allowed && largest <= most.largest))
        return { sizes, seeding: { shapes, dimensions: sizes, given: this.shapeTensors(sizes) }, isReduced };
      for (const { name } of rows.length ? rows : reducible)
        wanted.set(name, Math.max(Math.ceil(wanted.get(name)! / 2), least(name)));
    }
  }

  private inputsWith(dimension: string): string[] {
    const { places } = this.limits.dimensions.find(({ name }) => name === dimension)!;
    return places.map(({ tensor }) => this.index.tensors[tensor]!.name);
  }

  private shapeTensors(sizes: Sizes): Tensor[] {
    const elements = this.limits.dimensions.filter(({ name, kind }) => kind === 'value' && sizes.has(name));
    return modelInputs(this.model).flatMap(({ name, dtype, shape }) => {
      const own = elements.filter((element) => this.inputsWith(element.name).includes(name));
      const values = own.map((element) => sizes.get(element.name)!);
      return own.length ? makeTensor(name, dtype!, shape as number[], values) : [];
    });
  }
}

/** Without the entries that only repeat a fixed shape, or `--shapes`, which alone is the profile too. */
function withoutSettled(model: Model, profile: GivenProfile, shapes: Shapes): GivenProfile {
  const inputs = modelInputs(model);
  return profile.filter((range) => {
    const named = range.isDimension ? [] : inputs.filter(({ name }) => findByName([range], name));
    const repeats = ({ name, shape }: (typeof inputs)[number]) =>
      BOUNDS.every((bound) => range[bound]?.join() === (shapes.get(name) ?? shape)?.join());
    return !named.length || !named.every(repeats);
  });
}
