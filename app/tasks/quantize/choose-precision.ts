/** Decides which FP32 nodes can compute in FP16. */
import { setImmediate } from 'node:timers/promises';
import { constantOf } from '../../model/onnx/constants.ts';
import { isFloat } from '../../model/onnx/data-type.ts';
import type { ModelIndex, NodeEntry, NodeId, TensorId } from '../../model/onnx/model-index.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { sortNodes } from '../../model/onnx/node-order.ts';
import { operatorKey } from '../../model/onnx/operator-key.ts';
import { numberPieces } from '../../model/onnx/tensor-data.ts';
import type { InferredType } from '../../model/shapes/types/inferred-type.ts';
import { LARGEST_FP16 } from '../../runtime/measure/statistics.ts';

const operators = (names: string) => new Set(names.split(/\s+/));

/** Where the time goes. */
const HEAVY = operators('Conv ConvTranspose DeformConv Gemm MatMul Einsum Attention LSTM GRU RNN');

/** Safe in FP16 as long as their inputs are. Any operator in neither list stays in FP32. */
const LIGHT =
  operators(`Add Sub Mul Div Neg Abs Min Max Sum Mean Clip Where Relu LeakyRelu PRelu Elu Selu Sigmoid
  HardSigmoid HardSwish Tanh Erf Gelu Mish Swish Sin Cos Identity Dropout Reshape Flatten Squeeze Unsqueeze Transpose Concat
  Split Slice Expand Tile Pad Trilu Gather GatherElements GatherND ScatterElements ScatterND DepthToSpace SpaceToDepth
  MaxPool AveragePool GlobalMaxPool GlobalAveragePool ReduceMax ReduceMin Resize RotaryEmbedding LayerNormalization
  RMSNormalization`);

/** Their results may be too large, too small or too fine for FP16: sums of squares, positions, exponentials. */
const WIDE_RESULT = /^(Reduce(?!Max|Min)|Pow$|Exp$|Sqrt$|Reciprocal$|CumSum$|Range$|Floor$|Ceil$|Round$)/;
const BOUNDED_RESULT = /^(Softmax|Sigmoid|Tanh|Erf|Sin|Cos)$/;

const SMALLEST_NORMAL_HALF = 2 ** -14;

/** Resize's region and scales are settings, and are FP32 whatever the data is. */
export function isData({ node }: NodeEntry, position: number): boolean {
  return position === 0 || (node.op !== 'Resize' && node.op !== 'Dropout');
}

/** Infinities are the same in both types. Small weights among larger ones lose nothing that matters. */
function fitsHalf(largest: number): boolean {
  return largest === 0 || (largest >= SMALLEST_NORMAL_HALF && largest <= LARGEST_FP16);
}

function largestFinite(elements: ArrayLike<number>): number {
  let largest = 0;
  for (let at = 0; at < elements.length; at++) {
    const magnitude = Math.abs(elements[at]!);
    if (magnitude > largest && magnitude < Infinity) largest = magnitude;
  }
  return largest;
}

/** Reads them in pieces, between which the process can answer its window or a cancel. */
async function needsSingle(weights: Tensor, signal?: AbortSignal): Promise<boolean> {
  let [largest, areWhole] = [0, true];
  for (const elements of numberPieces(weights)) {
    largest = Math.max(largest, largestFinite(elements));
    areWhole &&= elements.every(Number.isInteger);
    await setImmediate(null, { signal });
  }
  // Quantised weights that are kept as floats. Sums of products of such integers soon pass FP16's largest number.
  return !fitsHalf(largest) || (weights.dims.length > 1 && areWhole && largest >= 32);
}

export async function chooseHalfNodes(
  index: ModelIndex,
  types: readonly InferredType[],
  signal?: AbortSignal,
): Promise<Set<NodeId>> {
  const half = new Set<NodeId>();
  const isSingle = (id: TensorId) => types[id]?.dtype === 'float32';
  /** Tensors that must not pass through FP16. */
  const wide = new Set<TensorId>();
  const stored = new Set<TensorId>();
  for (const { id } of index.tensors) {
    const weights = isSingle(id) ? constantOf(index, id) : null;
    if (!weights) continue;
    stored.add(id);
    if (await needsSingle(weights, signal)) wide.add(id);
  }
  for (const id of index.scopes.flatMap((scope) =>
    scope.kind === 'function' ? [] : sortNodes(index, scope.id).order,
  )) {
    const entry = index.nodes[id]!;
    const name = operatorKey(entry.node);
    const inputs = entry.inputs.filter((input, position) => isSingle(input) && isData(entry, position));
    const computed = inputs.filter((input) => !stored.has(input));
    const hasWideConstant = inputs.some((input) => stored.has(input) && wide.has(input));
    const hasWideInput = inputs.some((input) => wide.has(input));
    // A product over one element is an outer product, such as positions by frequencies.
    const isHeavy =
      HEAVY.has(name) && !(name === 'MatMul' && hasWideInput && types[entry.inputs[0]!]?.shape?.at(-1) === 1);
    const isTyped =
      entry.outputs.every((output) => output < 0 || types[output]?.dtype) && isSingle(entry.outputs[0]!);
    // A Cast after DequantizeLinear would keep TensorRT from running the layer in INT8.
    const isQuantised = inputs.some(
      (input) => index.nodes[index.tensors[input]!.producer ?? -1]?.node.op === 'DequantizeLinear',
    );
    if (
      isTyped &&
      !isQuantised &&
      inputs.length > 0 &&
      (isHeavy ? !hasWideConstant : LIGHT.has(name) && !hasWideInput)
    ) {
      half.add(id);
      continue;
    }
    const source = types[entry.inputs[0]!];
    const isCount =
      name === 'Cast' && !!source?.dtype && !isFloat(source.dtype) && /32|64/.test(source.dtype);
    const isHugeFill =
      name === 'ConstantOfShape' && !fitsHalf(largestFinite([types[entry.outputs[0]!]?.fill ?? 0]));
    // Dividing or scaling by a wide value is how a normalisation comes back into range. Adding a mask is not.
    const staysWide =
      hasWideConstant ||
      (/^(Mul|Div|Sub)$/.test(name)
        ? hasWideInput && computed.every((input) => wide.has(input))
        : hasWideInput);
    if (
      WIDE_RESULT.test(name) ||
      isCount ||
      isHugeFill ||
      (staysWide &&
        (!isHeavy || hasWideConstant) &&
        !BOUNDED_RESULT.test(name) &&
        !name.endsWith('Normalization'))
    ) {
      for (const output of entry.outputs) wide.add(output);
    }
  }
  return half;
}
