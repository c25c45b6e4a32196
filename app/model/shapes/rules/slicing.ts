/** Operators that cut tensors apart, join them or pad them. */
import { ceilDiv, floorDiv, max, min } from '../expr/algebra.ts';
import { add, mul, sub, sum, type Expr } from '../expr/expr.ts';
import { formatExpr, formatShape } from '../expr/format.ts';
import { differ, isAtMost } from '../expr/order.ts';
import { allNumbers, fixedShape, type Element, type InferredType } from '../types/inferred-type.ts';
import { wholeOrNull, type OperatorCall, type Rules } from '../types/operator-call.ts';
import { elementOf, hasValues, movedFrom, withValues } from '../types/small-values.ts';

/** Exporters spell "to the end" as 2^63 - 1, 2^31 - 1 or 10^9. */
const TO_THE_END = 1e9;

interface Stride {
  readonly first: Expr;
  readonly step: number;
  readonly length: Expr;
}

/** An index counted from the front and held within `low` and `high`. Null when its sign is not known. */
function clampedIndex(op: OperatorCall, element: Element, dim: Expr, low: number, high: Expr): Expr | null {
  const index = wholeOrNull(element);
  if (index === null) return null;
  if (typeof index === 'number' && typeof dim !== 'number' && Math.abs(index) >= TO_THE_END)
    return index > 0 ? high : low;
  if (index === 0 && high === dim) return 0;
  if (op.inference.isNonNegative(index)) return min(index, high);
  return isAtMost(index, -1) ? max(add(index, dim), low) : null;
}

function stride(op: OperatorCall, dim: Expr, start: Element, end: Element, step: Element): Stride | null {
  if (typeof step !== 'number') return null;
  if (step === 0) op.fail('has a step of 0');
  // Backwards to the largest integer is empty by ONNX's text, and the whole way in ONNX Runtime.
  if (step < 0 && typeof end === 'number' && end >= TO_THE_END) return null;
  const high = step > 0 ? dim : sub(dim, 1);
  const first = clampedIndex(op, start, dim, 0, high);
  const stop = clampedIndex(op, end, dim, step > 0 ? 0 : -1, high);
  if (first === null || stop === null) return null;
  // Backwards over an empty dimension, not even index 0 is there to start from.
  const span = step > 0 ? sub(stop, first) : sub(min(first, high), stop);
  const spanned = op.inference.isNonNegative(span) ? span : max(span, 0);
  return {
    first,
    step,
    length: Math.abs(step) >= TO_THE_END ? min(spanned, 1) : ceilDiv(spanned, Math.abs(step)),
  };
}

function slice(op: OperatorCall): InferredType {
  const strides = new Map<number, Stride | null>();
  const type = op.tensor(op.dtype(), () => {
    const dims = op.dims();
    op.inference.noteDimensions(dims);
    const [starts, ends] = [op.list(1, 'starts'), op.list(2, 'ends')];
    const axes = op.hasList(3, 'axes') ? op.list(3, 'axes') : starts?.map((_, axis) => axis);
    const steps = op.has(4) ? op.list(4) : axes?.map(() => 1);
    if (!allNumbers(axes)) dims.forEach((_, axis) => strides.set(axis, null));
    else {
      axes.forEach((given, at) => {
        const axis = op.axis(given, dims.length);
        strides.set(
          axis,
          stride(op, dims[axis]!, starts?.[at] ?? null, ends?.[at] ?? null, steps?.[at] ?? null),
        );
      });
    }
    return dims.map((dim, axis) =>
      strides.has(axis) ? (strides.get(axis)?.length ?? op.dataSize(dim)) : dim,
    );
  });
  return movedFrom(op.input(0), type, (position) => {
    const origin = position.map((at, axis) => {
      const taken = strides.get(axis);
      return taken === undefined ? at : taken && add(taken.first, at * taken.step);
    });
    return allNumbers(origin) ? origin : null;
  });
}

