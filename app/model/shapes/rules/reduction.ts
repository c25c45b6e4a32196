import type { Expr } from '../expr/expr.ts';
import { compute, type Arithmetic } from '../types/element-math.ts';
import { allNumbers, fixedShape, type Element, type InferredType } from '../types/inferred-type.ts';
import { each, type OperatorCall, type Rule, type Rules } from '../types/operator-call.ts';
import { withValues } from '../types/small-values.ts';
import { normalAxes, oneOf, withoutSomeAxes } from './reshaping.ts';

function reducedShape(op: OperatorCall, axes: readonly Element[] | null): readonly Expr[] | null {
  const keep = op.int('keepdims', 1) !== 0;
  if (axes?.length === 0) {
    if (op.int('noop_with_empty_axes', 0)) return op.dims();
    return keep ? op.dims().map(() => 1) : [];
  }
  const dims = op.dims();
  if (!allNumbers(axes)) {
    if (keep) return dims.map((dim) => oneOf(op, [dim, 1]));
    return axes && withoutSomeAxes(op, dims, axes.length);
  }
  const reduced = normalAxes(op, axes, dims.length);
  return dims.flatMap((dim, axis) => (!reduced.includes(axis) ? [dim] : keep ? [1] : []));
}

function reduce(op: OperatorCall): InferredType {
  return op.tensor(op.dtype(), () => reducedShape(op, op.hasList(1, 'axes') ? op.list(1, 'axes') : []));
}

/** Follows the value where a whole list is reduced to one element, as in the product of a shape. */
function folding(name: Arithmetic): Rule {
  return (op) => {
    const type = reduce(op);
    const { values, dtype } = op.input(0);
    if (!values?.length || !dtype || !fixedShape(type)?.every((dim) => dim === 1)) return type;
    const fold = (a: Element, b: Element) =>
      a === null || b === null ? null : compute(name, a, b, dtype, op.inference);
    return withValues(type, () => values.reduce(fold));
  };
}

function loss(op: OperatorCall): InferredType {
  const dtype = op.dtype();
  return op.text('reduction', 'mean') === 'none' ? op.like(1, dtype) : { dtype, shape: [] };
}

export const reductionRules: Rules = {
  ...each('ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceSumSquare', reduce),
  ReduceSum: folding('Add'),
  ReduceProd: folding('Mul'),
  ReduceMin: folding('Min'),
  ReduceMax: folding('Max'),
  ...each('ArgMax ArgMin', (op) => op.tensor('int64', () => reducedShape(op, [op.int('axis', 0)]))),
  NegativeLogLikelihoodLoss: loss,
  SoftmaxCrossEntropyLoss: (op) => [loss(op), op.like()],
};
