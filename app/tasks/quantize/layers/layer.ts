/** The nodes that multiply an activation by stored weights. They are what 8 bits can speed up. */
import { intAttribute, intsAttribute } from '../../../model/onnx/attributes.ts';
import { constantOf } from '../../../model/onnx/constants.ts';
import { elementCount } from '../../../model/onnx/data-type.ts';
import { rawTensor } from '../../../model/onnx/make.ts';
import {
  producerOf,
  type ModelIndex,
  type NodeEntry,
  type TensorId,
} from '../../../model/onnx/model-index.ts';
import type { Tensor } from '../../../model/onnx/model.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { convertedTensor } from '../../../model/onnx/tensor-data.ts';
import { valueOf } from '../../../runtime/stepwise/value.ts';

export interface Layer {
  readonly entry: NodeEntry;
  readonly name: string;
  readonly isConvolution: boolean;
  readonly input: TensorId;
  /** As they are stored. A Transpose may lie between them and the node. */
  readonly weights: Tensor;
  readonly isTransposed: boolean;
  /** The axis of the output channels in the weights that the node reads. The other of the first two has the inputs. */
  readonly outputAxis: 0 | 1;
  readonly outputs: number;
  /** Input channels in each group. */
  readonly inputs: number;
  readonly groups: number;
  /** Weights between one input channel and one output channel: 9 for a 3×3 kernel. */
  readonly taps: number;
  /** Positions of the input for each position at which the weights are applied. */
  readonly stride: number;
}

const STRIP_ROWS = 8;
const FLOATS = new Set(['float32', 'float16', 'bfloat16']);

/** PyTorch's exporter stores equal weights once, and reaches them through Identity nodes. */
export function storedBehind(index: ModelIndex, id: TensorId | undefined): Tensor | null {
  const seen = new Set<TensorId>();
  let at = id ?? -1;
  for (
    ;
    producerOf(index, at)?.node.op === 'Identity' && !seen.has(at);
    at = producerOf(index, at)!.inputs[0]!
  )
    seen.add(at);
  const stored = constantOf(index, at);
  return stored && FLOATS.has(stored.dtype) ? stored : null;
}

export function isProduct({ node }: NodeEntry): boolean {
  return /^(Conv|ConvTranspose|Gemm|MatMul)$/.test(operatorKey(node));
}

export function layerOf(index: ModelIndex, entry: NodeEntry): Layer | null {
  const layer = productWithWeights(index, entry);
  return layer && sums(layer) ? layer : null;
}

/** Such as that of positions and frequencies. */
export function isOuterProduct(index: ModelIndex, entry: NodeEntry): boolean {
  const layer = productWithWeights(index, entry);
  return !!layer && !sums(layer);
}

const sums = ({ isConvolution, inputs }: Layer) => isConvolution || inputs > 1;

function productWithWeights(index: ModelIndex, entry: NodeEntry): Layer | null {
  const { node, inputs } = entry;
  if (!isProduct(entry) || intAttribute(node, 'transA')) return null;
  const isConvolution = node.op.startsWith('Conv');
  const before = producerOf(index, inputs[1]);
  const isTransposed =
    !isConvolution && before?.node.op === 'Transpose' && intsAttribute(before.node, 'perm')?.[0] !== 0;
  const weights = storedBehind(index, isTransposed ? before.inputs[0] : inputs[1]);
  if (!weights || elementCount(weights.dims) === 0) return null;
  if (isConvolution ? weights.dims.length < 3 : weights.dims.length !== 2) return null;
  const groups = intAttribute(node, 'group') ?? 1;
  // No axis of these weights counts the output channels.
  if (node.op === 'ConvTranspose' && groups > 1) return null;
  const outputAxis = node.op === 'Conv' || intAttribute(node, 'transB') ? 0 : 1;
  const dims = dimsOf({ weights, isTransposed });
  return {
    entry,
    name: node.name,
    isConvolution,
    input: inputs[0]!,
    weights,
    isTransposed,
    outputAxis,
    outputs: dims[outputAxis]!,
    inputs: dims[1 - outputAxis]!,
    groups,
    taps: elementCount(dims.slice(2)),
    stride: node.op === 'Conv' ? elementCount(intsAttribute(node, 'strides') ?? []) : 1,
  };
}

