/** Checks a profile against the network's inputs, before the builder does so in words of its own. */
import { formatCount } from '../../base/counts.ts';
import {
  dimensionNames,
  isDerived,
  rangeFromDimensions,
  rangeOfDimension,
  unknownDimensions,
  type DeclaredInput,
} from './named-dimensions.ts';
import {
  BOUNDS,
  describeShape,
  isOpen,
  needsRange,
  rangeLength,
  type Bound,
  type GivenProfile,
  type GivenRange,
  type InputRange,
  type Profile,
  type ProfileInput,
} from './profile.ts';
import { formatDims } from './shape-flags.ts';

export interface ProfileProblem {
  readonly rule:
    | 'unknown-input'
    | 'unknown-dimension'
    /** The input needs a range and has none. `check` fills these with trial sizes. */
    | 'missing-range'
    | 'missing-bound'
    | 'wrong-length'
    | 'fixed-dimension'
    | 'out-of-range'
    | 'out-of-order'
    | 'named-dimension';
  readonly input: string;
  /** For a missing range: the name to give one for. */
  readonly dimension?: string;
  readonly axis: number | null;
  readonly bound: Bound | null;
  readonly message: string;
}

export interface CheckedProfile {
  /** The sound ranges of the inputs that need one, in the network's order and under their real names. */
  readonly profile: Profile;
  readonly problems: readonly ProfileProblem[];
}

/** TensorRT's kernels index with 32 bits. */
export const MAX_DIMENSION = 2 ** 31 - 1;

export function validateProfile(inputs: readonly ProfileInput[], given: GivenProfile): CheckedProfile {
  const problems = [
    ...given
      .filter((range) => !range.isDimension && !inputs.some((input) => matchesName(range.name, input.name)))
      .map(({ name }) => problem('unknown-input', name, unknownInputMessage(name, inputs))),
    ...unknownDimensions(inputs, given).map((name) =>
      problem('unknown-dimension', name, unknownDimensionMessage(name, inputs)),
    ),
  ];
  const profile: InputRange[] = [];
  const without: ProfileInput[] = [];
  for (const input of inputs) {
    const range = rangeOfInput(input, given);
    if (!range) {
      without.push(input);
      continue;
    }
    const faults = checkRange(input, range);
    // A fault of one name would be said again for each input that has the name.
    const subjectOf = (each: ProfileProblem) =>
      inputs.find(({ name }) => name === each.input)?.shape[each.axis ?? -1];
    const isSaid = (fault: ProfileProblem) =>
      typeof subjectOf(fault) === 'string' &&
      problems.some((each) => each.rule === fault.rule && subjectOf(each) === subjectOf(fault));
    problems.push(...faults.filter((fault) => !isSaid(fault)));
    if (!faults.length && needsRange(input)) profile.push({ ...(range as InputRange), name: input.name });
  }
  const missing = missingRanges(without, dimensionNames(inputs), given);
  return { profile, problems: [...problems, ...missing, ...checkNamedDimensions(inputs, profile)] };
}

/** A range for the input itself wins over the ranges of its dimensions. */
export function rangeOfInput(input: DeclaredInput, given: GivenProfile): GivenRange | null {
  const byInput = given.filter(({ isDimension }) => !isDimension);
  return findByName(byInput, input.name) ?? rangeFromDimensions(input, given);
}

/** An exact name wins over a pattern, as in trtexec. */
export function findByName<T extends { name: string }>(entries: readonly T[], name: string): T | undefined {
  return (
    entries.find((entry) => entry.name === name) ?? entries.find((entry) => matchesName(entry.name, name))
  );
}

function matchesName(pattern: string, name: string): boolean {
  const [head = '', tail, ...more] = pattern.split('*');
  if (tail === undefined || more.length) return pattern === name;
  return name.length >= head.length + tail.length && name.startsWith(head) && name.endsWith(tail);
}

export function unknownInputMessage(name: string, inputs: readonly { name: string }[]): string {
  if (!inputs.length) return `The model has no input called ${name}, nor any other.`;
  return `The model has no input called ${name}. It has ${shortList(inputs.map((input) => input.name))}.`;
}

export function unknownDimensionMessage(name: string, inputs: readonly DeclaredInput[]): string {
  const names = dimensionNames(inputs);
  const others = names.length ? `It has ${shortList(names)}.` : 'All of its input shapes are fixed.';
  return `The model has no dynamic dimension called ${name}. ${others}`;
}

function shortList(names: readonly string[], shown = 12): string {
  const rest = names.length > shown ? ` and ${names.length - shown} more` : '';
  return names.slice(0, shown).join(', ') + rest;
}

