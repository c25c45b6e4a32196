/** A tensor whose true shape may vary with the data. It is stored at its capacity, with anything in the padding. */
import { decline } from '../../../../model/edit/decline.ts';
import { minus, notBelowZero } from '../../../../model/edit/sizes.ts';
import {
  concat,
  constant,
  scalar,
  vector,
  type Operand,
  type Size,
  type Value,
} from '../../../../model/edit/value.ts';
import type { DataType } from '../../../../model/onnx/data-type.ts';
import { same, type Expr } from '../../../../model/shapes/expr/expr.ts';
import type { Lengths } from './lengths.ts';

/** Takes an INT64 vector of positions for each axis, and gives their crossings. Any position may be asked for. */
export type Reader = (positions: readonly Value[]) => Value;

export class Padded {
  private stored: Value | undefined;

  /**
   * A reader lets a tensor do without storage. That matters where a size has no bound, as when a mask is resized to
   * its box: only what a later crop keeps of it is ever computed.
   */
  constructor(
    readonly lengths: Lengths,
    readonly dtype: DataType,
    readonly shape: readonly Expr[],
    private readonly content: Value | Reader,
  ) {}

  get rank(): number {
    return this.shape.length;
  }

  get varyingAxes(): number[] {
    return this.shape.flatMap((dim, axis) => (this.lengths.varies(dim) ? [axis] : []));
  }

  get isSteady(): boolean {
    return this.varyingAxes.length === 0;
  }

  get isBounded(): boolean {
    return this.shape.every((dim) => this.lengths.capacity(dim) !== null);
  }

  get rooms(): Size[] {
    return this.shape.map((dim) => this.lengths.room(dim));
  }

  get value(): Value {
    const { content, shape, lengths } = this;
    this.stored ??= (
      typeof content === 'function' ? content(shape.map((dim) => lengths.positions(dim))) : content
    ).withDims(fixedParts(this.rooms));
    return this.stored;
  }

  /** An axis, counted from the front. */
  axis(axis: number): number {
    if (axis < -this.rank || axis >= this.rank) decline(`a tensor of rank ${this.rank} has no axis ${axis}`);
    return axis < 0 ? axis + this.rank : axis;
  }

  /** The true size along an axis, as an INT64 vector of one element. */
  length(axis: number): Value {
    return vector([this.lengths.value(this.shape.at(axis)!)]);
  }

  /** Another tensor of this type. */
  with(shape: readonly Expr[], content: Value | Reader): Padded {
    return new Padded(this.lengths, this.dtype, shape, content);
  }

  read(positions: readonly Value[]): Value {
    if (typeof this.content === 'function' && !this.isBounded) return this.content(positions);
    return positions.reduce(
      (value, wanted, axis) =>
        wanted === this.lengths.positions(this.shape[axis]!)
          ? value
          : picked(value, axis, wanted, this.rooms[axis]!),
      this.value,
    );
  }

  /** For sizes that are equal when the model runs, although they are written differently. */
  as(shape: readonly Expr[]): Padded {
    const isSame = (dim: Expr, axis: number) => same(dim, this.shape[axis]!);
    return shape.every(isSame) ? this : this.with(shape, (positions) => this.read(positions));
  }

  /** True within the tensor and false in its padding, in a shape that broadcasts. Null without padding. */
  inside(axes = this.varyingAxes): Value | null {
    const masks = axes
      .filter((axis) => this.lengths.varies(this.shape[axis]!))
      .map((axis) =>
        this.lengths.positions(this.shape[axis]!).less(this.length(axis)).along(axis, this.rank),
      );
    return masks.length ? masks.reduce((all, mask) => all.and(mask)) : null;
  }

  /** The stored value with this in its padding. */
  filled(fill: Operand, axes?: number[]): Value {
    const inside = this.inside(axes);
    return inside ? choose(inside, this.value, fill).withDims(this.value.dims) : this.value;
  }
}

function fixedParts(sizes: readonly Size[]): (number | null)[] {
  return sizes.map((size) => (typeof size === 'number' ? size : null));
}

/** Where, also for the types that ONNX Runtime's Where lacks. */
export function choose(condition: Value, whenTrue: Value, whenFalse: Operand): Value {
  const { dtype } = whenTrue;
  if (!/^(bool|u?int(8|16))$/.test(dtype)) return condition.where(whenTrue, whenFalse);
  return condition.where(whenTrue.cast('int32'), whenTrue.like(whenFalse).cast('int32')).cast(dtype);
}

export function full(dtype: DataType, sizes: readonly Size[], fill: number): Value {
  const dims = fixedParts(sizes);
  if (dims.includes(0) && dims.every((dim) => dim !== null)) return constant(dtype, dims, []);
  return scalar(dtype, fill).expand(sizes).withDims(dims);
}

/** With zeros after the end of an axis. */
export function withSpare(value: Value, axis: number, spare: Size): Value {
  return concat(axis, [value, full(value.dtype, value.sizes().with(axis, spare), 0)]);
}

/** An open axis may have no element when the model runs, and the padding of another tensor still needs one to read. */
export function readable(value: Value, axis: number): Value {
  return typeof value.size(axis) === 'number' ? value : withSpare(value, axis, 1).withDims(value.dims);
}

/** Indices held within an axis of this size. */
export function within(indices: Value, size: Size): Value {
  const last = notBelowZero(minus(size, 1));
  return indices.clamp(0, typeof last === 'number' ? last : last.squeeze(0).cast(indices.dtype));
}

/** Gather, with the positions held in range. Evenly spaced ones that are known ahead make a Slice. */
function picked(value: Value, axis: number, positions: Value, room: Size): Value {
  const sizes = value.sizes().with(axis, positions.size(0));
  if (room === 0 || positions.dims?.[0] === 0) return full(value.dtype, sizes, 0);
  const dims = fixedParts(sizes);
  if (!positions.read || typeof room !== 'number')
    return readable(value, axis).gather(axis, within(positions, room)).withDims(dims);
  const places = positions.numbers('the positions').map((place) => Math.min(Math.max(place, 0), room - 1));
  const [first, step] = [places[0]!, places.length > 1 ? places[1]! - places[0]! : 1];
  const isEven = step > 0 && places.every((place, at) => place === first + at * step);
  const taken = isEven
    ? value.slice(axis, first, places.at(-1)! + 1, step)
    : value.gather(axis, constant('int64', [places.length], places));
  return taken.withDims(dims);
}
