/** The shape flags, read and written: `--dim batch=1:8:32`, and trtexec's `--minShapes=a:1x3,'in:0':1x8,n:scalar`. */
import { AppError } from '../../base/errors.ts';
import {
  BOUNDS,
  type Bound,
  type GivenProfile,
  type GivenRange,
  type InputRange,
  type Profile,
  mapBounds,
} from './profile.ts';

export const SHAPE_FLAGS = ['dim', 'minShapes', 'optShapes', 'maxShapes', 'shapes', 'profile'] as const;

/** One flag as it stood on the command line. Their order matters: `--profile=N` starts a group. */
export interface ShapeFlag {
  readonly flag: (typeof SHAPE_FLAGS)[number];
  readonly value: string;
}

export interface NamedShape {
  readonly name: string;
  readonly dims: readonly number[];
}

// A name in quotes, or the shortest text that a colon, a size and the end of the entry can follow.
const ENTRY = /\s*(?:'(.*?)'|"(.*?)"|[‘“](.*?)[’”]|([^,]*?))\s*:([^:,]*)(?:,|$)/sy;

export function parseShapeList(text: string, flag = 'shapes'): NamedShape[] {
  const shapes: NamedShape[] = [];
  const list = text.trim();
  if (!list) throw badFlag(flag, 'is empty');
  for (let at = 0; at < list.length; at = ENTRY.lastIndex) {
    ENTRY.lastIndex = at;
    const match = ENTRY.exec(list);
    const name = match?.[1] ?? match?.[2] ?? match?.[3] ?? match?.[4];
    if (!match || !name)
      throw badFlag(flag, `has no input name in "${list.slice(at).split(',')[0]!.trim()}"`);
    const dims = parseDims(match[5]!);
    if (!dims)
      throw badFlag(flag, `gives ${name} the size "${match[5]!.trim()}", which is not whole numbers`);
    if (shapes.some((shape) => shape.name === name)) throw badFlag(flag, `names ${name} twice`);
    shapes.push({ name, dims });
  }
  return shapes;
}

