/** An engine must not claim sizes at which its model cannot run. TensorRT builds many such engines with no complaint. */
import { indexModel, nodeLabel, type ModelIndex } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { CustomOutputs } from '../../model/shapes/infer.ts';
import { byDimension } from '../../runtime/profiles/named-dimensions.ts';
import { sizesOfProfile } from '../../runtime/profiles/profile-sizes.ts';
import {
  BOUNDS,
  mapBounds,
  type GivenProfile,
  type Profile,
  type ProfileInput,
} from '../../runtime/profiles/profile.ts';
import { formatDimensionFlags } from '../../runtime/profiles/shape-flags.ts';
import { SizeLimits } from '../../runtime/profiles/size-limits.ts';
import type { SizeRange } from '../../runtime/profiles/size-search.ts';
import { findByName, validateProfile } from '../../runtime/profiles/validate-profile.ts';
import type { SizeRefusal } from './contract.ts';

/** Where a profile holds the size of one of the model's open dimensions. */
interface Slot {
  readonly dimension: string;
  readonly range: GivenProfile[number];
  readonly position: number;
}

/** Needs no parse. Until one tells which inputs are shape tensors, any that may be one is taken for one. */
export function mayRefuseSizes(
  model: Model,
  profiles: readonly GivenProfile[],
  customOutputs?: CustomOutputs,
): boolean {
  if (profiles.length === 0) return false;
  const index = indexModel(model);
  const limits = new SizeLimits(index, { customOutputs });
  return profiles.some((profile) => {
    const range = sizesOfProfile(index, limits, profile);
    return BOUNDS.some((bound) => limits.conflictAt(range[bound]));
  });
}

/** Of the first profile that has a bound which the model cannot reach. The profiles fit the `inputs`. */
export function refuseSizes(
  model: Model,
  inputs: readonly ProfileInput[],
  profiles: readonly Profile[],
  customOutputs?: CustomOutputs,
): SizeRefusal | null {
  const index = indexModel(model);
  const limits = new SizeLimits(index, { customOutputs });
  for (const [position, profile] of profiles.entries()) {
    const slots = slotsOf(index, limits, profile, inputs);
    const wanted = rangeOf(slots);
    const fault = limits.faultIn(wanted);
    if (!fault) continue;
    const { bound, sizes, conflict } = fault;
    const fitting = limits.fit(wanted);
    const moved = [...sizes].filter(([name, size]) => fitting?.[bound].get(name) !== size);
    const at = listOf((moved.length ? moved : [...sizes]).map(([name, size]) => `${name} = ${size}`));
    const node = { id: conflict.node, label: nodeLabel(index.nodes[conflict.node]!) };
    const offered = fitting && withSizes(profile, slots, fitting);
    const isSound = offered && validateProfile(inputs, offered).problems.length === 0;
    return {
      profile: position,
      node,
      message: `The model cannot run at the ${bound}, where ${at}. At the node ${node.label}, ${conflict.message}`,
      offer: isSound
        ? {
            profile: offered,
            change: describeChange(wanted, fitting),
            flags: formatDimensionFlags(byDimension(inputs, profiles.with(position, offered))),
          }
        : null,
    };
  }
  return null;
}

function slotsOf(
  index: ModelIndex,
  limits: SizeLimits,
  profile: GivenProfile,
  inputs: readonly ProfileInput[],
): Slot[] {
  return limits.dimensions.flatMap(({ name: dimension, kind, places }) =>
    places.flatMap(({ tensor, position }) => {
      const { name } = index.tensors[tensor]!;
      // The parser renames an input that is also an output.
      const range = findByName(profile, name) ?? findByName(profile, `__${name}`);
      const input = inputs.find((each) => each.name === range?.name);
      if (!range || (input && input.isShapeTensor !== (kind === 'value'))) return [];
      return BOUNDS.every((bound) => range[bound]?.[position] !== undefined)
        ? { dimension, range, position }
        : [];
    }),
  );
}

function rangeOf(slots: readonly Slot[]): SizeRange {
  return mapBounds(
    (bound) => new Map(slots.map(({ dimension, range, position }) => [dimension, range[bound]![position]!])),
  );
}

function withSizes(profile: Profile, slots: readonly Slot[], sizes: SizeRange): Profile {
  return profile.map((range) => ({
    name: range.name,
    ...mapBounds((bound) =>
      range[bound].map((size, axis) => {
        const slot = slots.find((each) => each.range === range && each.position === axis);
        return slot ? sizes[bound].get(slot.dimension)! : size;
      }),
    ),
  }));
}

/** "tokens from 1 to 512", or "batch = 1". */
function describeChange(wanted: SizeRange, fitting: SizeRange): string {
  const changed = [...wanted.opt.keys()].filter((name) =>
    BOUNDS.some((bound) => wanted[bound].get(name) !== fitting[bound].get(name)),
  );
  return listOf(
    changed.map((name) => {
      const { min, opt, max } = mapBounds((bound) => fitting[bound].get(name));
      if (min === max) return `${name} = ${min}`;
      return `${name} from ${min} to ${max}${opt === wanted.opt.get(name) ? '' : `, tuned for ${opt}`}`;
    }),
  );
}

function listOf(phrases: readonly string[]): string {
  return new Intl.ListFormat('en').format(phrases);
}
