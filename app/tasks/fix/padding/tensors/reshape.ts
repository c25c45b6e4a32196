/** Reshaping and broadcasting by the true shapes, which the stored ones only bound. */
import { decline } from '../../../../model/edit/decline.ts';
import { product as productOfSizes } from '../../../../model/edit/sizes.ts';
import { op, vector, type Value } from '../../../../model/edit/value.ts';
import { max } from '../../../../model/shapes/expr/algebra.ts';
import { keyOf, product, same, type Expr } from '../../../../model/shapes/expr/expr.ts';
import { differ } from '../../../../model/shapes/expr/order.ts';
import type { Lengths } from './lengths.ts';
import { full, within, type Padded } from './padded.ts';

/** The shape with each run of steady axes joined into one: steady, varying, steady, …, steady. */
function runsOf(lengths: Lengths, shape: readonly Expr[]): Expr[] {
  const runs: Expr[] = [1];
  for (const dim of shape) {
    if (lengths.varies(dim)) runs.push(dim, 1);
    else runs.push(product([runs.pop()!, dim]));
  }
  return runs;
}

export function reshaped(tensor: Padded, shape: readonly Expr[]): Padded {
  const { lengths } = tensor;
  const rooms = shape.map((dim) => lengths.room(dim));
  if (rooms.includes(0)) return tensor.with(shape, full(tensor.dtype, rooms, 0));
  const [from, to] = [runsOf(lengths, tensor.shape), runsOf(lengths, shape)];
  if (from.map(keyOf).join() === to.map(keyOf).join())
    return tensor.with(shape, tensor.value.reshapeExactly(rooms));
  if (from.length === 3 && to.length === 3 && same(from[0]!, to[0]!)) {
    // Behind the same steady axes, the true elements come first in both layouts.
    const [stored, wanted] = [from, to].map(([outer, ...rest]) => [
      outer!,
      product(rest.map((dim) => lengths.capacity(dim)!)),
    ]) as [Expr[], Expr[]];
    const rows = tensor.with(stored, tensor.value.reshapeExactly(stored.map((dim) => lengths.room(dim))));
    return tensor.with(shape, rows.as(wanted).value.reshapeExactly(rooms));
  }
  return tensor.with(shape, byPosition(tensor, shape));
}

/** Each element of the result is looked up by its number among the true elements. */
function byPosition(tensor: Padded, shape: readonly Expr[]): Value {
  const { lengths, rooms } = tensor;
  let number = shape.reduce<Value>(
    (sum, dim, axis) => sum.mul(lengths.value(dim)).add(lengths.positions(dim).along(axis, shape.length)),
    vector([0]),
  );
  let offset = vector([0]);
  for (let axis = tensor.rank - 1; axis >= 0; axis--) {
    const size = tensor.length(axis).atLeast(1);
    offset = offset.add(op('Mod', [number, size]).mul(productOfSizes(rooms.slice(axis + 1))));
    number = number.div(size);
  }
  const found = tensor.value.reshape([-1]).gather(0, within(offset, productOfSizes(rooms)));
  return found.reshapeExactly(shape.map((dim) => lengths.room(dim)));
}

/** Unlike shape inference, this knows that a size of 0 and a size of 1 broadcast to 0. */
export function broadcastShape(lengths: Lengths, shapes: readonly (readonly Expr[])[]): Expr[] {
  const rank = Math.max(...shapes.map(({ length }) => length));
  const joined = (a: Expr, b: Expr): Expr => {
    if (b === 1 || same(a, b)) return a;
    if (a === 1) return b;
    const decided = [a, b].filter((dim) => differ(dim, 1));
    if (decided.length) return decided.find((dim) => !lengths.varies(dim)) ?? decided[0]!;
    if (!lengths.varies(a) && !lengths.varies(b)) return max(a, b);
    return lengths.alias(max(a, b), () => {
      const own = vector([lengths.value(a)]);
      return lengths.count(own.equal(1).where(lengths.value(b), own), max(a, b));
    });
  };
  return Array.from({ length: rank }, (_, axis) =>
    shapes.map((shape) => shape.at(axis - rank) ?? 1).reduce(joined),
  );
}

/** Ready to be broadcast to `shape` by ONNX's own rule, which sees only the stored sizes. */
export function aligned(tensor: Padded, shape: readonly Expr[]): Padded {
  const { lengths } = tensor;
  if (shape.length < tensor.rank) decline('two shapes behind the selection do not fit');
  const wanted = tensor.shape.map((own, axis) => {
    const dim = shape.at(axis - tensor.rank)!;
    return own === 1 || !(lengths.varies(own) || lengths.varies(dim)) ? own : dim;
  });
  const mayRepeat = tensor.shape.map((own, axis) => !same(own, wanted[axis]!) && !differ(own, 1));
  if (!mayRepeat.includes(true)) return tensor.as(wanted);
  return tensor.with(wanted, (positions) =>
    tensor.read(
      positions.map((at, axis) =>
        mayRepeat[axis] ? tensor.length(axis).equal(1).where(0, at).withDims(at.dims) : at,
      ),
    ),
  );
}