/** `--loadInputs=image:cat.npy,'in:0':C:\data\mask.npy`. A name with a colon needs its quotes, unless a number follows the colon. */
export function parseInputFiles(text: string): { name: string; path: string }[] {
  return text.split(/,(?=[^,]*:)/).map((entry) => {
    const [, quoted, bare, path] =
      /^(?:['"](.*)['"]|([^:]*?(?::\d+)?))\s*:\s*(.+)$/s.exec(entry.trim()) ?? [];
    const name = quoted ?? bare;
    if (name && path) return { name, path };
    throw new AppError('bad-option', `--loadInputs takes input:file.npy, not "${entry.trim()}".`);
  });
}

/** Negative numbers pass, since they are fair values for a shape tensor. */
function parseDims(text: string): number[] | null {
  if (text.trim().toLowerCase() === 'scalar') return [];
  const dims = text.split(/[xX×]/).map(parseWholeNumber);
  return dims.every((dim) => dim !== null) ? dims : null;
}

export function parseWholeNumber(text: string): number | null {
  const digits = text.trim();
  // Adding zero turns -0 into 0.
  return /^[-+]?\d+$/.test(digits) && Number.isSafeInteger(Number(digits)) ? Number(digits) + 0 : null;
}

/** What one `--dim` says of one name: a range for each profile, or one for all. */
export interface DimensionRanges {
  readonly name: string;
  readonly ranges: readonly InputRange[];
}

// A formula may hold commas, so an entry ends only after its sizes. A name that holds = needs quotes.
const DIMENSION_ENTRY = /\s*(?:'(.*?)'|([^=]+?))\s*=\s*([^,]*(?:,\s*[-+]?\d[^,=]*(?=,|$))*)(?:,|$)/sy;

/** `batch=1:8:32`, `past=0,1:128:1023` for two profiles, `height=224,width=224`. */
function parseDimensions(text: string): DimensionRanges[] {
  const entries: DimensionRanges[] = [];
  do {
    DIMENSION_ENTRY.lastIndex = entries.length ? DIMENSION_ENTRY.lastIndex : 0;
    const [, quoted, name = quoted, sizes] = DIMENSION_ENTRY.exec(text.trim()) ?? [];
    if (!name?.trim()) throw badDimension(`needs a name and its sizes, not "${text.trim()}"`);
    entries.push({ name, ranges: sizes!.split(',').map((range) => parseRange(name, range)) });
  } while (DIMENSION_ENTRY.lastIndex < text.trim().length);
  return entries;
}

function parseRange(name: string, text: string): InputRange {
  const bounds = text.split(':').map(parseDims);
  if (![1, 3].includes(bounds.length) || bounds.some((numbers) => !numbers?.length))
    throw badDimension(`gives ${name} "${text.trim()}", which is neither one size nor MIN:OPT:MAX`);
  return { name, ...mapBounds((bound) => bounds[BOUNDS.indexOf(bound)] ?? bounds[0]!) };
}

export interface GivenShapes {
  readonly profiles: readonly GivenProfile[];
  /** `--shapes`: the sizes to run with. With no other shape flag they are the profile too, as in trtexec. */
  readonly runShapes: readonly NamedShape[];
}

export function parseShapeFlags(flags: readonly ShapeFlag[]): GivenShapes {
  const groups = new Map<number, Map<string, GivenRange>>();
  const runShapes: NamedShape[] = [];
  const dimensions: ScopedDimension[] = [];
  let current = 0;
  let isGrouped = false;
  for (const { flag, value } of flags) {
    if (flag === 'dim') {
      dimensions.push(
        ...parseDimensions(value).map((each) => ({ ...each, only: isGrouped ? current : null })),
      );
      continue;
    }
    if (flag === 'shapes') {
      runShapes.push(...parseShapeList(value));
      continue;
    }
    if (flag === 'profile') {
      current = parseWholeNumber(value) ?? -1;
      isGrouped = true;
      if (current < 0) throw new AppError('bad-shapes', `--profile takes a number from 0, not "${value}".`);
    }
    const group = groups.get(current) ?? new Map<string, GivenRange>();
    groups.set(current, group);
    if (flag === 'profile') continue;
    const bound = flag.slice(0, 3) as Bound;
    for (const { name, dims } of parseShapeList(value, flag)) {
      if (group.get(name)?.[bound]) throw badFlag(flag, `names ${name} twice`);
      group.set(name, { ...group.get(name), name, [bound]: dims });
    }
  }
  const profiles = Array.from({ length: groups.size }, (_, index) => {
    const group = groups.get(index);
    if (!group) throw new AppError('bad-shapes', `--profile=${index} is missing: profiles count up from 0.`);
    return [...group.values()].map(fixedIfOnlyOpt);
  });
  if (dimensions.length) return { profiles: withDimensions(profiles, dimensions), runShapes };
  if (!profiles.length && runShapes.length) {
    profiles.push(runShapes.map(({ name, dims }) => fixedIfOnlyOpt({ name, opt: dims })));
  }
  return { profiles, runShapes };
}

interface ScopedDimension extends DimensionRanges {
  /** The `--profile` that it follows. Before any, it holds for all profiles. */
  readonly only: number | null;
}

function withDimensions(
  profiles: readonly GivenProfile[],
  dimensions: readonly ScopedDimension[],
): GivenProfile[] {
  const count = profiles.length || Math.max(...dimensions.map(({ ranges }) => ranges.length));
  for (const [at, { name, ranges, only }] of dimensions.entries()) {
    if (dimensions.findIndex((other) => other.name === name && other.only === only) < at)
      throw badDimension(`names ${name} twice`);
    if (ranges.length > 1 && (only !== null || ranges.length !== count)) {
      const wanted =
        only !== null || count === 1
          ? 'one range here'
          : `one range, or one for each of the ${count} profiles`;
      throw new AppError('bad-shapes', `--dim gives ${name} ${ranges.length} ranges. Give it ${wanted}.`);
    }
  }
  return Array.from({ length: count }, (_, index) => {
    // A profile's own range comes later than the common one, and so replaces it.
    const named = new Map(
      dimensions
        .filter(({ only }) => only === null || only === index)
        .map(({ name, ranges }) => [name, { ...(ranges[index] ?? ranges[0]!), isDimension: true }]),
    );
    return [...(profiles[index] ?? []), ...named.values()];
  });
}

/** `--optShapes` alone is trtexec's way to ask for one size. Any other gap would be a guess, and stays a gap. */
function fixedIfOnlyOpt(range: GivenRange): GivenRange {
  return range.opt && !range.min && !range.max ? { ...range, min: range.opt, max: range.opt } : range;
}

export function formatDims(dims: readonly (number | string)[]): string {
  return dims.length ? dims.join('x') : 'scalar';
}

export function formatShapeList(
  shapes: readonly { name: string; dims: readonly (number | string)[] }[],
): string {
  return shapes.map(({ name, dims }) => `${quoteName(name)}:${formatDims(dims)}`).join(',');
}

/** One argument each, not yet quoted for a shell. */
export function formatShapeFlags(profiles: readonly Profile[]): string[] {
  return profiles.flatMap((profile, index) => [
    ...(profiles.length > 1 ? [`--profile=${index}`] : []),
    ...(profile.length ? BOUNDS : []).map((bound) => {
      const shapes = profile.map((range) => ({ name: range.name, dims: range[bound] }));
      return `--${bound}Shapes=${formatShapeList(shapes)}`;
    }),
  ]);
}

/** A range in which a size may still be a placeholder. */
export type WrittenRange = { readonly name: string } & Readonly<Record<Bound, readonly (number | string)[]>>;

/** `--dim` and its value for each name, not yet quoted for a shell. Every profile has the same names. */
export function formatDimensionFlags(profiles: readonly (readonly WrittenRange[])[]): string[] {
  return (profiles[0] ?? []).flatMap(({ name }) => {
    const ranges = profiles.map((profile) => {
      const range = profile.find((each) => each.name === name)!;
      return joinDistinct(
        BOUNDS.map((bound) => formatDims(range[bound])),
        ':',
      );
    });
    return ['--dim', `${/=|^[-'\s]|\s$/.test(name) ? `'${name}'` : name}=${joinDistinct(ranges, ',')}`];
  });
}

/** One text stands for all where they are equal. */
function joinDistinct(texts: readonly string[], separator: string): string {
  return new Set(texts).size === 1 ? texts[0]! : texts.join(separator);
}

function quoteName(name: string): string {
  if (!/[:,]|^['"‘“\s]|\s$/.test(name)) return name;
  return name.includes("'") ? `"${name}"` : `'${name}'`;
}

function badFlag(flag: string, fault: string): AppError {
  return new AppError(
    'bad-shapes',
    `--${flag} ${fault}. Write it as --${flag}=input:1x3x224x224,mask:1x128.`,
  );
}

function badDimension(fault: string): AppError {
  return new AppError('bad-shapes', `--dim ${fault}. Write it as --dim batch=1:8:32, or as --dim batch=8.`);
}