/** Of the weights that the node reads. */
export function dimsOf({
  weights,
  isTransposed,
}: Pick<Layer, 'weights' | 'isTransposed'>): readonly number[] {
  return isTransposed ? weights.dims.toReversed() : weights.dims;
}

/** Do not write to the result. */
export function floatsOf(tensor: Tensor): Float32Array {
  return valueOf(tensor).data as Float32Array;
}

/** Exchanges the first two axes of `[rows, columns, taps]`. */
function swapAxes<Elements extends Float32Array | Uint8Array>(
  from: Elements,
  rows: number,
  taps: number,
): Elements {
  const to = from.slice() as Elements;
  const columns = from.length / rows / taps;
  // A strip of rows at a time, so that both sides stay in the cache.
  for (let first = 0; first < rows; first += STRIP_ROWS) {
    const last = Math.min(first + STRIP_ROWS, rows);
    for (let column = 0; column < columns; column++)
      for (let tap = 0; tap < taps; tap++)
        for (let row = first; row < last; row++)
          to[(column * rows + row) * taps + tap] = from[(row * columns + column) * taps + tap]!;
  }
  return to;
}

/** A copy of the weights, as `[outputs, inputs, taps]`. */
export function rowsOf({ weights, outputAxis, isTransposed, inputs, taps }: Layer): Float32Array {
  const stored = floatsOf(weights);
  const isInOrder = (outputAxis === 0) !== isTransposed;
  return isInOrder ? stored.slice() : swapAxes(stored, inputs, taps);
}

/** The first of the input's channels that an output channel reads. */
export function firstChannel({ outputs, inputs, groups }: Layer, output: number): number {
  return Math.floor(output / (outputs / groups)) * inputs;
}

/** The other way round from `rowsOf`. */
export function inLayerOrder<Elements extends Float32Array | Uint8Array>(
  layer: Layer,
  rows: Elements,
): Elements {
  return layer.outputAxis === 0 ? rows : swapAxes(rows, layer.outputs, layer.taps);
}

export function weightsFrom(layer: Layer, rows: Float32Array): Tensor {
  const laid = inLayerOrder(layer, rows);
  const singles = rawTensor('', 'float32', dimsOf(layer), new Uint8Array(laid.buffer));
  return layer.weights.dtype === 'float32' ? singles : convertedTensor(singles, '', layer.weights.dtype);
}

/** An input of a node. */
export interface Slot {
  readonly entry: NodeEntry;
  readonly position: number;
}

/** The one node that reads a tensor's values, unless a graph returns it. */
export function soleReader(index: ModelIndex, id: TensorId): NodeEntry | undefined {
  const [first, second] = valueReaders(index, id);
  return second || index.tensors[id]!.isOutput ? undefined : first;
}

export function valueReaders(index: ModelIndex, id: TensorId): NodeEntry[] {
  const readers = index.tensors[id]!.readers.map((reader) => index.nodes[reader]!);
  return readers.filter(({ node }) => node.op !== 'Shape' && node.op !== 'Size');
}

/** Whether a slot holds one stored number for each channel. `trailing` axes follow the channels in the activation. */
export function holdsChannels(
  index: ModelIndex,
  { entry, position }: Slot,
  channels: number,
  trailing = 0,
): boolean {
  const dims = storedBehind(index, entry.inputs[position])?.dims;
  return !!dims && elementCount(dims) === channels && dims.at(-1 - trailing) === channels;
}

/** Where a layer has its bias, or could have one. A MatMul's is in the Add after it. */
export function biasOf(index: ModelIndex, { entry, outputs }: Layer): Slot | null {
  if (entry.node.op !== 'MatMul') {
    const own = { entry, position: 2 };
    return !entry.node.inputs[2] || holdsChannels(index, own, outputs) ? own : null;
  }
  const add = soleReader(index, entry.outputs[0]!);
  if (add?.node.op !== 'Add' || add.scope !== entry.scope) return null;
  const slot = { entry: add, position: 1 - add.inputs.indexOf(entry.outputs[0]!) };
  return holdsChannels(index, slot, outputs) ? slot : null;
}

export function largestIn(values: Float32Array): number {
  let largest = 0;
  for (let at = 0; at < values.length; at++)
    if (Math.abs(values[at]!) > largest) largest = Math.abs(values[at]!);
  return largest;
}