export function concatShape(op: OperatorCall, parts: readonly InferredType[], givenAxis: number): Expr[] {
  const first = parts.find(({ shape }) => shape)?.shape ?? op.giveUp();
  const axis = op.axis(givenAxis, first.length);
  const shape = [...first];
  for (const part of parts) {
    if (!part.shape || part.shape === first) continue;
    if (part.shape.length !== first.length) {
      op.fail(`cannot join ${formatShape(first)} and ${formatShape(part.shape)}, which differ in rank`);
    }

    const isEmpty = part.shape[axis] === 0;
    part.shape.forEach((dim, at) => {
      if (at === axis) return;
      // ONNX Runtime passes over an empty input, whatever its other dimensions.
      if ((isEmpty || first[axis] === 0) && differ(shape[at]!, dim)) shape[at] = isEmpty ? shape[at]! : dim;
      else shape[at] = op.unify(shape[at]!, dim, `the inputs' sizes in dimension ${at}`);
    });
  }
  return shape.with(axis, sum(parts.map((part) => part.shape?.[axis] ?? op.unknownSize())));
}

function concat(op: OperatorCall): InferredType {
  const parts = op.rest();
  const type = op.tensor(op.commonType(parts), () =>
    concatShape(op, parts, op.int('axis', op.opset < 4 ? 1 : undefined)),
  );
  if (!type.shape || !parts.some(hasValues)) return type;
  const axis = op.axis(op.int('axis', 1), type.shape.length);
  return withValues(type, (position) => {
    let at = position[axis]!;
    for (const part of parts) {
      const length = fixedShape(part)?.[axis];
      if (length === undefined) return null;
      if (at < length) return elementOf(part, position.with(axis, at));
      at -= length;
    }
    return null;
  });
}

function splitSizes(op: OperatorCall, whole: Expr): Expr[] {
  const count = op.node.outputs.length;
  const given = op.hasList(1, 'split') ? op.list(1, 'split') : [];
  if (given?.length === 0) {
    if (op.opset < 18 && typeof whole === 'number' && whole % count !== 0)
      op.fail(`cannot cut ${whole} into ${count} equal parts`, [whole, count]);
    const part = op.opset < 18 ? floorDiv(whole, count) : ceilDiv(whole, count);
    return op.node.outputs.map((_, at) =>
      at < count - 1 || op.opset < 18 ? part : sub(whole, mul(part, count - 1)),
    );
  }
  if (given && given.length !== count) op.fail(`has ${given.length} sizes for ${count} outputs`);
  const sizes = op.node.outputs.map((_, at) => op.sizeFrom(given?.[at] ?? null, whole));
  if (differ(sum(sizes), whole))
    op.conflict(`has sizes that add up to ${formatExpr(sum(sizes))}, not to ${formatExpr(whole)}`, [
      sum(sizes),
      whole,
    ]);
  return sizes;
}

function split(op: OperatorCall): InferredType[] {
  const input = op.input(0);
  let axis = 0;
  const sizes = op.tensor(null, () => {
    axis = op.axis(op.int('axis', 0), op.dims().length);
    return splitSizes(op, op.dims()[axis]!);
  }).shape;
  if (!sizes) return op.node.outputs.map(() => ({ dtype: input.dtype, shape: null }));
  return sizes.map((size, part) =>
    movedFrom(input, { dtype: input.dtype, shape: op.dims().with(axis, size) }, (position) => {
      const offset = sum(sizes.slice(0, part));
      return typeof offset === 'number' ? position.with(axis, position[axis]! + offset) : null;
    }),
  );
}

function pad(op: OperatorCall): InferredType {
  return op.tensor(op.dtype(), () => {
    const dims = op.dims();
    const axes = op.has(3) ? op.list(3) : dims.map((_, axis) => axis);
    if (!allNumbers(axes)) return dims.map(() => op.dataSize());
    const pads = op.list(1, op.opset < 2 ? 'paddings' : 'pads');
    if (pads && pads.length !== 2 * axes.length)
      op.fail(`has ${pads.length} pads for ${axes.length} dimensions`);
    const shape = [...dims];
    axes.forEach((given, at) => {
      const axis = op.axis(given, dims.length);
      const [before, after] = [
        wholeOrNull(pads?.[at] ?? null),
        wholeOrNull(pads?.[at + axes.length] ?? null),
      ];
      const [size, widest] = [dims[axis], max(before ?? 0, after ?? 0)];
      if (
        op.text('mode') === 'reflect' &&
        typeof size === 'number' &&
        typeof widest === 'number' &&
        widest >= Math.max(size, 1)
      )
        op.conflict(`reflects ${widest} elements of only ${size}`, [widest + 1, size], 'disputed');
      shape[axis] = before === null || after === null ? op.dataSize() : sum([dims[axis]!, before, after]);
    });
    return shape;
  });
}

export const slicingRules: Rules = { Slice: slice, Concat: concat, Split: split, Pad: pad };
