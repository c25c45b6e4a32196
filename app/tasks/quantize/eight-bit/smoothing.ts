/**
 * SmoothQuant. An activation has one scale, so a few large channels leave the others only a few levels. Each channel
 * is therefore divided by a factor, and the weights that read it are multiplied by the same. The results stay equal.
 */
import { intAttribute } from '../../../model/onnx/attributes.ts';
import { producerOf, type ModelIndex, type TensorId } from '../../../model/onnx/model-index.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { spikiness, type ChannelTally } from '../calibration/channel-tally.ts';
import {
  biasOf,
  firstChannel,
  holdsChannels,
  largestIn,
  layerOf,
  rowsOf,
  soleReader,
  valueReaders,
  type Layer,
  type Slot,
} from '../layers/layer.ts';
import type { Group } from './placement.ts';

/** How the nodes before a tensor can do the division, at no cost. */
export interface Fold {
  /** Constants with one number for each channel. */
  readonly slots: readonly Slot[];
  /** The layer whose output channels are divided. */
  readonly layer: Layer | null;
  /** What then holds other values than before. */
  readonly tensors: readonly TensorId[];
}

export interface WeightProfile {
  /** For each input channel: the sum of its weights' squares. */
  readonly squares: Float64Array;
  /** For each input channel: the largest share of an output channel's range that one of its weights takes. */
  readonly shares: Float32Array;
}

/** For these, f(x / c) is f(x) / c for any positive c. */
const PASSES_FACTORS = /^(Identity|Relu|LeakyRelu|PRelu|MaxPool)$/;
const LONGEST_FOLD = 8;
/** Up to this spikiness, the calibration has seen about what each channel can do. */
const STEADY_SPIKINESS = 10;
const LEAST_SHARE_OF_LARGEST = 1e-3;
const LEAST_WEIGHT_SHARE = 0.02;

export function findFold(index: ModelIndex, { input, layers, isConvolution }: Group): Fold | null {
  if (index.tensors[input]!.isOutput || valueReaders(index, input).length > layers.length) return null;
  const { inputs, groups, weights } = layers[0]!;
  const [channels, trailing] = [inputs * groups, weights.dims.length - 2];

  const into = (id: TensorId, length: number): Fold | null => {
    const entry = producerOf(index, id);
    if (!entry || length > LONGEST_FOLD || (length > 0 && !soleReader(index, id)) || entry.outputs[0] !== id)
      return null;
    const slot = (position: number) => ({ entry, position });
    const ends = (slots: Slot[], layer: Layer | null = null) => ({ slots, layer, tensors: [id] });
    const through = (position: number, slots: Slot[] = []) => {
      const rest = into(entry.inputs[position]!, length + 1);
      return rest && { ...rest, slots: [...slots, ...rest.slots], tensors: [id, ...rest.tensors] };
    };
    const op = operatorKey(entry.node);
    if (PASSES_FACTORS.test(op)) return through(0);
    if (op === 'Add' || op === 'Mul') {
      const stored = [0, 1].find((position) => holdsChannels(index, slot(position), channels, trailing));
      if (stored !== undefined)
        return op === 'Mul' ? ends([slot(stored)]) : through(1 - stored, [slot(stored)]);
      return op === 'Mul' && entry.inputs[0] !== entry.inputs[1] ? (through(0) ?? through(1)) : null;
    }
    const isNorm = isConvolution
      ? /^(Batch|Instance)Normalization$/.test(op)
      : /^(Layer|RMS)Normalization$/.test(op) && (intAttribute(entry.node, 'axis') ?? -1) === -1;
    if (isNorm) {
      const slots = [1, 2].filter((position) => entry.node.inputs[position]).map(slot);
      return slots.every((each) => holdsChannels(index, each, channels)) ? ends(slots) : null;
    }
    const layer = layerOf(index, entry);
    if (layer?.isConvolution !== isConvolution || layer.outputs !== channels) return null;
    if (!entry.node.inputs[2]) return ends([], layer);
    return biasOf(index, layer) && ends([slot(2)], layer);
  };
  return into(input, 0);
}

export function profileWeights(layers: readonly Layer[]): WeightProfile {
  const channels = layers[0]!.inputs * layers[0]!.groups;
  const [squares, shares] = [new Float64Array(channels), new Float32Array(channels)];
  for (const layer of layers) {
    const { outputs, inputs, taps } = layer;
    const rows = rowsOf(layer);
    for (let output = 0; output < outputs; output++) {
      const row = rows.subarray(output * inputs * taps, (output + 1) * inputs * taps);
      const [first, largest] = [firstChannel(layer, output), largestIn(row) || 1];
      for (let channel = first, at = 0; at < row.length; channel++) {
        for (const end = at + taps; at < end; at++) {
          squares[channel]! += row[at]! * row[at]!;
          const share = Math.abs(row[at]!) / largest;
          if (share > shares[channel]!) shares[channel] = share;
        }
      }
    }
  }
  return { squares, shares };
}

/** The largest value of the tensor stays as it is, so what fitted into FP16 still does. Null if all are 0. */
export function smoothingFactors(
  tally: ChannelTally,
  { shares }: WeightProfile,
  exponent: number,
): Float32Array | null {
  const { peaks } = tally;
  const sorted = peaks.toSorted();
  const largest = sorted.at(-1)!;
  if (largest === 0) return null;
  // A channel that was quiet may be loud on other data, so the quieter half all count as the median. Where channels
  // answer only to rare things, as in a network's last layers, any of them may become one of the loudest.
  const trusted = 0.5 * Math.min((STEADY_SPIKINESS / spikiness(tally)) ** 5, 1);
  const least = Math.max(
    sorted.at(-1 - Math.floor(sorted.length * trusted))!,
    largest * LEAST_SHARE_OF_LARGEST,
  );
  const factors = peaks.map(
    (peak, at) =>
      Math.max(peak, least) ** exponent / Math.max(shares[at]!, LEAST_WEIGHT_SHARE) ** (1 - exponent),
  );
  const smoothed = peaks.reduce((most, peak, at) => Math.max(most, peak / factors[at]!), 0);
  return factors.map((factor) => (factor * smoothed) / largest);
}
