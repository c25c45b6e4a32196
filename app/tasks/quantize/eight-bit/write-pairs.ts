/** Writes a choice of groups into the model: Q/DQ pairs, 8-bit weights, smoothing and corrected biases. */
import { setImmediate } from 'node:timers/promises';
import { memoize } from '../../../base/per-owner.ts';
import { floatAttribute } from '../../../model/onnx/attributes.ts';
import { makeTensor, rawTensor } from '../../../model/onnx/make.ts';
import type { NodeEntry, TensorId } from '../../../model/onnx/model-index.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { SMOOTHED } from '../../run/values/counterparts.ts';
import {
  biasOf,
  dimsOf,
  floatsOf,
  inLayerOrder,
  storedBehind,
  weightsFrom,
  type Layer,
  type Slot,
} from '../layers/layer.ts';
import { Rewiring } from '../layers/rewiring.ts';
import { finishWithTanhForms } from './gelu.ts';
import type { Group, Use } from './placement.ts';
import { rescaledRows, roundWeights } from './round-weights.ts';
import type { Scheme } from './scheme.ts';

interface StoredWeights {
  readonly codes: Tensor;
  readonly scales: Float32Array;
  readonly drift: Float32Array;
}

/** The uses or GELUs that are in effect when these groups are quantised. */
export function among<Part extends Pick<Use, 'needs'>>(
  parts: readonly Part[],
  groups: ReadonlySet<Group>,
): Part[] {
  return parts.filter(({ needs }) => needs.every((group) => groups.has(group)));
}

/** A transposed convolution reaches each output with only some of its taps, so its drift is not known. */
export function correctedBias({ index, correctsBias }: Scheme, layer: Layer): Slot | null {
  const { node } = layer.entry;
  const isPlain = ['alpha', 'beta'].every((name) => (floatAttribute(node, name) ?? 1) === 1);
  return correctsBias && isPlain && node.op !== 'ConvTranspose' ? biasOf(index, layer) : null;
}

export class PairWriter {
  /** The models of a search share their weights, which are then rounded and staged only once. */
  private readonly stored = new Map<string, StoredWeights>();

  constructor(
    private readonly scheme: Scheme,
    /** Nodes of different types cannot share a pair: a Cast after it would keep TensorRT from fusing it. */
    private readonly typeOf: (entry: NodeEntry) => unknown,
    private readonly signal?: AbortSignal,
  ) {}

  async write(groups: ReadonlySet<Group>): Promise<Model> {
    const { index, activations, format } = this.scheme;
    const edit = new Rewiring(index);
    const constants = new ChannelConstants(this.scheme);
    const divided = new Map<NodeEntry, { layer: Layer; divisors: Float32Array }>();
    for (const { input } of groups) {
      const { fold, factors } = activations.get(input)!.smoothing ?? {};
      if (!fold || !factors) continue;
      for (const slot of fold.slots) constants.change(slot, (value, channel) => value / factors[channel]!);
      if (fold.layer) divided.set(fold.layer.entry, { layer: fold.layer, divisors: factors });
      // Under their old names, a comparison with the original would blame these tensors.
      for (const id of fold.tensors) edit.rename(id, index.tensors[id]!.name + SMOOTHED);
    }
    for (const layer of [...groups].flatMap(({ layers }) => layers)) {
      const { codes, scales, drift } = this.rounded(layer, divided.get(layer.entry)?.divisors);
      divided.delete(layer.entry);
      const scale = makeTensor('', layer.weights.dtype, [layer.outputs], scales);
      edit.feed(
        { entry: layer.entry, position: 1 },
        edit.dequantize(layer.weights.name, codes, scale, { axis: layer.outputAxis }),
      );
      const bias = correctedBias(this.scheme, layer);
      if (bias) constants.change(bias, (value, channel) => value - drift[channel]!, layer);
      await setImmediate(null, { signal: this.signal });
    }
    for (const { layer, divisors } of divided.values()) {
      const weights = weightsFrom(layer, rescaledRows(layer, { divisors }));
      edit.feed({ entry: layer.entry, position: 1 }, edit.store(layer.weights.name + SMOOTHED, weights));
    }
    constants.writeTo(edit);

    const pairsOf = memoize<TensorId, Map<unknown, string>>(() => new Map());
    for (const { reader, tensor, needs } of among(this.scheme.uses, groups)) {
      const [pairs, type] = [pairsOf(tensor), this.typeOf(reader)];
      if (!pairs.has(type))
        pairs.set(type, this.addPair(edit, tensor, needs[0]!.layers[0]!.weights.dtype, format.dtype));
      edit.feed({ entry: reader, position: reader.inputs.indexOf(tensor) }, pairs.get(type)!);
    }
    return finishWithTanhForms(edit, among(this.scheme.gelus, groups));
  }

  /** Returns the name of the dequantised tensor. */
  private addPair(
    edit: Rewiring,
    tensor: TensorId,
    dtype: Tensor['dtype'],
    quantised: Tensor['dtype'],
  ): string {
    const { scale, smoothing } = this.scheme.activations.get(tensor)!;
    const stem = this.scheme.index.tensors[tensor]!.name;
    let source = edit.nameOf(tensor);
    if (smoothing && !smoothing.fold) {
      const inverses = makeTensor(
        '',
        dtype,
        [smoothing.factors.length],
        smoothing.factors.map((factor) => 1 / factor),
      );
      source = edit.add('Mul', stem, 'smoothed', [source, edit.store(`${stem}_smoothing`, inverses)]);
    }
    const settings = [
      edit.store(`${stem}_scale`, makeTensor('', dtype, [], scale)),
      edit.store(`${stem}_zero_point`, makeTensor('', quantised, [])),
    ];
    const levels = edit.add('QuantizeLinear', source, 'quantized', [source, ...settings]);
    return edit.add('DequantizeLinear', source, 'dequantized', [levels, ...settings]);
  }

  private rounded(layer: Layer, divisors: Float32Array | undefined): StoredWeights {
    const key = `${layer.entry.id} ${!!divisors}`;
    if (!this.stored.has(key)) {
      const { format, activations } = this.scheme;
      const { levels, scales, drift } = roundWeights(layer, activations.get(layer.input)!, format, divisors);
      const bytes = new Uint8Array(levels.length);
      for (let at = 0; at < bytes.length; at++) bytes[at] = format.codeOf(levels[at]!);
      this.stored.set(key, {
        codes: rawTensor('', format.dtype, dimsOf(layer), inLayerOrder(layer, bytes)),
        scales,
        drift,
      });
    }
    return this.stored.get(key)!;
  }
}

/** Biases and the weights of norms. Smoothing and bias correction may both change one. Each slot gets its own copy. */
class ChannelConstants {
  private readonly changed = new Map<string, { slot: Slot; like: Tensor; values: Float32Array }>();

  constructor(private readonly scheme: Scheme) {}

  /** Give `layer` for a bias that it may not have yet. */
  change(slot: Slot, change: (value: number, channel: number) => number, layer?: Layer): void {
    const key = `${slot.entry.id} ${slot.position}`;
    const like =
      storedBehind(this.scheme.index, slot.entry.inputs[slot.position]) ??
      makeTensor(`${layer!.name}/bias`, layer!.weights.dtype, [layer!.outputs]);
    this.changed.set(key, {
      slot,
      like,
      values: (this.changed.get(key)?.values ?? floatsOf(like)).map(change),
    });
  }

  writeTo(edit: Rewiring): void {
    for (const { slot, like, values } of this.changed.values())
      edit.feed(slot, edit.store(`${like.name}_adjusted`, makeTensor('', like.dtype, like.dims, values)));
  }
}
