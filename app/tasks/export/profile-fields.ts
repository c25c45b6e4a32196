/** The form's view of a profile: one field per dimension name, however many inputs share it. */
import { formatCount } from '../../base/counts.ts';
import {
  BOUNDS,
  isOpen,
  mapBounds,
  needsRange,
  rangeLength,
  type Bound,
  type GivenProfile,
  type Profile,
  type ProfileInput,
} from '../../runtime/profiles/profile.ts';
import { parseWholeNumber } from '../../runtime/profiles/shape-flags.ts';
import { findByName, MAX_DIMENSION, validateProfile } from '../../runtime/profiles/validate-profile.ts';

export interface ProfileField {
  readonly key: string;
  readonly label: string;
  /** `values` bounds the content of a shape tensor. */
  readonly kind: 'dimension' | 'values';
  /** How many numbers each bound holds; null for any. */
  readonly length: number | null;
  readonly uses: readonly { readonly input: string; readonly axis: number }[];
}

export type FieldText = Readonly<Record<Bound, string>>;
/** By field key. */
export type ProfileText = Readonly<Record<string, FieldText>>;

export interface FieldProblem {
  readonly key: string;
  readonly bound: Bound;
  /** Not wrong, only not filled in yet. */
  readonly empty: boolean;
  readonly message: string;
}

export const EMPTY_TEXT: FieldText = mapBounds(() => '');

function keyOf(input: ProfileInput, axis: number): string {
  if (input.isShapeTensor) return `values:${input.name}`;
  const dim = input.shape[axis];
  return typeof dim === 'string' ? `name:${dim}` : `axis:${axis}:${input.name}`;
}

export function profileFields(inputs: readonly ProfileInput[]): ProfileField[] {
  const fields = new Map<string, ProfileField>();
  const add = (input: ProfileInput, axis: number, field: Omit<ProfileField, 'key' | 'uses'>) => {
    const key = keyOf(input, axis);
    fields.set(key, { ...field, key, uses: [...(fields.get(key)?.uses ?? []), { input: input.name, axis }] });
  };
  for (const input of inputs) {
    if (input.isShapeTensor) {
      add(input, 0, { label: input.name, kind: 'values', length: rangeLength(input) });
      continue;
    }
    input.shape.forEach((dim, axis) => {
      if (isOpen(dim))
        add(input, axis, { label: dim ?? `${input.name}[${axis}]`, kind: 'dimension', length: 1 });
    });
  }
  return [...fields.values()];
}

/** The profile is null until every field is sound. */
export function readFields(
  inputs: readonly ProfileInput[],
  text: ProfileText,
): { profile: Profile | null; problems: FieldProblem[] } {
  const numbers = new Map<string, Record<Bound, number[]>>();
  const problems: FieldProblem[] = [];
  for (const field of profileFields(inputs)) {
    const result = readField(field, text[field.key] ?? EMPTY_TEXT);
    if ('message' in result) problems.push(result);
    else numbers.set(field.key, result);
  }
  if (problems.length) return { profile: null, problems };
  const given = inputs.filter(needsRange).map((input) => ({
    name: input.name,
    ...mapBounds((bound) => {
      const at = (axis: number) => numbers.get(keyOf(input, axis))![bound];
      return input.isShapeTensor ? at(0) : input.shape.map((dim, axis) => (isOpen(dim) ? at(axis)[0]! : dim));
    }),
  }));
  const checked = validateProfile(inputs, given);
  for (const { input, axis, bound, message } of checked.problems) {
    const key = keyOf(
      inputs.find(({ name }) => name === input)!,
      axis ?? 0,
    );
    problems.push({ key, bound: bound ?? 'min', empty: false, message });
  }
  return { profile: problems.length ? null : checked.profile, problems };
}

function readField(field: ProfileField, text: FieldText): Record<Bound, number[]> | FieldProblem {
  const fault = (bound: Bound, message: string, empty = false) => ({ key: field.key, bound, empty, message });
  const numbers = mapBounds((bound) => readNumbers(field, text[bound]));
  for (const bound of BOUNDS) {
    const values = numbers[bound];
    if (!values) {
      return fault(
        bound,
        `${bound} must be ${field.length === 1 ? 'a whole number' : 'whole numbers, as 1, 3, 224'}.`,
      );
    }
    if (values.length && values.length !== (field.length ?? values.length)) {
      return fault(bound, `${bound} needs ${formatCount(field.length!, 'value')}, not ${values.length}.`);
    }
    if (field.kind === 'dimension' && values.some((size) => size < 0 || size > MAX_DIMENSION)) {
      return fault(bound, `${bound} must lie between 0 and ${MAX_DIMENSION}.`);
    }
  }
  for (const [low, high] of [
    ['min', 'opt'],
    ['opt', 'max'],
    ['min', 'max'],
  ] as const) {
    if (numbers[high]!.some((value, position) => value < (numbers[low]![position] ?? value))) {
      return fault(high, `${high} cannot be below ${low}.`);
    }
  }
  const blank = field.length === 0 ? undefined : BOUNDS.find((bound) => !numbers[bound]!.length);
  return blank
    ? fault(blank, `Give the ${blank} of ${field.label}.`, true)
    : (numbers as Record<Bound, number[]>);
}

function readNumbers(field: ProfileField, text: string): number[] | null {
  const bare = text
    .trim()
    .replace(/^\[(.*)\]$/, '$1')
    .trim();
  if (!bare) return [];
  const numbers = (field.kind === 'values' ? bare.split(/\s*[,xX×]\s*|\s+/) : [bare]).map(parseWholeNumber);
  return numbers.every((number) => number !== null) ? numbers : null;
}

/** Whatever of `given` fits these inputs. The rest stays empty. */
export function writeFields(inputs: readonly ProfileInput[], given: GivenProfile): ProfileText {
  const entries = profileFields(inputs).map(({ key, kind, uses }) => {
    const textOf = (bound: Bound) => {
      for (const { input, axis } of uses) {
        const numbers = findByName(given, input)?.[bound];
        if (numbers && kind === 'values') return numbers.join(', ');
        if (numbers?.length === inputs.find(({ name }) => name === input)!.shape.length)
          return `${numbers[axis]}`;
      }
      return '';
    };
    return [key, mapBounds(textOf)] as const;
  });
  return Object.fromEntries(entries);
}
