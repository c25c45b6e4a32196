/** Gives every input of a trial, the model's own and the stubs, a range that agrees with all the others. */
import { AppError } from '../../base/errors.ts';
import { groupBy } from '../../base/group-by.ts';
import { MAIN_SCOPE, NO_TENSOR, type NodeId, type TensorId } from '../../model/onnx/model-index.ts';
import { evaluate, rangeOf } from '../../model/shapes/expr/evaluate.ts';
import { sizesOf, type Expr } from '../../model/shapes/expr/expr.ts';
import { isRatio } from '../../model/shapes/types/inferred-type.ts';
import { roleOf } from '../../runtime/profiles/dimension-role.ts';
import { dimensionName, rangeOfDimension } from '../../runtime/profiles/named-dimensions.ts';
import {
  BOUNDS,
  mapBounds,
  needsRange,
  rangeLength,
  type Bound,
  type GivenProfile,
  type ProfileInput,
} from '../../runtime/profiles/profile.ts';
import { SizeSearch, type OpenSize, type SizeRange } from '../../runtime/profiles/size-search.ts';
import { validateProfile } from '../../runtime/profiles/validate-profile.ts';
import { engineInputName, profileInputs } from '../../runtime/tensorrt/engine/network-inputs.ts';
import type { NetworkPort } from '../../runtime/tensorrt/library/parse.ts';
import type { TrialInput } from './result/contract.ts';
import type { Facts } from './rules/facts.ts';
import { candidateSizes } from './trial-sizes.ts';
import { likelyValues, PLAIN_VALUES, type Fill } from './trial-values.ts';

export interface Choice {
  readonly sizes: SizeRange;
  /** The elements of a shape tensor. Null takes what suits its reader. */
  readonly fill: Fill | null;
}

/** For a size that only the data would tell, such as the number of indices that a stubbed NonZero finds. */
const UNKNOWN_SIZE = 8;

export class TrialProfiles {
  /** The network's inputs that are the model's own, and not stubs. */
  readonly ownPorts: readonly NetworkPort[];
  private readonly given: Map<TensorId, TrialInput>;
  /** What was given by dimension name. It may cover only some of an input's dimensions. */
  private readonly named: GivenProfile;

  /** `ports` are the network's inputs. Throws when the given ranges do not suit them. */
  constructor(
    private readonly facts: Facts,
    private readonly ports: readonly NetworkPort[],
    given: GivenProfile,
  ) {
    const own = (this.ownPorts = ports.filter((port) => this.isOwn(this.tensorOf(port))));
    const renamed = given.map((range) => ({ ...range, name: engineInputName(own, range.name) }));
    const { profile, problems } = validateProfile(profileInputs(own), renamed);
    const faults = problems.filter(({ rule }) => rule !== 'missing-range');
    if (faults.length) throw new AppError('bad-profile', faults.map(({ message }) => message).join(' '));
    this.named = given;
    this.given = new Map(
      profile.map((range) => {
        const port = own.find(({ name }) => name === range.name)!;
        return [
          this.tensorOf(port),
          { ...range, kind: port.isShapeTensor ? 'values' : 'shape', source: 'given' },
        ];
      }),
    );
  }

  /** From the likeliest to the least. `nodes` are those that will be built. */
  *choices(nodes: readonly NodeId[]): Generator<Choice> {
    const { facts } = this;
    const free: OpenSize[] = [];
    const given = mapBounds(() => new Map<string, number>());
    const joined = this.joinedDimensions();
    for (const dimensions of joined) {
      const { name, kind } = dimensions[0]!;
      const places = dimensions.flatMap((each) => each.places);
      const fixed = places.find(
        ({ tensor }) => this.given.get(tensor)?.kind === (kind === 'value' ? 'values' : 'shape'),
      );
      if (fixed) {
        const range = this.given.get(fixed.tensor)!;
        for (const bound of BOUNDS) given[bound].set(name, range[bound][fixed.position]!);
      } else if (kind === 'dimension' && places[0]) {
        const { tensor, position } = places[0];
        const port = profileInputs(this.ownPorts).find((each) => this.tensorOf(each) === tensor);
        const range = port && rangeOfDimension(this.named, dimensionName(port, position));
        if (range) for (const bound of BOUNDS) given[bound].set(name, range[bound][0]!);
        else free.push({ name, role: roleOf(name, position, facts.inferred(tensor).shape?.length ?? 0) });
      }
    }
    const shared = (values: ReadonlyMap<string, number>) => {
      const all = new Map<string, number>();
      for (const dimensions of joined) {
        const value = values.get(dimensions[0]!.name);
        if (value !== undefined) for (const { name } of dimensions) all.set(name, value);
      }
      return all;
    };
    const guessed = this.ports.some((port) => port.isShapeTensor && !this.given.has(this.tensorOf(port)));
    let isFirst = true;
    const built = new Set(nodes);
    const search = new SizeSearch(facts.index, (values) =>
      facts.inferAt(
        shared(values),
        ({ node, kind, conditional }) => kind === 'shape' && !conditional && built.has(node),
      ),
    );
    for (const found of candidateSizes({ free, given, search, index: facts.index })) {
      const sizes = mapBounds((bound) => shared(found[bound]));
      yield { sizes, fill: null };
      if (guessed && isFirst) for (const fill of PLAIN_VALUES) yield { sizes, fill };
      isFirst = false;
    }
  }

