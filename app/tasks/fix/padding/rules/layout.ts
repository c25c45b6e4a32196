/** Operators that move elements, or make them from sizes. Most say where each element of the result comes from. */
import { tensorAttribute } from '../../../../model/onnx/attributes.ts';
import { sequence } from '../../../../model/edit/sizes.ts';
import { concat, op, scalar, vector, type Value } from '../../../../model/edit/value.ts';
import { readNumbers } from '../../../../model/onnx/tensor-data.ts';
import { ceilDiv, less, max, min } from '../../../../model/shapes/expr/algebra.ts';
import { add, mul, sub, sum, type Expr } from '../../../../model/shapes/expr/expr.ts';
import { isAtMost, isNonNegative } from '../../../../model/shapes/expr/order.ts';
import { compact } from '../../detection/compact.ts';
import { each } from '../../selection/row-rules.ts';
import { choose, full, within, type Padded } from '../tensors/padded.ts';
import { aligned, broadcastShape, reshaped } from '../tensors/reshape.ts';
import type { PaddedCall, PaddingRule, PaddingRules } from './call.ts';

/** Exporters spell "to the end" as 2^63 - 1, 2^31 - 1 or 10^9. */
const TO_THE_END = 1e9;

/** Whether the node can stay as it is: it works on steady axes of a stored tensor, with steady sizes. */
function passesOver(call: PaddedCall, axes: readonly number[]): boolean {
  const data = call.input(0);
  return (
    data.isBounded && !data.inside([...axes]) && call.isSteadyList(...sequence(call.inputs.length - 1, 1))
  );
}

/** Along one axis, the result's element at `position` is the tensor's at `origin(position)`. */
function moved(tensor: Padded, axis: number, length: Expr, origin: (positions: Value) => Value): Padded {
  return tensor.with(tensor.shape.with(axis, length), (positions) => {
    const own = positions[axis]!;
    return tensor.read(positions.with(axis, origin(own).withDims(own.dims)));
  });
}

function window(tensor: Padded, axis: number, first: Expr, length: Expr, step = 1): Padded {
  const start = tensor.lengths.value(first);
  if (start === 0 && step === 1) return tensor.as(tensor.shape.with(axis, length));
  return moved(tensor, axis, length, (positions) => positions.mul(step).add(start));
}

function sliced(tensor: Padded, axis: number, start: Expr, end: Expr, step: number): Padded {
  const dim = tensor.shape[axis]!;
  const high = step > 0 ? dim : sub(dim, 1);
  const held = (index: Expr, low: number): Expr => {
    if (typeof index === 'number' && Math.abs(index) >= TO_THE_END) return index > 0 ? high : low;
    if (isNonNegative(index)) return min(index, high);
    return isAtMost(index, -1)
      ? max(add(index, dim), low)
      : min(max(add(index, mul(less(index, 0), dim)), low), high);
  };
  const [first, stop] = [held(start, 0), held(end, step > 0 ? 0 : -1)];
  const span = step > 0 ? sub(stop, first) : sub(min(first, high), stop);
  return window(tensor, axis, first, ceilDiv(max(span, 0), Math.abs(step)), step);
}

const slice: PaddingRule = (call) => {
  const data = call.input(0);
  const [starts, ends] = [call.list(1, 'starts')!, call.list(2, 'ends')!];
  const axes = (call.numbers(3, 'axes') ?? sequence(starts.length)).map((axis) => data.axis(axis));
  const steps = call.numbers(4);
  const result = axes.reduce(
    (part, axis, at) => sliced(part, axis, starts[at]!, ends[at]!, steps?.[at] ?? 1),
    data,
  );
  return passesOver(call, axes) ? call.copy([], result.shape) : result;
};

const split: PaddingRule = (call) => {
  const data = call.input(0);
  const axis = data.axis(call.site.int('axis', 0));
  if (passesOver(call, [axis])) return call.copy();
  const sizes = call.site.outputs.map((_, at) => call.shape(at)[axis]!);
  return sizes.map((size, at) => window(data, axis, sum(sizes.slice(0, at)), size));
};

