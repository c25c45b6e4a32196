/** Operators that keep the elements and change how they are laid out. */
import { floorDiv, max } from '../expr/algebra.ts';
import { mul, product, same, type Expr } from '../expr/expr.ts';
import { formatExpr, formatShape } from '../expr/format.ts';
import { differ } from '../expr/order.ts';
import { allNumbers, formatElement, type Element, type InferredType } from '../types/inferred-type.ts';
import { wholeOrNull, type OperatorCall, type Rule, type Rules } from '../types/operator-call.ts';
import { movedFrom, reshapedFrom, withSpanOf } from '../types/small-values.ts';
import { broadcast } from './broadcast.ts';

function keepingOrder(shape: (op: OperatorCall) => readonly Expr[] | null): Rule {
  return (op) => {
    const type = op.tensor(op.dtype(), () => shape(op));
    return reshapedFrom(op.input(0), withSpanOf(op.input(0), type));
  };
}

function reshape(op: OperatorCall): readonly Expr[] {
  const target = op.list(1, 'shape') ?? op.giveUp();
  const from = op.input(0).shape;
  const refuse = (reason: string, counts: readonly Expr[] = []) => {
    const shapes = `${from ? formatShape(from) : 'its input'} into [${target.map(formatElement).join(', ')}]`;
    return op.fail(`cannot turn ${shapes}: ${reason}`, [...(from ?? []), ...target, ...counts]);
  };
  if (target.filter((element) => element === -1).length > 1) refuse('only one size may be -1');

  const wanted = target.map((element, axis): Expr | null => {
    const size = wholeOrNull(element);
    if (size === 0 && !op.int('allowzero', 0)) {
      return from ? (from[axis] ?? refuse(`a 0 copies dimension ${axis}, which the input lacks`)) : null;
    }
    if (typeof size === 'number' && size < -1) refuse(`${size} is not a size`);
    // An element that may be -1 at run time is as good as unknown.
    return size !== null && op.inference.isNonNegative(size) ? size : null;
  });
  if (!from) return wanted.map((size) => size ?? op.unknownSize());

  const known = wanted.filter((size) => size !== null);
  const [have, take] = withoutCommonDims(from, known);
  const openCount = wanted.length - known.length;
  const misfit = (verb: string, counts = [product(from), product(known)]) =>
    refuse(counts.map((count) => formatExpr(count)).join(` elements do not ${verb} `), counts);
  if (openCount === 0) {
    if (typeof have === 'number' && typeof take === 'number' && have !== take && !known.includes(0))
      misfit('fill');
    return known;
  }
  if (typeof have === 'number' && typeof take === 'number' && take !== 0 && have % take !== 0)
    misfit('divide by');
  const left = take === 0 ? null : floorDiv(have, take);
  if (openCount === 1 && left !== null) return wanted.map((size) => size ?? left);
  return wanted.map((size) => size ?? (left === 1 ? 1 : op.dataSize(left === 0 ? null : left)));
}

/** The products of what is left of two shapes. Cancelling first keeps sums from being multiplied out. */
function withoutCommonDims(a: readonly Expr[], b: readonly Expr[]): [Expr, Expr] {
  const restOfB = [...b];
  const restOfA = a.filter((dim) => {
    const at = restOfB.findIndex((other) => same(dim, other));
    return at < 0 || restOfB.splice(at, 1).length === 0;
  });
  return [product(restOfA), product(restOfB)];
}

/** Distinct axes, counted from the front. */
export function normalAxes(op: OperatorCall, axes: readonly number[], rank: number): number[] {
  return [...new Set(axes.map((axis) => op.axis(axis, rank)))];
}

/** The shape that is left when `count` axes, not known until run time, are taken out of `dims`. */
export function withoutSomeAxes(op: OperatorCall, dims: readonly Expr[], count: number): Expr[] {
  return dims.slice(count).map((_, axis) => oneOf(op, dims.slice(axis, axis + count + 1)));
}

export function oneOf(op: OperatorCall, candidates: readonly Expr[]): Expr {
  const [first = 1] = candidates;
  return candidates.every((dim) => same(dim, first)) ? first : op.dataSize(candidates.reduce(max));
}