  /** The ranges for the inputs of a trial's network. */
  rangesFor(ports: readonly NetworkPort[], choice: Choice): TrialInput[] {
    return profileInputs(ports).flatMap((input): TrialInput[] => {
      if (!needsRange(input)) return [];
      const tensor = this.tensorOf(input);
      const kind = input.isShapeTensor ? 'values' : 'shape';
      const given = this.given.get(tensor);
      if (given?.kind === kind) return [{ ...given, name: input.name }];
      const at = (bound: Bound) =>
        kind === 'values'
          ? this.valuesOf(tensor, input, choice, bound)
          : this.shapeOf(tensor, input.shape, choice.sizes[bound]);
      const [min, opt, max] = BOUNDS.map(at) as [number[], number[], number[]];
      // A stub's size may fall as the inputs grow, and a range must not.
      return [
        {
          name: input.name,
          kind,
          min: min.map((size, axis) => Math.min(size, opt[axis]!)),
          opt,
          max: max.map((size, axis) => Math.max(size, opt[axis]!)),
          source: 'trial',
        },
      ];
    });
  }

  /** Those of the model's own inputs, without the stubs. */
  ownRanges(ranges: readonly TrialInput[]): TrialInput[] {
    return ranges.filter((range) => this.isOwn(this.tensorOf(range)));
  }

  tensorOf({ name }: { name: string }): TensorId {
    const { tensorsByName } = this.facts.index.scopes[MAIN_SCOPE]!;
    return tensorsByName.get(name) ?? this.facts.tensorNamed(name.replace(/^__/, '')) ?? NO_TENSOR;
  }

  /** Inference keeps dimensions named "?" or "None" apart. TensorRT takes all of one name for equal, even those. */
  private joinedDimensions() {
    const ports = new Map(this.ownPorts.map((port) => [this.tensorOf(port), port]));
    const groups = groupBy(this.facts.shapes.dimensions, (dimension) => {
      const [place] = dimension.kind === 'dimension' ? dimension.places : [];
      return (place && ports.get(place.tensor)?.dimensionNames[place.position]) ?? dimension;
    });
    return [...groups.values()];
  }

  private isOwn(tensor: TensorId): boolean {
    return this.facts.index.scopes[MAIN_SCOPE]!.inputs.includes(tensor);
  }

  private shapeOf(
    tensor: TensorId,
    shape: ProfileInput['shape'],
    sizes: ReadonlyMap<string, number>,
  ): number[] {
    const inferred = this.facts.inferred(tensor).shape;
    return shape.map((dim, axis) =>
      typeof dim === 'number' && dim >= 0 ? dim : (valueAt(inferred?.[axis], sizes) ?? UNKNOWN_SIZE),
    );
  }

  private valuesOf(tensor: TensorId, input: ProfileInput, { sizes, fill }: Choice, bound: Bound): number[] {
    const length = rangeLength(input) ?? 1;
    const shapeOf = (id: TensorId) => this.shapeOf(id, this.facts.typeOf(id)?.shape ?? [], sizes[bound]);
    const guesses =
      fill === null
        ? likelyValues(this.facts, tensor, length, shapeOf)
        : Array.from({ length }, (_, at) => fill(at));
    const known = this.isOwn(tensor) ? undefined : this.facts.inferred(tensor).values;
    return guesses.map((guess, at) => {
      const element = known?.[at] ?? null;
      return (element === null || isRatio(element) ? null : valueAt(element, sizes[bound])) ?? guess;
    });
  }
}

function valueAt(expr: Expr | undefined, sizes: ReadonlyMap<string, number>): number | null {
  if (expr === undefined) return null;
  const bindings = new Map(sizes);
  for (const { name, upper } of sizesOf(expr)) {
    bindings.set(name, Math.min(UNKNOWN_SIZE, upper === null ? Infinity : rangeOf(upper, sizes)[1]));
  }
  return evaluate(expr, bindings);
}
