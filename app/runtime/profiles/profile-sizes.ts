/** A profile as it was typed, in the terms of shape inference. It needs no parse, and the profile may have gaps. */
import { elementCount } from '../../model/onnx/data-type.ts';
import type { ModelIndex } from '../../model/onnx/model-index.ts';
import { declaredInputs } from './declared-inputs.ts';
import { dimensionName, rangeOfDimension, type DeclaredInput } from './named-dimensions.ts';
import { mapBounds, type Bound, type GivenProfile } from './profile.ts';
import type { SizeLimits } from './size-limits.ts';
import type { SizeRange } from './size-search.ts';
import { findByName } from './validate-profile.ts';

/** Any input that may be a shape tensor is taken for one. What does not fit the model is left out. */
export function sizesOfProfile(index: ModelIndex, limits: SizeLimits, profile: GivenProfile): SizeRange {
  const inputs = new Map(declaredInputs(index.model).map((input) => [input.name, input]));
  const found = limits.dimensions.flatMap(({ name, kind, places }) => {
    const [bounds] = places.flatMap(({ tensor, position }) => {
      const input = inputs.get(index.tensors[tensor]!.name);
      return (input && boundsAt({ ...input, isShapeTensor: kind === 'value' }, position, profile)) ?? [];
    });
    return bounds ? { name, bounds } : [];
  });
  return mapBounds((bound) => new Map(found.map(({ name, bounds }) => [name, bounds[bound]])));
}

/** A range for the input itself wins over the ranges of its dimensions. */
function boundsAt(
  input: DeclaredInput,
  position: number,
  profile: GivenProfile,
): Record<Bound, number> | null {
  const { name, shape, isShapeTensor } = input;
  const byInput = profile.filter(({ isDimension }) => !isDimension);
  // The parser renames an input that is also an output.
  const own = findByName(byInput, name) ?? findByName(byInput, `__${name}`);
  const range = own ?? rangeOfDimension(profile, dimensionName(input, position));
  const [length, at] = isShapeTensor
    ? [elementCount(shape as number[]), position]
    : own
      ? [shape.length, position]
      : [1, 0];
  const lists = mapBounds((bound) => range?.[bound] ?? range?.opt ?? range?.max ?? range?.min ?? []);
  const fits = (list: readonly number[]) => list.length === length && (isShapeTensor || list[at]! >= 0);
  return Object.values(lists).every(fits) ? mapBounds((bound) => lists[bound][at]!) : null;
}
