/** The values that an integer input may hold, from the nodes that read it as an index, a length or a count. */
import { intAttribute } from '../../model/onnx/attributes.ts';
import type { ModelIndex, NodeEntry, NodeId, TensorId } from '../../model/onnx/model-index.ts';
import { evaluate } from '../../model/shapes/expr/evaluate.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { constantValues } from '../../model/shapes/types/inferred-type.ts';
import type { Sizes } from './size-search.ts';

export interface ValueLimit {
  readonly least: number;
  readonly most: number;
  /** The node that sets `most`. */
  readonly node: NodeId;
}

/** A node that gets an input's values, with `offset` added to them. */
export interface Use {
  readonly entry: NodeEntry;
  readonly position: number;
  readonly offset: number;
}

/** Operators whose first output holds values of their first input, so that its readers tell what the input means. */
const PASSES_FIRST =
  /^(Cast|CastLike|Identity|Reshape|Flatten|Squeeze|Unsqueeze|Transpose|Expand|Tile|Slice|Gather|GatherElements|GatherND|Pad|TopK|Compress)$/;

/** Follows an input through the nodes that only move its values or add a constant, and into functions. */
export function usesOf(index: ModelIndex, input: TensorId): Use[] {
  const uses: Use[] = [];
  const offsets = new Map([[input, 0]]);
  for (const [tensor, offset] of offsets) {
    const carry = (ids: readonly (TensorId | undefined)[], shift = 0) => {
      for (const id of ids)
        if (index.tensors[id ?? -1] && !offsets.has(id!)) offsets.set(id!, offset + shift);
    };
    for (const entry of index.tensors[tensor]!.readers.map((id) => index.nodes[id]!)) {
      const { node, inputs, outputs, callee } = entry;
      for (const [position, id] of inputs.entries()) {
        if (id !== tensor) continue;
        const shift = shiftAt(index, entry, position);
        if (callee !== null) carry([index.scopes[callee]!.inputs[position]]);
        else if (shift !== null) carry(outputs, shift);
        else if (node.op === 'Concat' || (node.op === 'Where' && position > 0)) carry(outputs);
        else if (position === 0 && node.op === 'Split') carry(outputs);
        else if (position === 0 && PASSES_FIRST.test(node.op)) carry([outputs[0]]);
        else uses.push({ entry, position, offset });
      }
    }
  }
  return uses;
}

function shiftAt(index: ModelIndex, { node, inputs }: NodeEntry, position: number): number | null {
  if (node.op !== 'Add' && (node.op !== 'Sub' || position > 0)) return null;
  const other = inferShapes(index).types[inputs[1 - position] ?? -1];
  const [value, another] = (other && constantValues(other)) ?? [];
  return value === undefined || another !== undefined ? null : node.op === 'Add' ? value : -value;
}

interface Reader {
  /** The size of an input's axis. */
  size(input: number, axis: number): number;
  /** The one value of a constant input. */
  constant(input: number): number;
  int(name: string, fallback: number): number;
}

type Limit = (reader: Reader) => readonly [least: number, most: number];

const indexInto =
  (input: number, axis: number): Limit =>
  ({ size }) => [0, size(input, axis) - 1];
const lengthOf =
  (input: number, axis: number): Limit =>
  ({ size }) => [1, size(input, axis)];
const alongAxis: Limit = (reader) => indexInto(0, reader.int('axis', 0))(reader);
/** One range serves every coordinate, so it is that of the shortest axis. */
const coordinates: Limit = ({ size, int }) => {
  const sizes = Array.from({ length: size(1, -1) }, (_, at) => size(0, int('batch_dims', 0) + at));
  return [0, Math.min(...sizes) - 1];
};
const sequenceLengths: Limit = (reader) => lengthOf(0, reader.int('layout', 0))(reader);

/** By operator and position of the input. Negative indices are left out, although most operators take them. */
const LIMITS = new Map<string, Limit>([
  ['Gather 1', alongAxis],
  ['GatherElements 1', alongAxis],
  ['Scatter 1', alongAxis],
  ['ScatterElements 1', alongAxis],
  ['GatherND 1', coordinates],
  ['ScatterND 1', coordinates],
  ['GatherBlockQuantized 1', (reader) => indexInto(0, reader.int('gather_axis', 0))(reader)],
  ['NegativeLogLikelihoodLoss 1', indexInto(0, 1)],
  ['SoftmaxCrossEntropyLoss 1', indexInto(0, 1)],
  ['GroupedMatMul 2', indexInto(1, 0)],
  ['OneHot 0', ({ constant }) => [0, constant(1) - 1]],
  ['RoiAlign 2', indexInto(0, 0)],
  ['TopK 1', (reader) => lengthOf(0, reader.int('axis', -1))(reader)],
  ['LSTM 4', sequenceLengths],
  ['GRU 4', sequenceLengths],
  ['RNN 4', sequenceLengths],
  ['ReverseSequence 1', (reader) => lengthOf(0, reader.int('time_axis', 0))(reader)],
  ['EmbedLayerNormalization 0', indexInto(2, 0)],
  ['EmbedLayerNormalization 1', indexInto(4, 0)],
  ['EmbedLayerNormalization 7', () => [0, 1]],
  ['EmbedLayerNormalization 8', indexInto(3, 0)],
  // ONNX Runtime's operator has the positions second, and ONNX's has them last.
  ['RotaryEmbedding 1', indexInto(2, 0)],
  ['RotaryEmbedding 3', indexInto(1, 0)],
]);

/** For a table whose size only the data tells. Nearly every table has two rows. */
const UNKNOWN_SIZE = 2;

/** Null when no node limits the input. `sizes` are those of the model's open dimensions. */
export function valueLimit(index: ModelIndex, input: TensorId, sizes: Sizes): ValueLimit | null {
  let found = null as ValueLimit | null;
  for (const { entry, position, offset } of usesOf(index, input)) {
    const limit = LIMITS.get(`${entry.node.op} ${position}`);
    if (!limit) continue;
    const typeAt = (at: number) => inferShapes(index).types[entry.inputs[at] ?? -1];
    const [low, high] = limit({
      size(at, axis) {
        const dim = typeAt(at)?.shape?.at(axis);
        return (dim === undefined ? null : evaluate(dim, sizes)) ?? UNKNOWN_SIZE;
      },
      constant: (at) => (typeAt(at) && constantValues(typeAt(at)!)?.[0]) ?? UNKNOWN_SIZE,
      int: (name, fallback) => intAttribute(entry.node, name) ?? fallback,
    });
    const least = Math.max(found?.least ?? 0, low - offset);
    found =
      found && found.most <= high - offset
        ? { ...found, least }
        : { least, most: high - offset, node: entry.id };
  }
  // An offset beyond the table is taken back by arithmetic that is not followed here.
  return found && found.least <= found.most ? found : null;
}