export function joined(all: readonly Padded[], axis: number, shape: readonly Expr[]): Padded {
  const filled = all.filter((part) => part.shape[axis] !== 0);
  const parts = (filled.length ? filled : all).map((part) => part.as(shape.with(axis, part.shape[axis]!)));
  const [first] = parts as [Padded];
  const { lengths } = first;
  if (!parts.every((part) => part.isBounded)) {
    return first.with(shape, (positions) => {
      const wanted = positions[axis]!;
      return parts.reduce<Value | null>((earlier, part, at) => {
        const start = lengths.value(sum(parts.slice(0, at).map((each) => each.shape[axis]!)));
        const own = part.read(positions.with(axis, wanted.sub(start).withDims(wanted.dims)));
        return earlier ? choose(wanted.less(start).along(axis, shape.length), earlier, own) : own;
      }, null)!;
    });
  }
  const dims = parts.map((part) => part.shape[axis]!);
  const room = sum(dims.map((dim) => lengths.capacity(dim)!));
  const stored = concat(
    axis,
    parts.map(({ value }) => value),
  );
  if (!dims.slice(0, -1).some((dim) => lengths.varies(dim)))
    return first.with(shape.with(axis, room), stored).as(shape);
  const flags = parts.map((part, at) => lengths.positions(dims[at]!).less(part.length(axis)));
  const { places } = compact(concat(0, flags), lengths.value(room));
  return first.with(shape.with(axis, room), stored.gather(axis, places)).as(shape);
}

const concatenate: PaddingRule = (call) => {
  const parts = call.inputs.map((_, at) => call.input(at));
  return joined(parts, parts[0]!.axis(call.site.int('axis')), call.shape());
};

const pad: PaddingRule = (call) => {
  const [data, shape, mode] = [call.input(0), call.shape(), call.site.string('mode', 'constant')];
  const axes = call.numbers(3)?.map((axis) => data.axis(axis)) ?? sequence(data.rank);
  const pads = call.list(1, 'pads')!;
  const changed = axes.filter((_, at) => pads[at] !== 0 || pads[at + axes.length] !== 0);
  if (passesOver(call, changed)) return call.copy();
  if (mode !== 'constant' && mode !== 'edge') call.refuse();
  const fill = call.inputs[2]?.tensor.value ?? call.site.float('value', 0);
  return changed.reduce((tensor, axis) => {
    const before = call.lengths.value(pads[axes.indexOf(axis)]!);
    if (mode === 'edge')
      return moved(tensor, axis, shape[axis]!, (at) => within(at.sub(before), tensor.length(axis)));
    return tensor.with(tensor.shape.with(axis, shape[axis]!), (positions) => {
      const own = positions[axis]!.sub(before).withDims(positions[axis]!.dims);
      const isInside = own
        .less(0)
        .not()
        .and(own.less(tensor.length(axis)));
      return choose(isInside.along(axis, tensor.rank), tensor.read(positions.with(axis, own)), fill);
    });
  }, data);
};

const expand: PaddingRule = (call) => {
  const data = call.input(0);
  const shape = broadcastShape(call.lengths, [data.shape, call.list(1)!]);
  return call.result(aligned(data, shape).value.expand(shape.map((dim) => call.lengths.room(dim))), shape);
};

const tile: PaddingRule = (call) =>
  call.list(1)!.reduce((tensor: Padded, repeats, axis) => {
    if (repeats === 1) return tensor;
    return moved(tensor, axis, call.shape()[axis]!, (at) => op('Mod', [at, tensor.length(axis).atLeast(1)]));
  }, call.input(0));

const reshape: PaddingRule = (call) => {
  const [data, shape] = [call.input(0), call.shape()];
  if (!data.isBounded) return withOtherOnes(call, data, shape);
  const ones = [data.shape, shape].map((dims) => dims.filter((dim) => dim !== 1).length);
  // Squeeze and Unsqueeze name no sizes, so they stay as they are.
  return ['Squeeze', 'Unsqueeze'].includes(call.site.node.op) && ones[0] === ones[1]
    ? call.copy()
    : reshaped(data, shape);
};

