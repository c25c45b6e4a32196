/** Repeatable inputs that a model can be expected to run on: indices in range, masks that pad, boxes that are boxes. */
import { AppError } from '../../base/errors.ts';
import { intAttribute } from '../../model/onnx/attributes.ts';
import { elementCount, isFloat } from '../../model/onnx/data-type.ts';
import { makeTensor } from '../../model/onnx/make.ts';
import {
  indexModel,
  MAIN_SCOPE,
  type ModelIndex,
  type NodeEntry,
  type TensorEntry,
} from '../../model/onnx/model-index.ts';
import type { Dim, Model, Tensor, TensorType } from '../../model/onnx/model.ts';
import { dimName } from '../../model/shapes/types/inferred-type.ts';
import { roleOf } from '../profiles/dimension-role.ts';

/** What open dimensions become, by the part that they seem to play. */
export interface OpenSizes {
  readonly batch: number;
  readonly length: number;
  /** The height and width of an image. */
  readonly side: number;
}

export interface SeedOptions {
  /** Shapes by input name. A named dimension that is given for one input holds for the others. */
  readonly shapes?: ReadonlyMap<string, readonly number[]>;
  /** Inputs to use as they are. */
  readonly given?: readonly Tensor[];
  readonly sizes?: OpenSizes;
  readonly seed?: number;
}

const DEFAULT_SIZES: OpenSizes = { batch: 1, length: 12, side: 64 };

/** Operators that pass their first input's values on, so that their readers tell what the input means. */
const PASSES_VALUES = /^(Cast|Identity|Reshape|Flatten|Squeeze|Unsqueeze|Transpose)$/;
const LOSSES = new Set(['NegativeLogLikelihoodLoss', 'SoftmaxCrossEntropyLoss']);

/** One tensor per input of the model, in its order. Throws for an input that is no tensor or has no rank. */
export function seededInputs(model: Model, options: SeedOptions = {}): Tensor[] {
  const { given = [], sizes = DEFAULT_SIZES, seed = 1 } = options;
  const index = indexModel(model);
  const inputs = index.scopes[MAIN_SCOPE]!.inputs.map((id) => index.tensors[id]!);
  const shapes = new Map([
    ...(options.shapes ?? []),
    ...given.map(({ name, dims }) => [name, dims] as const),
  ]);
  const named = new Map<string, number>();
  for (const input of inputs) {
    tensorTypeOf(input)
      .shape?.map(dimName)
      .forEach((dim, axis) => {
        const size = shapes.get(input.name)?.[axis];
        if (dim !== null && size !== undefined) named.set(dim, size);
      });
  }
  for (const input of inputs.filter(({ name }) => !shapes.has(name))) {
    const { shape } = tensorTypeOf(input);
    if (!shape)
      throw new AppError('input-unknown', `Input ${input.name} has no declared rank, so it needs a shape.`);
    shapes.set(
      input.name,
      shape.map((dim, axis) => chooseSize(dim, axis, shape.length, sizes, named)),
    );
  }
  const sequenceLength = [...shapes.values()].find((dims) => dims.length >= 2)?.[1] ?? 1;
  return inputs.map((input) => {
    const supplied = given.find(({ name }) => name === input.name);
    if (supplied) return supplied;
    const dims = shapes.get(input.name)!;
    const element = elementMaker(
      { index, input, dims, shapes, sequenceLength },
      seededRandom(seed, input.name),
    );
    const values = Float64Array.from({ length: elementCount(dims) }, (_, at) => element(at));
    return makeTensor(input.name, tensorTypeOf(input).dtype, dims, values);
  });
}

function tensorTypeOf({ name, declaredType }: TensorEntry): TensorType {
  if (declaredType?.kind === 'tensor' && declaredType.dtype !== 'string') return declaredType;
  throw new AppError(
    'input-unknown',
    `Input ${name} is not a tensor of numbers, so no values can be made for it.`,
  );
}

function chooseSize(
  dim: Dim,
  axis: number,
  rank: number,
  sizes: OpenSizes,
  named: Map<string, number>,
): number {
  if (typeof dim === 'number' && dim >= 0) return dim;
  const name = dimName(dim) ?? '';
  const known = named.get(name);
  if (known !== undefined) return known;
  const length = /^total_seq|^past_seq\w* \+/i.test(name) ? 2 * sizes.length : sizes.length;
  // A volume with the sides of an image would be slow to run.
  const side = rank > 4 ? length : sizes.side;
  const size = { batch: sizes.batch, tokens: length, length, channels: 3, side }[roleOf(name, axis, rank)];
  if (name) named.set(name, size);
  return size;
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
  readonly shapes: ReadonlyMap<string, readonly number[]>;
  readonly sequenceLength: number;
}

function elementMaker(site: InputSite, random: () => number): (at: number) => number {
  const { input, dims } = site;
  const { dtype } = tensorTypeOf(input);
  const uses = findUses(site.index, input);
  const row = dims.at(-1) ?? 1;
  const below = (limit: number) => Math.floor(random() * limit);
  const limits = uses.flatMap((use) => indexLimit(site, use) ?? []);
  if (limits.length) return () => below(Math.min(...limits));
  // The first element stays in, so that no row is masked out whole.
  if (dtype === 'bool') return (at) => Number(dims.length > 0 && (at % row === 0 || random() < 0.7));
  // The first row is full, and the others end in padding, as in a batch of sentences.
  if (!isFloat(dtype) && /mask/i.test(input.name)) return (at) => Number(at < row || at % row < 0.75 * row);
  if (isFloat(dtype)) {
    if (uses.some(({ entry, position }) => position === 1 && /Roi(Pool|Align)$/.test(entry.node.op))) {
      // Rows of [batch,] x1, y1, x2, y2.
      return (at) =>
        row - (at % row) > 4 ? 0 : row - (at % row) > 2 ? random() * 6 : 6 + random() ** 3 * 120;
    }
    // A few loose numbers are usually scales, speeds or temperatures, which must be positive.
    if (dims.length <= 1 && elementCount(dims) <= 4) return () => 0.6 + random() * 0.6;
    return () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  }
  if (dtype === 'uint8') return () => below(256);
  if (dtype === 'int8') return () => below(256) - 128;
  if (/len(gths?|s)?$/i.test(input.name)) return () => site.sequenceLength;
  if (/position/i.test(input.name)) return (at) => at % row;
  return () => 1 + below(4);
}

interface Use {
  readonly entry: NodeEntry;
  readonly position: number;
}

function findUses(index: ModelIndex, input: TensorEntry): Use[] {
  const uses: Use[] = [];
  const carriers = new Set([input]);
  for (const tensor of carriers) {
    for (const entry of tensor.readers.map((id) => index.nodes[id]!)) {
      const position = entry.inputs.indexOf(tensor.id);
      const output = index.tensors[entry.outputs[0] ?? -1];
      if (position === 0 && output && PASSES_VALUES.test(entry.node.op)) carriers.add(output);
      else uses.push({ entry, position });
    }
  }
  return uses;
}

/** The size of what the input indexes into, where it is an index. */
function indexLimit(
  { index, shapes }: InputSite,
  { entry: { node, inputs }, position }: Use,
): number | undefined {
  const isLoss = LOSSES.has(node.op);
  if (position !== 1 || !(isLoss || /^(Gather|GatherElements|ScatterElements)$/.test(node.op)))
    return undefined;
  const table = index.tensors[inputs[0]!];
  const dims = table && (table.initializer?.dims ?? shapes.get(table.name));
  return dims?.at(isLoss ? 1 : (intAttribute(node, 'axis') ?? 0)) ?? 2;
}