function squeeze(op: OperatorCall): readonly Expr[] | null {
  const dims = op.dims();
  const axes: readonly Element[] = op.hasList(1, 'axes') ? (op.list(1, 'axes') ?? op.giveUp()) : [];
  if (axes.length === 0) {
    // An open dimension that is 1 at run time is dropped too, and the rank with it.
    return dims.every((dim) => dim === 1 || differ(dim, 1)) ? dims.filter((dim) => dim !== 1) : null;
  }
  if (!allNumbers(axes)) {
    const kept = dims.filter((dim) => differ(dim, 1));
    return kept.length === dims.length - axes.length ? kept : withoutSomeAxes(op, dims, axes.length);
  }
  const dropped = normalAxes(op, axes, dims.length);
  const wrong = dropped.find((axis) => differ(dims[axis]!, 1));
  if (wrong !== undefined)
    op.fail(`cannot drop dimension ${wrong} of ${formatShape(dims)}, which is not 1`, dims);
  return dims.filter((_, axis) => !dropped.includes(axis));
}

function unsqueeze(op: OperatorCall): readonly Expr[] {
  const dims = op.dims();
  const axes = op.list(1, 'axes') ?? op.giveUp();
  const length = dims.length + axes.length;
  if (!allNumbers(axes)) {
    return Array.from({ length }, (_, axis) =>
      oneOf(op, [1, ...dims.slice(Math.max(axis - axes.length, 0), axis + 1)]),
    );
  }
  const added = normalAxes(op, axes, length);
  if (added.length < axes.length) op.fail('names one axis twice');
  let next = 0;
  return Array.from({ length }, (_, axis) => (added.includes(axis) ? 1 : dims[next++]!));
}

function flatten(op: OperatorCall): readonly Expr[] {
  const dims = op.input(0).shape;
  if (!dims) return [op.unknownSize(), op.unknownSize()];
  const given = op.int('axis', 1);
  const axis = given === dims.length ? given : op.axis(given, dims.length);
  return [product(dims.slice(0, axis)), product(dims.slice(axis))];
}

function transpose(op: OperatorCall): InferredType {
  const input = op.input(0);
  const order = op.ints('perm') ?? input.shape?.map((_, axis) => axis).reverse();
  if (!order) return op.like();
  const type = op.tensor(input.dtype, () => {
    if (order.some((_, axis) => !order.includes(axis)))
      op.fail(`has perm [${order.join(', ')}], which is not a permutation`);
    if (input.shape) op.dims(0, order.length, order.length);
    return order.map((axis) => op.dim(0, axis));
  });
  return movedFrom(input, withSpanOf(input, type), (position) =>
    order.map((_, axis) => position[order.indexOf(axis)]!),
  );
}

function expand(op: OperatorCall): InferredType {
  const type = op.tensor(op.dtype(), () => {
    const dims = op.dims();
    const target = op.list(1) ?? op.giveUp();
    const sizes = target.map((element, axis) => {
      const own = dims[dims.length - target.length + axis] ?? 1;
      return wholeOrNull(element) ?? (differ(own, 1) ? own : op.dataSize());
    });
    return broadcast(op, dims, sizes);
  });
  return movedFrom(op.input(0), withSpanOf(op.input(0), type), (position) => position);
}

function tile(op: OperatorCall): InferredType {
  const input = op.input(0);
  const type = op.tensor(input.dtype, () => {
    if (op.opset < 6) return op.dims().map(() => op.dataSize());
    const repeats = op.list(1) ?? op.dims().map(() => null);
    return op
      .dims(0, repeats.length, repeats.length)
      .map((dim, axis) => mul(dim, op.sizeFrom(repeats[axis]!)));
  });
  return movedFrom(input, withSpanOf(input, type), (position) =>
    allNumbers(input.shape) ? position.map((at, axis) => at % (input.shape![axis] as number)) : null,
  );
}

export const reshapingRules: Rules = {
  Reshape: keepingOrder(reshape),
  Squeeze: keepingOrder(squeeze),
  Unsqueeze: keepingOrder(unsqueeze),
  Flatten: keepingOrder(flatten),
  Transpose: transpose,
  Expand: expand,
  Tile: tile,
};
