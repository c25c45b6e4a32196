/** The form's view of a profile: one field per dimension name, however many inputs share it. */
import { formatCount } from '../../base/counts.ts';
import { evaluateFormula } from '../../runtime/profiles/dimension-formula.ts';
import {
  dimensionName,
  dimensionNames,
  isDerived,
  rangeOfDimension,
} from '../../runtime/profiles/named-dimensions.ts';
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
  /** Its name is a formula of other fields, as `past + seq`. Left empty, it follows them. */
  readonly isDerived: boolean;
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
  const names = dimensionNames(inputs);
  const add = (input: ProfileInput, axis: number, field: Pick<ProfileField, 'kind' | 'length'>) => {
    const [key, label] = [keyOf(input, axis), dimensionName(input, axis)];
    const uses = [...(fields.get(key)?.uses ?? []), { input: input.name, axis }];
    fields.set(key, { ...field, key, label, isDerived: isDerived(label, names), uses });
  };
  for (const input of inputs) {
    if (input.isShapeTensor) {
      add(input, 0, { kind: 'values', length: rangeLength(input) });
      continue;
    }
    input.shape.forEach((dim, axis) => {
      if (isOpen(dim)) add(input, axis, { kind: 'dimension', length: 1 });
    });
  }
  return [...fields.values()];
}

/** What the field's formula gives for each bound, to show where nothing is typed. Empty for any other field. */
export function derivedText(field: ProfileField, text: ProfileText): FieldText {
  return mapBounds((bound) => {
    const sizeOf = (name: string) => parseWholeNumber(text[`name:${name}`]?.[bound] ?? '') ?? undefined;
    return `${(field.isDerived ? evaluateFormula(field.label, sizeOf) : null) ?? ''}`;
  });
}

/** The profile is null until every field is sound. */
export function readFields(
  inputs: readonly ProfileInput[],
  text: ProfileText,
): { profile: Profile | null; problems: FieldProblem[] } {
  const numbers = new Map<string, Record<Bound, number[]>>();
  const problems: FieldProblem[] = [];
  const waiting: FieldProblem[] = [];
  for (const field of profileFields(inputs)) {
    const derived = derivedText(field, text);
    const result = readField(
      field,
      mapBounds((bound) => text[field.key]?.[bound].trim() || derived[bound]),
    );
    if (!('message' in result)) numbers.set(field.key, result);
    else (field.isDerived && result.empty ? waiting : problems).push(result);
  }
  // An empty derived field only repeats the fault of the fields that it follows.
  if (problems.length || waiting.length)
    return { profile: null, problems: problems.length ? problems : waiting };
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
  const fields = profileFields(inputs);
  const byInput = given.filter(({ isDimension }) => !isDimension);
  const entries = fields.map(({ key, label, kind, uses }) => {
    const textOf = (bound: Bound) => {
      for (const { input, axis } of uses) {
        const numbers = findByName(byInput, input)?.[bound];
        if (numbers && kind === 'values') return numbers.join(', ');
        if (numbers?.length === inputs.find(({ name }) => name === input)!.shape.length)
          return `${numbers[axis]}`;
      }
      return rangeOfDimension(given, label)?.[bound].join(', ') ?? '';
    };
    return [key, mapBounds(textOf)] as const;
  });
  const text = Object.fromEntries(entries);
  for (const field of fields) {
    const derived = derivedText(field, text);
    if (BOUNDS.every((bound) => derived[bound] === text[field.key]![bound])) text[field.key] = EMPTY_TEXT;
  }
  return text;
}