/** One problem for each dimension, however many of the inputs have it. */
function missingRanges(
  inputs: readonly ProfileInput[],
  allNames: readonly string[],
  given: GivenProfile,
): ProfileProblem[] {
  const missing = dimensionNames(inputs).filter((name) => !rangeOfDimension(given, name));
  const causes = missing.filter((name) => !isDerived(name, allNames));
  return (causes.length ? causes : missing).map((dimension) => {
    const users = inputs.filter((input) => dimensionNames([input]).includes(dimension));
    const message = users[0]!.isShapeTensor
      ? `The values of ${dimension} decide a shape, so they need a range.`
      : `The dynamic dimension ${dimension} of ${shortList(
          users.map(({ name }) => name),
          3,
        )} has no range.`;
    return { ...problem('missing-range', users[0]!.name, message), dimension };
  });
}

function checkRange(input: ProfileInput, range: GivenRange): ProfileProblem[] {
  const { name } = input;
  const missing = BOUNDS.filter((bound) => !range[bound]);
  if (missing.length) {
    const flags = missing.map((bound) => `--${bound}Shapes`).join(' and ');
    const message = `${name} is missing from ${flags}. Give all three, or --optShapes alone for one size.`;
    return [problem('missing-bound', name, message, null, missing[0])];
  }
  const { min, opt, max } = range as InputRange;
  const length = rangeLength(input) ?? opt.length;
  const wrong = BOUNDS.find((bound) => range[bound]!.length !== length);
  if (wrong) {
    const wanted = input.isShapeTensor
      ? `is a shape tensor of ${formatCount(length, 'value')}`
      : `has the shape ${describeShape(input.shape)}`;
    const message = `${name} ${wanted}, but its ${wrong} is ${formatDims(range[wrong]!)}.`;
    return [problem('wrong-length', name, message, null, wrong)];
  }
  return opt.flatMap((_, axis) =>
    checkAxis(input, axis, { min: min[axis]!, opt: opt[axis]!, max: max[axis]! }),
  );
}

function checkAxis(input: ProfileInput, axis: number, sizes: Record<Bound, number>): ProfileProblem[] {
  const dim = input.isShapeTensor ? null : input.shape[axis]!;
  const part = `${input.isShapeTensor ? 'value' : 'dimension'} ${axis} of ${input.name}`;
  const subject = typeof dim === 'string' ? `${dim} (${part})` : part;
  const fault = (rule: ProfileProblem['rule'], bound: Bound, text: string) => [
    problem(rule, input.name, text, axis, bound),
  ];
  for (const bound of BOUNDS) {
    const size = sizes[bound];
    if (!isOpen(dim) && size !== dim) {
      return fault(
        'fixed-dimension',
        bound,
        `The model fixes ${subject} at ${dim}, but its ${bound} is ${size}. Leave this size out or give ${dim}. For other sizes, export the model again with that dimension open (dynamic_axes or dynamic_shapes in PyTorch).`,
      );
    }
    const wide = input.isShapeTensor && input.dtype === 'int64';
    if (size < 0 && !input.isShapeTensor) {
      return fault(
        'out-of-range',
        bound,
        `The ${bound} of ${subject} is ${size}; a size cannot be negative.`,
      );
    }
    if (Math.abs(size) > MAX_DIMENSION && !wide) {
      return fault(
        'out-of-range',
        bound,
        `The ${bound} of ${subject} is beyond TensorRT's ${MAX_DIMENSION}.`,
      );
    }
  }
  if (sizes.min > sizes.opt) {
    return fault('out-of-order', 'opt', `For ${subject}, opt (${sizes.opt}) is below min (${sizes.min}).`);
  }
  if (sizes.opt > sizes.max) {
    return fault('out-of-order', 'max', `For ${subject}, max (${sizes.max}) is below opt (${sizes.opt}).`);
  }
  return [];
}

/** TensorRT takes dimensions of one name to be equal, at every bound. */
function checkNamedDimensions(inputs: readonly ProfileInput[], profile: Profile): ProfileProblem[] {
  const first = new Map<string, { range: InputRange; axis: number }>();
  return profile.flatMap((range) => {
    const input = inputs.find(({ name }) => name === range.name)!;
    return (input.isShapeTensor ? [] : input.shape).flatMap((dim, axis) => {
      if (typeof dim !== 'string') return [];
      const other = first.get(dim) ?? { range, axis };
      first.set(dim, other);
      const bound = BOUNDS.find((each) => range[each][axis] !== other.range[each][other.axis]);
      if (!bound) return [];
      const place = (name: string, at: number) => (other.range === range ? `${name}[${at}]` : name);
      const message =
        `The ${bound} of ${dim} is ${other.range[bound][other.axis]} in ${place(other.range.name, other.axis)} but ` +
        `${range[bound][axis]} in ${place(range.name, axis)}. Dimensions of one name must be equal; if these need not be, name them apart in the model.`;
      return [problem('named-dimension', range.name, message, axis, bound)];
    });
  });
}

function problem(
  rule: ProfileProblem['rule'],
  input: string,
  message: string,
  axis: number | null = null,
  bound: Bound | null = null,
): ProfileProblem {
  return { rule, input, axis, bound, message };
}
