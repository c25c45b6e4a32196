/** Which layers can have an 8-bit input, and why the others do not. */
import { MAIN_SCOPE, producerOf, type ModelIndex, type NodeEntry } from '../../../model/onnx/model-index.ts';
import { findChoices, Past } from '../../../runtime/agreement/choices.ts';
import type { Choices } from '../job/job.ts';
import { isOuterProduct, isProduct, layerOf, storedBehind, type Layer } from '../layers/layer.ts';
import { isNarrow, layersBefore, readsAttention } from './neighbours.ts';

export interface Candidates {
  readonly layers: readonly Layer[];
  /** By the node's name, as a full sentence. */
  readonly leftOut: ReadonlyMap<string, string>;
}

/** Tensor cores take 8-bit channels sixteen at a time. */
const TILE = 16;
const MOST_FP8_TAPS = 32;

export function findCandidates(index: ModelIndex, target: 'int8' | 'fp8', pins: Choices): Candidates {
  const { past } = findChoices(index);
  const leftOut = new Map<string, string>();
  const isAsked = (name: string) => pins.get(name)?.precision === target;
  const possible = index.nodes.filter(isProduct).flatMap((entry) => {
    const { name } = entry.node;
    if (pins.has(name) && !isAsked(name)) return [];
    const layer = layerOf(index, entry);
    const obstacle = layer ? obstacleTo(index, layer, past) : whyNoLayer(index, entry);
    if (obstacle) leftOut.set(name, obstacle);
    return obstacle ? [] : layer!;
  });
  const convolutions = possible.filter(({ isConvolution }) => isConvolution);
  const convolved = new Set(convolutions.map(({ input }) => input));
  const followed = new Set(convolutions.flatMap(({ input }) => layersBefore(index, input)));
  const layers = possible.filter((layer) => {
    const isTorn = !layer.isConvolution && convolved.has(layer.input);
    if (isTorn) leftOut.set(layer.name, 'Its input is quantised for a convolution, along other channels.');
    return !isTorn;
  });
  const drawbacks = new Map(
    layers.flatMap((layer) => {
      const drawback =
        drawbackAfterAttention(index, layer) ??
        (target === 'fp8' ? drawbackInFp8(layer) : drawbackInInt8(layer, followed.has(layer.entry)));
      return drawback && !isAsked(layer.name) ? [[layer.name, drawback] as const] : [];
    }),
  );
  // The user asked for 8 bits, and they still make such a model smaller.
  if (drawbacks.size === layers.length) return { layers, leftOut };
  return {
    layers: layers.filter(({ name }) => !drawbacks.has(name)),
    leftOut: new Map([...leftOut, ...drawbacks]),
  };
}

function whyNoLayer(index: ModelIndex, entry: NodeEntry): string {
  const { node, inputs } = entry;
  if (producerOf(index, inputs[1])?.node.op === 'DequantizeLinear')
    return 'Its weights are quantised already.';
  if (isOuterProduct(index, entry))
    return 'It is an outer product, which sums nothing and gains nothing from 8 bits.';
  if (inputs.some((id, at) => at < 2 && storedBehind(index, id)))
    return 'Its weights are not in a form that TensorRT can scale by output channel.';
  return node.op === 'MatMul'
    ? 'It multiplies two activations. In attention, TensorRT fuses that into one 16-bit kernel.'
    : 'Its weights are computed, and not stored.';
}

function obstacleTo(index: ModelIndex, { entry, input }: Layer, past: Uint8Array): string | null {
  if (entry.scope !== MAIN_SCOPE)
    return 'It is inside an If, a Loop or a Scan, where activations are not calibrated.';
  if (!(past[input]! & Past.data)) return "What it reads does not depend on the model's inputs.";
  if (producerOf(index, input)?.node.op === 'DequantizeLinear') return 'Its input is quantised already.';
  return null;
}

/** Attention's kernel writes FP16, so rounding its result takes a pass of its own. */
function drawbackAfterAttention(index: ModelIndex, layer: Layer): string | null {
  return isNarrow(layer) && readsAttention(index, layer.input)
    ? "It reads the result of attention. Rounding that to 8 bits would take longer than this layer's 8 bits save."
    : null;
}

function drawbackInInt8(
  { isConvolution, inputs, outputs, groups }: Layer,
  feedsConvolution: boolean,
): string | null {
  // A network's first convolution has three channels. In 16 bits, its large result would need a pass of its own.
  if (isConvolution && feedsConvolution) return null;
  return Math.min(inputs * groups, outputs) < TILE
    ? `With fewer than ${TILE} channels, it is no faster in INT8.`
    : null;
}

function drawbackInFp8({ entry, inputs, outputs, groups, taps }: Layer): string | null {
  if (groups > 1 || entry.node.op === 'ConvTranspose' || taps > MOST_FP8_TAPS)
    return 'TensorRT has no fast FP8 kernel for a grouped, transposed or large convolution.';
  return inputs % TILE || outputs % TILE
    ? `TensorRT's FP8 kernels need channels in multiples of ${TILE}.`
    : null;
}
