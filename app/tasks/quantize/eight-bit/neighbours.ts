/** Walks from a tensor back to where it comes from. */
import {
  producerOf,
  type ModelIndex,
  type NodeEntry,
  type TensorId,
} from '../../../model/onnx/model-index.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { isProduct, storedBehind, type Layer } from '../layers/layer.ts';

/** They only pick from their inputs, so TensorRT moves a QuantizeLinear back through them. */
const PICKS = /^(Identity|MaxPool|Concat|Split|Slice|Reshape|Flatten|Squeeze|Unsqueeze|Transpose|Resize)$/;
const PASSES_SCORES = /^(Identity|Cast|CastLike|Dropout|Reshape)$/;
/** TensorRT computes them in the kernel of the convolution before them. */
const FUSES = /^(BatchNormalization|Relu|LeakyRelu|PRelu|Clip|Sigmoid|HardSigmoid|HardSwish|Tanh|Add|Mul)$/;
/** What lies between two layers of a convolutional network is rarely longer. */
const MOST_BETWEEN = 24;

/**
 * Whether one more pass over its input costs a matrix product much of what 8 bits save. The pass grows with the width,
 * and the product with its square. At a width of 768 on an H200, such passes took up to 2.5 times what 8 bits saved.
 */
export function isNarrow({ isConvolution, outputs }: Layer): boolean {
  return !isConvolution && outputs < 2048;
}

/** The tensor, and those whose elements it is picked from. */
export function pickedFrom(index: ModelIndex, id: TensorId, picks = PICKS): Set<TensorId> {
  const found = new Set([id]);
  // A Set's iterator also visits what is added on the way.
  for (const each of found) {
    const entry = producerOf(index, each);
    if (!entry || !picks.test(operatorKey(entry.node))) continue;
    for (const input of entry.node.op === 'Concat' ? entry.inputs : entry.inputs.slice(0, 1))
      found.add(input);
  }
  return found;
}

/** Whether the tensor is the result of attention, with its heads put together again. */
export function readsAttention(index: ModelIndex, id: TensorId): boolean {
  const isFromSoftmax = (scores: TensorId) =>
    Array.from(pickedFrom(index, scores, PASSES_SCORES)).some(
      (each) => producerOf(index, each)?.node.op === 'Softmax',
    );
  return Array.from(pickedFrom(index, id), (each) => producerOf(index, each)).some(
    (entry) =>
      entry?.node.op === 'Attention' ||
      (entry?.node.op === 'MatMul' &&
        !storedBehind(index, entry.inputs[1]) &&
        isFromSoftmax(entry.inputs[0]!)),
  );
}

/** The nearest convolutions and matrix products that a tensor is computed from. */
export function layersBefore(index: ModelIndex, id: TensorId): NodeEntry[] {
  const [seen, layers] = [new Set([id]), new Set<NodeEntry>()];
  for (const each of seen) {
    const entry = producerOf(index, each);
    if (!entry || seen.size > MOST_BETWEEN || entry.node.op === 'Shape') continue;
    if (isProduct(entry)) layers.add(entry);
    else for (const input of entry.inputs) seen.add(input);
  }
  return [...layers];
}

/** The one convolution whose kernel can also compute this tensor: through its activation, such as x·σ(x). */
export function convolutionBehind(index: ModelIndex, id: TensorId): NodeEntry | undefined {
  const [seen, found] = [new Set([id]), new Set<NodeEntry>()];
  for (const each of seen) {
    const entry = producerOf(index, each);
    if (entry && isProduct(entry) && entry.node.op.startsWith('Conv')) found.add(entry);
    else if (!entry || seen.size > MOST_BETWEEN || !FUSES.test(operatorKey(entry.node))) return undefined;
    else for (const input of entry.inputs) if (input >= 0 && !storedBehind(index, input)) seen.add(input);
  }
  return found.size === 1 ? [...found][0] : undefined;
}
