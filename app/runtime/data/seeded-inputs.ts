/** Repeatable inputs that a model can be expected to run on: indices in range, masks that pad, boxes that are boxes. */
import { AppError } from '../../base/errors.ts';
import { elementCount, isFloat } from '../../model/onnx/data-type.ts';
import { makeTensor } from '../../model/onnx/make.ts';
import { indexModel, inputsOf, type ModelIndex, type TensorEntry } from '../../model/onnx/model-index.ts';
import type { Model, Tensor, TensorType } from '../../model/onnx/model.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { evaluate } from '../../model/shapes/expr/evaluate.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { SizeLimits } from '../profiles/size-limits.ts';
import type { Sizes } from '../profiles/size-search.ts';
import { usesOf, valueLimit } from '../profiles/value-limits.ts';
import { cacheLengths, TOTAL } from './first-prompt.ts';
import { seededAxes } from './seeded-axes.ts';

/** What open dimensions become, by the part that they seem to play. One that the model cannot take is moved. */
export interface OpenSizes {
  readonly batch: number;
  readonly length: number;
  /** The height and width of an image. */
  readonly side: number;
}

export interface SeedOptions {
  /** Shapes by input name. A named dimension that is given for one input holds for the others. */
  readonly shapes?: ReadonlyMap<string, readonly number[]>;
  /** Sizes by the name of an open dimension. `shapes` and `given` take precedence. */
  readonly dimensions?: ReadonlyMap<string, number>;
  /** Inputs to use as they are. */
  readonly given?: readonly Tensor[];
  readonly sizes?: OpenSizes;
  readonly seed?: number;
  /** The standard deviation of floats that are data. */
  readonly spread?: number;
  /** A decoder that takes several tokens at once gets a first prompt, and no cache of made-up keys and values. */
  readonly emptyCache?: boolean;
}

const DEFAULT_SIZES: OpenSizes = { batch: 1, length: 12, side: 64 };

/** A smaller table holds positions, classes or speakers. */
const MIN_VOCABULARY = 5000;
const SPECIAL_TOKENS = 3;

type Shapes = ReadonlyMap<string, readonly number[]>;

/** One tensor per input of the model, in its order. Throws for an input that is no tensor or has no rank. */
export function seededInputs(model: Model, options: SeedOptions = {}): Tensor[] {
  const { given = [], seed = 1, spread = 1 } = options;
  const index = indexModel(model);
  const inputs = inputsOf(index);
  const shapes = new Map([
    ...(options.shapes ?? []),
    ...given.map(({ name, dims }) => [name, dims] as const),
  ]);
  const limits = new SizeLimits(index, { cautious: true });
  const sizes = chooseSizes(index, limits, shapes, options);
  for (const input of inputs.filter(({ name }) => !shapes.has(name))) {
    if (!tensorTypeOf(input).shape)
      throw new AppError('input-unknown', `Input ${input.name} has no declared rank, so it needs a shape.`);
    shapes.set(
      input.name,
      inferShapes(index).types[input.id]!.shape!.map((dim) => evaluate(dim, sizes)!),
    );
  }
  const sequenceLength = [...shapes.values()].find((dims) => dims.length >= 2)?.[1] ?? 1;
  const tensors = inputs.map((input) => {
    const supplied = given.find(({ name }) => name === input.name);
    if (supplied) return supplied;
    const dims = shapes.get(input.name)!;
    const { dtype } = tensorTypeOf(input);
    const drawing = {
      count: elementCount(dims),
      fromEnd: seed % 2 === 0,
      random: seededRandom(seed, input.name),
    };
    const axes = isFloat(dtype) || dims.length > 1 ? null : seededAxes(index, input.id, drawing);
    if (axes) return makeTensor(input.name, dtype, dims, axes);
    const element = elementMaker(
      { index, input, dims, sizes, sequenceLength, spread },
      seededRandom(seed, input.name),
    );
    const values = Float64Array.from({ length: elementCount(dims) }, (_, at) => element(at));
    return makeTensor(input.name, dtype, dims, values);
  });
  return withFittingValues(index, limits, sizes, tensors, given);
}

/** What `seededInputs` would make of each open dimension. */
export function seededSizes(model: Model, options: Omit<SeedOptions, 'given'>): Sizes {
  const index = indexModel(model);
  return chooseSizes(index, new SizeLimits(index, { cautious: true }), options.shapes ?? new Map(), options);
}

function chooseSizes(index: ModelIndex, limits: SizeLimits, shapes: Shapes, options: SeedOptions): Sizes {
  const usual = options.sizes ?? DEFAULT_SIZES;
  const dimensions = limits.dimensions.filter(({ kind }) => kind === 'dimension');
  const fixed = new Set<string>();
  const wanted = new Map<string, number>();
  const cached = options.emptyCache ? cacheLengths(index, limits) : new Set();
  const isFirstPrompt = cached.size > 0;
  for (const { name, role, places } of dimensions) {
    const named = options.dimensions?.get(name) ?? (cached.has(name) ? 0 : undefined);
    const [asked = named] = places.flatMap(
      ({ tensor, position }) => shapes.get(index.tensors[tensor]!.name)?.[position] ?? [],
    );
    if (asked !== undefined) fixed.add(name);
    const length = TOTAL.test(name) && !isFirstPrompt ? 2 * usual.length : usual.length;
    // A volume with the sides of an image would be slow to run.
    const side = (inferShapes(index).types[places[0]!.tensor]!.shape?.length ?? 0) > 4 ? length : usual.side;
    wanted.set(name, asked ?? { batch: usual.batch, tokens: length, length, channels: 3, side }[role]);
  }
  if (fixed.size === wanted.size) return wanted;
  const nearest = limits.nearest(wanted, fixed) ?? wanted;
  // The shortest signal that a model takes gives it a single frame, which would show little.
  const roomy = new Map(nearest);
  for (const { name, role } of dimensions) {
    const isRaised = nearest.get(name)! > 4 * wanted.get(name)!;
    if (isRaised && (role === 'length' || role === 'tokens'))
      roomy.set(name, nearest.get(name)! * Math.ceil(usual.length / 4));
  }
  return limits.conflictAt(roomy) ? nearest : roomy;
}

