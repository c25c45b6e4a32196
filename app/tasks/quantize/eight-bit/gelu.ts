/**
 * A GELU after an 8-bit layer. TensorRT computes its tanh form inside that layer's kernel at almost no cost,
 * while Erf takes as long as the product itself. The two forms differ by under 0.0005.
 */
import { raiseOpset } from '../../../model/edit/raise-opset.ts';
import { elementCount } from '../../../model/onnx/data-type.ts';
import {
  producerOf,
  type ModelIndex,
  type NodeEntry,
  type TensorId,
} from '../../../model/onnx/model-index.ts';
import type { Model } from '../../../model/onnx/model.ts';
import { forOperator } from '../../../model/onnx/operator-key.ts';
import { biasOf, floatsOf, soleReader, storedBehind, valueReaders, type Layer } from '../layers/layer.ts';
import type { Rewiring } from '../layers/rewiring.ts';

export interface Gelu {
  readonly input: TensorId;
  readonly output: TensorId;
  /** The last one writes the output. */
  readonly nodes: readonly NodeEntry[];
}

/** The first that has Gelu. */
export const GELU_OPSET = 20;

/** Within 0.0004. */
const erf = (x: number) => Math.tanh((2 / Math.sqrt(Math.PI)) * (x + 0.08943 * x ** 3));
const gelu = (x: number) => (x / 2) * (1 + erf(x / Math.SQRT2));

const ARITHMETIC: Readonly<Record<string, (a: number, b: number) => number>> = {
  Add: (a, b) => a + b,
  Sub: (a, b) => a - b,
  Mul: (a, b) => a * b,
  Div: (a, b) => a / b,
  Pow: (a, b) => a ** b,
  Neg: (a) => -a,
  Sqrt: Math.sqrt,
  Tanh: Math.tanh,
  Erf: erf,
  Gelu: gelu,
};
const PROBES = [-30, -4, -2, -1, -0.5, 0.25, 1, 2, 4, 30];
/** The constants may be FP16. */
const TOLERANCE = 1e-3;
const MOST_NODES = 12;

/** Every exporter spells a GELU in another way, so it is known by its values. */
export function geluAfter(index: ModelIndex, layer: Layer): Gelu | null {
  if (layer.isConvolution) return null;
  let input = (biasOf(index, layer) ?? layer).entry.outputs[0]!;
  const reshape = soleReader(index, input);
  if (reshape?.node.op === 'Reshape') input = reshape.outputs[0]!;

  const values = new Map<TensorId, readonly number[]>([[input, PROBES]]);
  const nodes: NodeEntry[] = [];
  // A Map's iterator also visits what is added on the way.
  for (const [id, known] of values) {
    if (known.every((value, at) => Math.abs(value - gelu(PROBES[at]!)) < TOLERANCE))
      return isClosed(index, nodes, id) ? { input, output: id, nodes } : null;
    if (nodes.length > MOST_NODES) break;
    for (const entry of valueReaders(index, id)) {
      const result =
        entry.scope === layer.entry.scope &&
        !values.has(entry.outputs[0]!) &&
        compute(entry, (operand) => values.get(operand) ?? scalarOf(index, operand));
      if (!result) continue;
      values.set(entry.outputs[0]!, result);
      nodes.push(entry);
    }
  }
  return null;
}

export function finishWithTanhForms(edit: Rewiring, gelus: readonly Gelu[]): Model {
  for (const { nodes, input } of gelus) edit.replace(nodes.at(-1)!, 'Gelu', [input], { approximate: 'tanh' });
  return gelus.length ? raiseOpset(edit.finish(), GELU_OPSET) : edit.finish();
}

type Values = readonly number[] | null;

function compute({ node, inputs }: NodeEntry, valuesOf: (id: TensorId) => Values): Values {
  const apply = forOperator(ARITHMETIC, node);
  const [a, b = a] = apply ? inputs.map(valuesOf) : [];
  return a && b ? a.map((value, at) => apply!(value, b[at]!)) : null;
}

/** A stored number, or one that is computed from stored ones, such as Sqrt(2). */
function scalarOf(index: ModelIndex, id: TensorId, depth = 0): Values {
  const [stored, entry] = [storedBehind(index, id), producerOf(index, id)];
  if (!stored)
    return entry && depth < 2 ? compute(entry, (operand) => scalarOf(index, operand, depth + 1)) : null;
  // More axes could raise the rank of the result.
  const isScalar = stored.dims.length <= 1 && elementCount(stored.dims) === 1;
  return isScalar ? PROBES.map(() => floatsOf(stored)[0]!) : null;
}

/** Whether the nodes serve nothing but `output`. */
function isClosed(index: ModelIndex, nodes: readonly NodeEntry[], output: TensorId): boolean {
  const staysInside = ({ outputs: [id] }: NodeEntry) =>
    !index.tensors[id!]!.isOutput &&
    index.tensors[id!]!.readers.every((reader) => nodes.includes(index.nodes[reader]!));
  return nodes.at(-1)?.outputs[0] === output && nodes.slice(0, -1).every(staysInside);
}
