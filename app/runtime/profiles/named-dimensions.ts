/** A profile given by dimension name, and its way to and from one range for each input. */
import { evaluateFormula, operandsOf } from './dimension-formula.ts';
import {
  BOUNDS,
  isOpen,
  mapBounds,
  needsRange,
  type GivenProfile,
  type InputRange,
  type Profile,
  type ProfileInput,
} from './profile.ts';

/** An input as the model declares it. Only the parser can tell whether it is a shape tensor. */
export type DeclaredInput = Pick<ProfileInput, 'name' | 'shape'> &
  Partial<Pick<ProfileInput, 'isShapeTensor'>>;

/** A dimension that has no name is called `image[2]`. The values of a shape tensor go by its own name. */
export function dimensionName({ name, shape, isShapeTensor }: DeclaredInput, axis: number): string {
  if (isShapeTensor) return name;
  const dim = shape[axis];
  return typeof dim === 'string' ? dim : `${name}[${axis}]`;
}

/** The names that need a range, each once. */
export function dimensionNames(inputs: readonly DeclaredInput[]): string[] {
  const namesOf = (input: DeclaredInput) =>
    input.isShapeTensor
      ? [input.name]
      : input.shape.flatMap((dim, axis) => (isOpen(dim) ? dimensionName(input, axis) : []));
  return [...new Set(inputs.flatMap(namesOf))];
}

/** Whether the name is a formula of other names among `names`, so that it needs no range of its own. */
export function isDerived(name: string, names: readonly string[]): boolean {
  const operands = operandsOf(name);
  const isFormula = evaluateFormula(name, () => 0) !== null || evaluateFormula(name, () => 2 ** 10) !== null;
  return isFormula && operands.every((operand) => names.includes(operand));
}

/** The range that was given for the name, or else the one that follows from its formula. */
export function rangeOfDimension(given: GivenProfile, name: string): InputRange | null {
  const own = (wanted: string) =>
    given.find((range) => range.isDimension && range.name === wanted) as InputRange | undefined;
  const found = own(name);
  if (found) return found;
  // TensorRT wants the sizes of each bound to agree with each other, so each bound is worked out by itself.
  const sizes = mapBounds((bound) => evaluateFormula(name, (operand) => own(operand)?.[bound][0]));
  if (BOUNDS.some((bound) => sizes[bound] === null)) return null;
  return { name, ...mapBounds((bound) => [sizes[bound]!]) };
}

/** The input's range, if every open dimension of it has one. */
export function rangeFromDimensions(input: DeclaredInput, given: GivenProfile): InputRange | null {
  const ranges = dimensionNames([input]).map((name) => rangeOfDimension(given, name));
  if (ranges.length === 0 || ranges.includes(null)) return null;
  const at = (axis: number) => rangeOfDimension(given, dimensionName(input, axis))!;
  return {
    name: input.name,
    ...mapBounds((bound) =>
      input.isShapeTensor
        ? at(0)[bound]
        : input.shape.flatMap((dim, axis) => (isOpen(dim) ? at(axis)[bound] : dim)),
    ),
  };
}

/** Names that were given and that the inputs do not have, not even inside a formula. */
export function unknownDimensions(inputs: readonly DeclaredInput[], given: GivenProfile): string[] {
  const known = dimensionNames(inputs).flatMap((name) => [name, ...operandsOf(name)]);
  return given
    .filter(({ name, isDimension }) => isDimension && !known.includes(name))
    .map(({ name }) => name);
}

/** Sound profiles by name. A dimension that follows from its formula in every profile is left out. */
export function byDimension(inputs: readonly ProfileInput[], profiles: readonly Profile[]): InputRange[][] {
  const named = profiles.map((profile) => rangesByName(inputs, profile));
  const isImplied = (name: string) =>
    named.every((ranges) => {
      const others = ranges.filter((range) => range.name !== name);
      const [derived, own] = [others, ranges].map((given) => rangeOfDimension(given, name));
      return derived && BOUNDS.every((bound) => derived[bound][0] === own![bound][0]);
    });
  return named.map((ranges) => ranges.filter(({ name }) => !isImplied(name)));
}

function rangesByName(inputs: readonly ProfileInput[], profile: Profile) {
  const ranges = new Map<string, InputRange>();
  for (const input of inputs.filter(needsRange)) {
    const range = profile.find(({ name }) => name === input.name)!;
    if (input.isShapeTensor) ranges.set(input.name, range);
    for (const [axis, dim] of input.isShapeTensor ? [] : input.shape.entries()) {
      const name = dimensionName(input, axis);
      if (isOpen(dim)) ranges.set(name, { name, ...mapBounds((bound) => [range[bound][axis]!]) });
    }
  }
  return [...ranges.values()].map((range) => ({ ...range, isDimension: true }));
}