/** Adds or drops axes of size 1, in a tensor that has no storage. */
function withOtherOnes(call: PaddedCall, data: Padded, shape: readonly Expr[]): Padded {
  const [from, to] = [data.shape, shape].map((dims) =>
    dims.flatMap((dim, axis) => (dim === 1 ? [] : [axis])),
  );
  if (call.site.node.op === 'Reshape' || call.site.node.op === 'Flatten' || from!.length !== to!.length)
    call.refuse();
  return call.result((positions) => {
    const own = data.shape.map(
      (_, axis) => positions[to![from!.indexOf(axis)] ?? -1] ?? call.lengths.positions(1),
    );
    const sizes = positions.map((at) => at.size(0));
    return data
      .read(own)
      .reshapeExactly(sizes.map((size, axis) => (shape[axis] === 1 ? 1 : size)))
      .expand(sizes);
  });
}

const constantOfShape: PaddingRule = (call) => {
  const value = tensorAttribute(call.site.node, 'value');
  const fill = value ? readNumbers(value)[0]! : 0;
  return call.result((positions) =>
    full(
      call.dtype(),
      positions.map((at) => at.size(0)),
      fill,
    ),
  );
};

const range: PaddingRule = (call) =>
  call.result(([positions]) =>
    positions!.cast(call.dtype()).mul(call.input(2).value).add(call.input(0).value),
  );

/** Where each new position lies among the old ones, by ONNX's `coordinate_transformation_mode`. */
const COORDINATES: Readonly<Record<string, (at: Value, from: Value, to: Value) => Value>> = {
  half_pixel: (at, from, to) => at.add(0.5).div(to.div(from)).sub(0.5),
  pytorch_half_pixel: (at, from, to) => to.greater(1).where(COORDINATES.half_pixel!(at, from, to), 0),
  asymmetric: (at, from, to) => at.div(to.div(from)),
  align_corners: (at, from, to) => at.mul(from.sub(1)).div(to.sub(1).atLeast(1)),
};

const resize: PaddingRule = (call) => {
  const { site, lengths } = call;
  const [data, shape] = [call.input(0), call.shape()];
  const changed = sequence(data.rank).filter((axis) => sub(shape[axis]!, data.shape[axis]!) !== 0);
  const hasSizes = !!call.inputs[3];
  if (site.ints('axes', []).length) call.refuse();
  if (
    data.isBounded &&
    !changed.some((axis) => [shape, data.shape].some((dims) => lengths.varies(dims[axis]!)))
  )
    return call.copy(
      hasSizes ? [undefined, undefined, undefined, vector(shape.map((dim) => lengths.room(dim)))] : [],
    );
  const mode = site.string('coordinate_transformation_mode', 'half_pixel');
  if (
    !hasSizes ||
    !Object.hasOwn(COORDINATES, mode) ||
    site.string('mode', '') !== 'linear' ||
    site.int('antialias', 0)
  )
    call.refuse();
  return changed.reduce(
    (tensor, axis) =>
      tensor.with(tensor.shape.with(axis, shape[axis]!), (positions) => {
        const [wanted, from] = [positions[axis]!, tensor.length(axis).cast('float32')];
        const to = vector([lengths.value(shape[axis]!)]).cast('float32');
        const place = COORDINATES[mode]!(wanted.cast('float32'), from, to).clamp(
          scalar('float32', 0),
          from.sub(1),
        );
        const below = place.map('Floor');
        const [low, high] = [below, below.add(1).atMost(from.sub(1))].map((at) =>
          tensor.read(positions.with(axis, at.cast('int64').withDims(wanted.dims))),
        ) as [Value, Value];
        return low.add(high.sub(low).mul(place.sub(below).cast(low.dtype).along(axis, tensor.rank)));
      }),
    data,
  );
};

export const LAYOUT_RULES: PaddingRules = {
  Identity: (call) => call.input(0),
  ...each('Reshape Flatten Squeeze Unsqueeze', reshape),
  Slice: slice,
  Split: split,
  Concat: concatenate,
  Pad: pad,
  Expand: expand,
  Tile: tile,
  ConstantOfShape: constantOfShape,
  Range: range,
  Resize: resize,
};