/** The values of a short list of integers may decide a shape, as the target of a Reshape does. */
function withFittingValues(
  index: ModelIndex,
  limits: SizeLimits,
  sizes: Sizes,
  tensors: Tensor[],
  given: readonly Tensor[],
): Tensor[] {
  const [drawn, fixed] = [new Map(sizes), new Set(sizes.keys())];
  const elements = new Map<Tensor, string[]>();
  for (const { name, kind, places } of limits.dimensions) {
    const tensor = tensors.find((each) => each.name === index.tensors[places[0]!.tensor]!.name)!;
    const value = kind === 'value' ? readNumbers(tensor)[places[0]!.position] : undefined;
    if (value === undefined) continue;
    drawn.set(name, value);
    if (given.includes(tensor)) fixed.add(name);
    else elements.set(tensor, [...(elements.get(tensor) ?? []), name]);
  }
  const fitting = elements.size ? limits.nearest(drawn, fixed) : null;
  if (!fitting || fitting === drawn) return tensors;
  return tensors.map((tensor) => {
    const values = elements.get(tensor)?.map((name) => fitting.get(name)!);
    return values ? makeTensor(tensor.name, tensor.dtype, tensor.dims, values) : tensor;
  });
}

function tensorTypeOf({ name, declaredType }: TensorEntry): TensorType {
  if (declaredType?.kind === 'tensor' && declaredType.dtype !== 'string') return declaredType;
  throw new AppError(
    'input-unknown',
    `Input ${name} is not a tensor of numbers, so no values can be made for it.`,
  );
}

/** A linear congruential generator in [0, 1), with the constants of Numerical Recipes. */
export function seededRandom(seed: number, name: string): () => number {
  let state = Math.imul(seed, 0x9e3779b1);
  for (const character of name) state = Math.imul(state ^ character.charCodeAt(0), 0x01000193);
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

interface InputSite {
  readonly index: ModelIndex;
  readonly input: TensorEntry;
  readonly dims: readonly number[];
  readonly sizes: Sizes;
  readonly sequenceLength: number;
  readonly spread: number;
}

function elementMaker(site: InputSite, random: () => number): (at: number) => number {
  const { index, input, dims } = site;
  const { dtype } = tensorTypeOf(input);
  const row = dims.at(-1) ?? 1;
  const below = (limit: number) => Math.floor(random() * limit);
  // The first element stays in, so that no row is masked out whole.
  if (dtype === 'bool') return (at) => Number(dims.length > 0 && (at % row === 0 || random() < 0.7));
  const limit = valueLimit(index, input.id, site.sizes);
  if (!isFloat(dtype) && /mask/i.test(input.name) && (limit?.most ?? 1) >= 1) {
    // As in a batch of sentences, the first of several rows is full and the others end in padding.
    const [full, kept] = [elementCount(dims) > row ? row : 1, Math.min(Math.ceil(0.75 * row), row - 1)];
    return (at) => Number(at < full || at % row < kept);
  }
  if (!isFloat(dtype) && /len(gths?|s)?$/i.test(input.name))
    return () => Math.min(site.sequenceLength, limit?.most ?? Infinity);
  // A vocabulary starts with its special tokens, such as the end of a text. They draw a model's largest values.
  if (limit && limit.most > MIN_VOCABULARY && row > 2 * SPECIAL_TOKENS) {
    return (at) =>
      limit.least +
      (at % row > 0 && at % row <= SPECIAL_TOKENS ? (at % row) - 1 : below(limit.most - limit.least + 1));
  }
  if (limit) return () => limit.least + below(limit.most - limit.least + 1);
  if (isFloat(dtype)) {
    if (
      usesOf(index, input.id).some(
        ({ entry, position }) => position === 1 && /Roi(Pool|Align)$/.test(entry.node.op),
      )
    ) {
      // Rows of [batch,] x1, y1, x2, y2.
      return (at) =>
        row - (at % row) > 4 ? 0 : row - (at % row) > 2 ? random() * 6 : 6 + random() ** 3 * 120;
    }
    // A few loose numbers are usually scales, speeds or temperatures, which must be positive.
    if (dims.length <= 1 && elementCount(dims) <= 4) return () => 0.6 + random() * 0.6;
    return () => site.spread * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  }
  // A longer shift leaves nothing of a byte.
  if (usesOf(index, input.id).some(({ entry, position }) => position === 1 && entry.node.op === 'BitShift'))
    return () => below(8);
  if (dtype === 'uint8') return () => below(256);
  if (dtype === 'int8') return () => below(256) - 128;
  if (/position/i.test(input.name)) return (at) => at % row;
  return () => 1 + below(4);
}
