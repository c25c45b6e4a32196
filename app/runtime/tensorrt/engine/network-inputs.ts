/** Fits the profiles that the user gave to the inputs that the parser made. */
import { needsRange, type GivenProfile, type Profile, type ProfileInput } from '../../profiles/profile.ts';
import { validateProfile, type ProfileProblem } from '../../profiles/validate-profile.ts';
import type { NetworkPort } from '../library/parse.ts';

export function profileInputs(ports: readonly NetworkPort[]): ProfileInput[] {
  return ports.map(({ name, dtype, shape, dimensionNames, isShapeTensor }) => ({
    name,
    dtype,
    isShapeTensor,
    shape: (shape ?? []).map((size, axis) => (size < 0 ? dimensionNames[axis] || null : size)),
  }));
}

/** The parser renames an input that is also an output to `__name`. Either name is taken for it. */
export function engineInputName(inputs: readonly { name: string }[], name: string): string {
  const has = (wanted: string) => inputs.some((input) => input.name === wanted);
  return !has(name) && has(`__${name}`) ? `__${name}` : name;
}

export interface FittedProfiles {
  readonly profiles: readonly Profile[];
  readonly problems: readonly ProfileProblem[];
}

export function fitProfiles(inputs: readonly ProfileInput[], given: readonly GivenProfile[]): FittedProfiles {
  const checked = (given.length ? given : [[]]).map((ranges) =>
    validateProfile(
      inputs,
      ranges.map((range) => ({ ...range, name: engineInputName(inputs, range.name) })),
    ),
  );
  const problems = checked.flatMap((each, index) =>
    each.problems.map((problem) =>
      checked.length > 1 ? { ...problem, message: `Profile ${index}: ${problem.message}` } : problem,
    ),
  );
  return { profiles: inputs.some(needsRange) ? checked.map(({ profile }) => profile) : [], problems };
}
