/** Fits the profiles that the user gave to the inputs that the parser made. */
import { AppError } from '../../../base/errors.ts';
import { needsRange, type GivenProfile, type Profile, type ProfileInput } from '../../profiles/profile.ts';
import { formatDims } from '../../profiles/shape-flags.ts';
import { validateProfile, type ProfileProblem } from '../../profiles/validate-profile.ts';
import type { NetworkPort } from '../library/parse.ts';
import type { EngineFacts, EngineTensor } from './engine.ts';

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

type Ranged = Pick<EngineTensor, 'ranges'>;

/** The first profile that admits every size that was asked for. A shape tensor asks with its values. */
export function chooseProfile(
  { profileCount }: Pick<EngineFacts, 'profileCount'>,
  inputs: readonly { name: string; port: Ranged; asked: readonly number[] | undefined }[],
): number {
  const misfitIn = (profile: number) =>
    inputs.find(({ port, asked }) => asked && !admits(port, profile, asked));
  for (let profile = 0; profile < profileCount; profile++) if (!misfitIn(profile)) return profile;
  const { name, port, asked } = misfitIn(0)!;
  const ranges = port.ranges.map(({ min, max }) => `${formatDims(min ?? [])} to ${formatDims(max ?? [])}`);
  throw new AppError(
    'bad-input',
    `${name} is ${formatDims(asked!)}, and the engine takes ${ranges.join(' or ')}.`,
  );
}

function admits(port: Ranged, profile: number, numbers: readonly number[]): boolean {
  const { min, max } = port.ranges[profile] ?? {};
  if (!min || !max) return true;
  return (
    numbers.length === min.length && numbers.every((size, axis) => size >= min[axis]! && size <= max[axis]!)
  );
}
