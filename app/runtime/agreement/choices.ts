/** Finds the nodes at which two right computations may part ways: a close choice, or a random draw. */
import { isStandardDomain } from '../../model/onnx/attributes.ts';
import { elementCount, isFloat, isInteger } from '../../model/onnx/data-type.ts';
import {
  MAIN_SCOPE,
  producerOf,
  type ModelIndex,
  type NodeEntry,
  type NodeId,
  type ScopeId,
  type TensorId,
} from '../../model/onnx/model-index.ts';
import { sortNodes } from '../../model/onnx/node-order.ts';
import { drawsRandomNumbers } from '../../model/onnx/random-operators.ts';
import { sizesOf } from '../../model/shapes/expr/expr.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { fixedShape, UNKNOWN } from '../../model/shapes/types/inferred-type.ts';
import { quantizesActivations } from './budget.ts';

/** What a tensor's values have been through, as bits. */
export const Past = {
  /** They follow from the values of an input, and not only from sizes and constants. */
  data: 1,
  /** An engine may round them otherwise than the reference does. */
  inexact: 2,
  random: 4,
  /** A float was rounded to a whole number. */
  rounding: 8,
  /** Elements were ranked or compared. */
  choice: 16,
  /** A NonMaxSuppression, whose rows each runtime orders in its own way. */
  suppression: 32,
} as const;

export const RANKS = /^(TopK|ArgMax|ArgMin|Hardmax|NonMaxSuppression)$/;
const COMPARES = /^(Equal|Greater|GreaterOrEqual|Less|LessOrEqual|Sign)$/;
const ROUNDS = /^(Round|Floor|Ceil)$/;

/** A float constant of more elements is weights. One of fewer may be a factor in arithmetic on lengths. */
const MAX_FACTORS = 8;

export interface Choices {
  /** By TensorId. */
  readonly past: Uint8Array;
  /** The nodes whose result a small change of their input can turn. */
  readonly nodes: ReadonlySet<NodeId>;
}

/** For a model without local functions. */
export function findChoices(index: ModelIndex): Choices {
  const { types } = inferShapes(index);
  const typeOf = (id: TensorId | undefined) => types[id ?? -1] ?? UNKNOWN;
  const holdsFloats = (id: TensorId | undefined) => isFloat(typeOf(id).dtype ?? 'float32');
  const isWeights = (id: TensorId) =>
    holdsFloats(id) && !past[id] && elementCount(fixedShape(typeOf(id)) ?? []) > MAX_FACTORS;
  const past = new Uint8Array(index.tensors.length);
  const pastOf = (ids: readonly TensorId[]) => ids.reduce((all, id) => all | (past[id] ?? 0), 0);
  const mark = (ids: readonly TensorId[], bits: number) => {
    for (const id of ids) if (id >= 0) past[id]! |= bits;
  };
  // The budget of a quantized model allows for the steps of its rounding.
  const roundingCounts = !quantizesActivations(index.model);
  const nodes = new Set<NodeId>();

  const isWhole = (id: TensorId | undefined): boolean => {
    const producer = producerOf(index, id);
    return (
      !!producer &&
      (producer.node.op === 'Clip' ? isWhole(producer.inputs[0]) : ROUNDS.test(producer.node.op))
    );
  };

  const addedBy = ({ node, inputs, outputs }: NodeEntry, before: number): number => {
    if (!isStandardDomain(node.domain)) return 0;
    if (RANKS.test(node.op))
      return before && Past.choice | (node.op === 'NonMaxSuppression' ? Past.suppression : 0);
    if (!(before & Past.inexact) || !holdsFloats(inputs[0])) return 0;
    if (COMPARES.test(node.op)) return Past.choice;
    const truncates = node.op === 'Cast' && isInteger(typeOf(outputs[0]).dtype ?? 'undefined');
    return roundingCounts && (truncates || ROUNDS.test(node.op)) && !isWhole(inputs[0]) ? Past.rounding : 0;
  };

  const visit = (scope: ScopeId): void => {
    for (const entry of sortNodes(index, scope).order.map((id) => index.nodes[id]!)) {
      const { node, inputs, captures, bodies, outputs } = entry;
      let bits = pastOf([...inputs, ...captures]);
      // A size forgets the values that it is the size of, but not the choices that decided it.
      if (/^(Shape|Size)$/.test(node.op) && !dependsOnData(inputs[0])) continue;
      if (bits && inputs.some(isWeights)) bits |= Past.inexact;
      if (drawsRandomNumbers(node)) bits |= Past.data | Past.random;
      const added = addedBy(entry, bits);
      if (added) nodes.add(entry.id);
      for (const body of bodies.map((id) => index.scopes[id]!)) {
        // A loop hands its results back to itself, so its body is visited until they hold nothing new.
        for (let handed = -1; handed !== bits; bits |= pastOf(body.outputs)) {
          mark(body.inputs, (handed = bits));
          visit(body.id);
        }
      }
      mark(outputs, bits | added);
      // Which of two near values a TopK takes changes its indices, and hardly its values.
      if (node.op === 'TopK' && outputs[0]! >= 0) past[outputs[0]!] = bits;
    }
  };
  const dependsOnData = (id: TensorId | undefined) =>
    typeOf(id).shape?.some((dim) => sizesOf(dim).length > 0) ?? true;

  for (const id of index.scopes[MAIN_SCOPE]!.inputs)
    past[id] = Past.data | (holdsFloats(id) || typeOf(id).dtype === 'uint8' ? Past.inexact : 0);
  visit(MAIN_SCOPE);
  return { past, nodes };
}
