/** Tensors whose range no sample can vouch for, because it grows with the input's size or with its square. */
import { memoize } from '../../../base/per-owner.ts';
import { isInteger } from '../../../model/onnx/data-type.ts';
import {
  MAIN_SCOPE,
  producerOf,
  type ModelIndex,
  type NodeEntry,
  type ScopeId,
  type TensorId,
} from '../../../model/onnx/model-index.ts';
import { sortNodes } from '../../../model/onnx/node-order.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { symbolsOf, type Expr } from '../../../model/shapes/expr/expr.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import { constantValues } from '../../../model/shapes/types/inferred-type.ts';
import { flowOf } from './flow.ts';
import { isData, roleOf } from './operators.ts';
import type { WeightRange } from './weights.ts';

/**
 * - `count`: positions, sizes and other integers.
 * - `sum`: sums, squares and exponentials, and what has had an epsilon added.
 * - `total`: a sum or a matrix product over a dynamic axis, as in linear attention, and what is made from it.
 * - `fill`: holds a constant beyond FP16, as an attention mask does wherever the input is padded.
 */
export type Openness = 'count' | 'sum' | 'total' | 'fill';

export const SMALLEST_NORMAL_FP16 = 2 ** -14;
/** Half of FP16's largest number, so that two such constants can be added. */
export const LARGEST_CONSTANT = 2 ** 15;

const SUMS = /^(Reduce(?!Max|Min|Mean)\w+|Pow|Exp|CumSum|CumProd|STFT|DFT)$/;
const BOUNDED = /^(\w*Softmax|\w*Sigmoid|Tanh|Erf|Sin|Cos|Log|Sign|Atan|\w+Normalization)$/;

export function findOpenRanges(
  index: ModelIndex,
  weights: ReadonlyMap<TensorId, WeightRange>,
): Map<TensorId, Openness> {
  const { types } = inferShapes(index);
  const open = new Map<TensorId, Openness>();
  const ofConstant = (largest: number) =>
    largest > LARGEST_CONSTANT ? 'fill' : largest > 0 && largest < SMALLEST_NORMAL_FP16 ? 'sum' : undefined;
  const mark = (id: TensorId | undefined, openness: Openness | undefined) => {
    if (openness && types[id ?? -1]?.dtype === 'float32') open.set(id!, openness);
  };
  // Small weights, such as a bias that training left at nearly zero, lose nothing that matters.
  for (const [id, { largest }] of weights)
    if (largest > 1 || types[id]!.shape!.every((size) => size === 1)) mark(id, ofConstant(largest));

  const isMask = (id: TensorId): boolean => {
    const { name, producer, origin } = index.tensors[id]!;
    const entry = index.nodes[producer ?? -1];
    if (!entry) return origin === 'input' && /mask/i.test(name);
    return (
      types[id]!.dtype === 'bool' ||
      (roleOf(entry.node) === 'mover' && entry.inputs[0]! >= 0 && isMask(entry.inputs[0]!))
    );
  };

  const isSum = (id: TensorId) => open.get(id) === 'sum' || open.get(id) === 'total';
  /** The weights of an average add up to 1, however many there are. */
  const isNormalised = memoize((id: TensorId): boolean => {
    const entry = producerOf(index, id);
    if (!entry) return false;
    const { op } = entry.node;
    if (op === 'Softmax' || (op === 'Div' && isSum(entry.inputs[1]!))) return true;
    return (roleOf(entry.node) === 'mover' || /^(Mul|Div)$/.test(op)) && entry.inputs.some(isNormalised);
  });
  const isDynamic = (size: Expr) => symbolsOf(size).some(({ kind }) => kind === 'dimension');
  const dynamicAxesOf = (id: TensorId) => types[id]!.shape?.filter(isDynamic).length ?? 0;
  const isTotal = (entry: NodeEntry): boolean => {
    if (entry.node.op === 'ReduceSum')
      return dynamicAxesOf(entry.inputs[0]!) > dynamicAxesOf(entry.outputs[0]!);
    const factors = entry.inputs.slice(0, 2);
    if (!/^(MatMul|Gemm|Einsum)$/.test(entry.node.op) || factors.some((id) => weights.has(id))) return false;
    if (factors.some((id) => open.get(id) === 'total')) return true;
    return flowOf(index).depthsOf(entry).some(isDynamic) && !factors.some(isNormalised);
  };

  const ofResult = (entry: NodeEntry): Openness | undefined => {
    const [op, type] = [operatorKey(entry.node), types[entry.outputs[0]!]];
    const known = type && (constantValues(type) ?? (type.fill === undefined ? null : [type.fill]));
    if (known) return ofConstant(Math.max(0, ...known.map(Math.abs).filter(Number.isFinite)));
    if (isTotal(entry)) return 'total';
    if (BOUNDED.test(op) || roleOf(entry.node) === 'layer' || roleOf(entry.node) === 'quantiser')
      return undefined;
    const inputs = entry.inputs.filter((id, at) => id >= 0 && isData(entry, at));
    // A bound that is too large only means that there is none.
    const kinds = inputs.map((id, at) =>
      op === 'Clip' && at > 0 && open.get(id) === 'fill' ? undefined : open.get(id),
    );
    if (kinds.includes('fill')) return 'fill';
    const source = types[inputs[0] ?? -1]?.dtype;
    if (
      op === 'Range' ||
      (op === 'Cast' && source && isInteger(source) && /32|64/.test(source) && !isMask(inputs[0]!))
    )
      return 'count';
    if (SUMS.test(op) || (op === 'Mul' && inputs[0] === inputs[1])) return 'sum';
    // Dividing or scaling by a computed value is how a normalisation comes back into range.
    if (/^(Mul|Div)$/.test(op) && !inputs.some((id) => weights.has(id))) return undefined;
    if (op === 'Sqrt' && kinds[0] === 'count') return undefined;
    if (kinds.includes('total')) return 'total';
    return kinds.includes('sum') ? 'sum' : kinds.find(Boolean);
  };

  const visit = (scope: ScopeId): void => {
    for (const entry of sortNodes(index, scope).order.map((id) => index.nodes[id]!)) {
      for (const body of entry.bodies.map((id) => index.scopes[id]!)) {
        body.inputs.forEach((id, at) => mark(id, open.get(entry.inputs[at] ?? -1)));
        visit(body.id);
        const results = body.outputs.slice(entry.node.op === 'Loop' ? 1 : 0);
        results.forEach((id, at) => mark(entry.outputs[at], open.get(id)));
      }
      if (entry.bodies.length || weights.has(entry.outputs[0]!)) continue;
      const openness = ofResult(entry);
      for (const id of entry.outputs) mark(id, openness);
    }
  };
  visit(MAIN_SCOPE);
  return open;
}
