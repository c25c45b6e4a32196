/** What one run on the CPU costs, from shapes alone. A clock would make a conversion differ from machine to machine. */
import { elementCount } from '../../../model/onnx/data-type.ts';
import { inputsOf, type ModelIndex, type TensorId } from '../../../model/onnx/model-index.ts';
import { inferShapes, type Shapes } from '../../../model/shapes/infer.ts';
import { fixedShape } from '../../../model/shapes/types/inferred-type.ts';
import type { Sizes } from '../../../runtime/profiles/size-search.ts';

export interface RunCost {
  /** In multiply-adds. */
  readonly work: number;
  /** The elements of the largest tensor. */
  readonly largest: number;
}

/** Writing an element, rounding it and taking its range take about as long as this many multiply-adds. */
const WORK_OF_AN_ELEMENT = 50;
/** An input is drawn and shaped as doubles. */
const COPIES_OF_AN_INPUT = 4;
const USUAL_HEAD_SIZE = 64;

/** Of the tensors whose size is open, since no choice of sizes makes the others cheaper. */
export function runCost(index: ModelIndex, sizes: Sizes): RunCost {
  const open = inferShapes(index).types;
  const { types } = inferShapes(index, { dimensions: sizes, ignoreDeclared: true });
  const isOpen = (id: TensorId) => id >= 0 && !fixedDims(open, id);
  const inputs = inputsOf(index).flatMap(({ id }) =>
    isOpen(id) ? elementCount(fixedDims(types, id) ?? []) : [],
  );
  let largest = COPIES_OF_AN_INPUT * inputs.reduce((sum, count) => sum + count, 0);
  let [work, known, unknown] = [largest * WORK_OF_AN_ELEMENT, 0, 0];
  for (const entry of index.nodes) {
    const { op } = entry.node;
    const output = entry.outputs.find(isOpen);
    if (output === undefined) continue;
    const dims = fixedDims(types, output);
    if (!dims) {
      unknown++;
      continue;
    }
    const [data = [], weights = []] = entry.inputs.map((id) => fixedDims(types, id) ?? []);
    const [elements, depth] = [elementCount(dims), depthOf(op, data, weights)];
    // A fused attention holds its scores where no shape shows them.
    const scores = op.endsWith('Attention') ? (elements * depth) / USUAL_HEAD_SIZE : 0;
    largest = Math.max(largest, elements, scores);
    work += elements * (depth + WORK_OF_AN_ELEMENT);
    known++;
  }
  // A node whose size depends on data is taken to cost what the others do.
  return { work: work * (1 + unknown / Math.max(known, 1)), largest };
}

function fixedDims(types: Shapes['types'], id: TensorId): readonly number[] | null {
  return types[id] ? fixedShape(types[id]) : null;
}

/** Roughly the multiply-adds for each element of the result. */
function depthOf(op: string, data: readonly number[], weights: readonly number[]): number {
  if (/MatMul|Gemm|Einsum/.test(op)) return data.at(-1) ?? 0;
  if (/Conv/.test(op)) return elementCount(weights.slice(1));
  if (/^(LSTM|GRU|RNN)$/.test(op)) return 2 * (weights[1] ?? 0);
  return op.endsWith('Attention') ? 2 * (data.at(-2) ?? 0) : 0;
}
