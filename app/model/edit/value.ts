/**
 * Tensors as expressions: `x.mul(2).add(y).reshape([-1])`. Writing one changes nothing. The editor turns into
 * nodes only what a replacement's results depend on, in the spelling of the model's opset.
 */
import { dataTypeCode, elementCount, isFloat, type DataType } from '../onnx/data-type.ts';
import type { AttributeInput } from '../onnx/make.ts';
import type { Node } from '../onnx/model.ts';
import { broadcastDims, combineElements } from './broadcast.ts';
import { decline } from './decline.ts';

export type Attributes = Readonly<Record<string, AttributeInput | undefined>>;

export interface Call {
  readonly op: string;
  readonly inputs: readonly (Value | undefined)[];
  readonly attributes: Attributes;
  readonly outputCount: number;
  /** The node that this is a copy of. Its attributes hold unless `attributes` names them. */
  readonly original?: Node;
  readonly body?: Body;
}

/** What a Loop computes in each turn. Its inputs are the results of a call that never becomes a node. */
export interface Body {
  readonly start: Call;
  readonly inputs: readonly Value[];
  readonly outputs: readonly Value[];
}

export type Source =
  | { readonly kind: 'tensor'; readonly name: string }
  | { readonly kind: 'constant' }
  | { readonly kind: 'result'; readonly call: Call; readonly position: number };

/** A number takes the type of the value that it meets. */
export type Operand = Value | number;

/** One dimension: a number where it is fixed, or else an INT64 vector of one element. */
export type Size = Value | number;

/** Past every dimension, and still within the 32 bits that older TensorRT releases count in. */
const TO_END = 2 ** 31 - 1;

export class Value {
  constructor(
    readonly source: Source,
    /** `undefined` when it is not known. */
    readonly dtype: DataType,
    /** Known for the model's own tensors and for constants; of a result, only where it is plain. */
    readonly dims: readonly (number | null)[] | null = null,
    /** Set when the elements are the same for all inputs. Weights are read only when this is called. */
    readonly read: (() => ArrayLike<number>) | null = null,
  ) {}

  get rank(): number {
    return this.dims?.length ?? decline('the rank of a tensor is not known');
  }

  /** Null unless every dimension is fixed. */
  get fixedDims(): readonly number[] | null {
    return this.dims?.every((dim) => dim !== null) ? this.dims : null;
  }

  get isSingle(): boolean {
    return this.dims?.every((dim) => dim === 1) ?? false;
  }

  numbers(what: string): number[] {
    return Array.from(this.read?.() ?? decline(`${what} must be constant`));
  }

  size(axis: number): Size {
    return this.dims?.at(axis) ?? this.shape().slice(0, axis, axis === -1 ? TO_END : axis + 1);
  }

  fixedSize(axis: number, what: string): number {
    return this.dims?.at(axis) ?? decline(`${what} must be fixed`);
  }

  sizes(): Size[] {
    return Array.from({ length: this.rank }, (_, axis) => this.size(axis));
  }

  shape(): Value {
    return this.fixedDims ? vector(this.fixedDims) : op('Shape', [this], {}, 'int64');
  }

  withDims(dims: Value['dims']): Value {
    return new Value(this.source, this.dtype, dims, this.read);
  }

  /** An operator that keeps the type and the shape: `x.map('Exp')`. */
  map(name: string, attributes: Attributes = {}): Value {
    return op(name, [this], attributes).withDims(this.dims);
  }

  cast(dtype: DataType): Value {
    if (dtype === this.dtype) return this;
    if (dtype === 'undefined') decline('the type of a tensor is not known');
    const staysExact = dtype === 'float32' || (!isFloat(this.dtype) && /^int(32|64)$/.test(dtype));
    // Numbers hold 64-bit integers only roughly, so those are left to the runtime.
    if (this.read && this.fixedDims && staysExact && !this.dtype.endsWith('int64')) {
      return constant(dtype, this.fixedDims, this.read);
    }
    return op('Cast', [this], { to: dataTypeCode(dtype) }, dtype).withDims(this.dims);
  }

  add(other: Operand): Value {
    return other === 0 ? this : this.arithmetic('Add', other, (a, b) => a + b);
  }

  sub(other: Operand): Value {
    return other === 0 ? this : this.arithmetic('Sub', other, (a, b) => a - b);
  }

  mul(other: Operand): Value {
    return other === 1 ? this : this.arithmetic('Mul', other, (a, b) => a * b);
  }

  div(other: Operand): Value {
    const divide = (a: number, b: number) => (isFloat(this.dtype) ? a / b : Math.trunc(a / b));
    return other === 1 ? this : this.arithmetic('Div', other, divide);
  }

  matmul(other: Value): Value {
    return op('MatMul', [this, other]);
  }

  less(other: Operand): Value {
    return op('Less', [this, this.like(other)], {}, 'bool');
  }

  greater(other: Operand): Value {
    return op('Greater', [this, this.like(other)], {}, 'bool');
  }

  equal(other: Operand): Value {
    return op('Equal', [this, this.like(other)], {}, 'bool');
  }

  and(other: Value): Value {
    return op('And', [this, other]);
  }

  not(): Value {
    return this.map('Not');
  }

  /** Of a condition. One of the choices must be a value, to give the type. */
  where(whenTrue: Operand, whenFalse: Operand): Value {
    const typed = [whenTrue, whenFalse].find((choice) => choice instanceof Value)!;
    return op('Where', [this, typed.like(whenTrue), typed.like(whenFalse)], {}, typed.dtype);
  }

  /** Max and Min take integers only from opset 12. */
  atLeast(low: Operand): Value {
    return isFloat(this.dtype) ? op('Max', [this, this.like(low)]) : this.less(low).where(low, this);
  }

  atMost(high: Operand): Value {
    return isFloat(this.dtype) ? op('Min', [this, this.like(high)]) : this.greater(high).where(high, this);
  }

  clamp(low: Operand, high: Operand): Value {
    const plain = isFloat(this.dtype) && typeof low === 'number' && typeof high === 'number';
    return plain ? op('Clip', [this, this.like(low), this.like(high)]) : this.atLeast(low).atMost(high);
  }

  /** Without `axes`, over all of them. */
  reduce(kind: 'Sum' | 'Mean' | 'Max', axes?: readonly number[], keep = false): Value {
    return op(`Reduce${kind}`, [this], { axes, keepdims: Number(keep) });
  }

  /** As in ONNX, 0 keeps a dimension and -1 takes the rest. A size that may be 0 needs `reshapeExactly`. */
  reshape(sizes: readonly Size[]): Value {
    if (this.read && this.fixedDims && sizes.every((size) => typeof size === 'number')) {
      const dims = sizes.map((size, axis) => size || this.fixedDims![axis]!);
      const rest = -elementCount(this.fixedDims) / elementCount(dims);
      if (isFloat(this.dtype))
        return constant(
          this.dtype,
          dims.map((dim) => (dim < 0 ? rest : dim)),
          this.read,
        );
    }
    const dims = sizes.map((size) => (typeof size === 'number' && size > 0 ? size : null));
    return op('Reshape', [this, vector(sizes)]).withDims(dims);
  }

  /** Each size means itself, also where it is 0. A vector of sizes must have a known length. */
  reshapeExactly(sizes: readonly Size[] | Value): Value {
    const isList = !(sizes instanceof Value);
    if (isList && sizes.every((size) => typeof size === 'number' && size > 0)) return this.reshape(sizes);
    const dims = isList ? sizes.map((size) => (typeof size === 'number' ? size : null)) : null;
    const target = isList ? vector(sizes).withDims([sizes.length]) : sizes;
    return op('Reshape', [this, target], { allowzero: 1 }).withDims(dims);
  }

  /** Shapes a vector so that it broadcasts along one axis of a tensor of this rank. */
  along(axis: number, rank: number): Value {
    if (axis < -rank || axis >= rank) decline(`axis ${axis} lies outside a tensor of rank ${rank}`);
    const trailing = axis < 0 ? -axis - 1 : rank - axis - 1;
    return this.reshape([-1, ...Array<number>(trailing).fill(1)]);
  }

  transpose(perm: readonly number[]): Value {
    if (perm.every((from, to) => from === to)) return this;
    return op('Transpose', [this], { perm }).withDims(
      this.dims && perm.map((axis) => this.dims![axis] ?? null),
    );
  }

  unsqueeze(...axes: number[]): Value {
    return axes.length ? op('Unsqueeze', [this], { axes }) : this;
  }

  squeeze(...axes: number[]): Value {
    return op('Squeeze', [this], { axes });
  }

  expand(sizes: readonly Size[] | Value): Value {
    return op('Expand', [this, sizes instanceof Value ? sizes : vector(sizes)]);
  }

  slice(axis: number, start: Size, end: Size = TO_END, step = 1): Value {
    const bounds = [[start], [end], [axis], ...(step === 1 ? [] : [[step]])];
    return op('Slice', [this, ...bounds.map(vector)]);
  }

  /** A number picks one element and drops the axis. */
  gather(axis: number, indices: Operand): Value {
    return op('Gather', [this, indices instanceof Value ? indices : scalar('int64', indices)], { axis });
  }

  /** `pads` as in ONNX: every beginning, then every end. */
  pad(pads: readonly Size[], fill = 0): Value {
    if (pads.every((pad) => pad === 0)) return this;
    return op('Pad', [this, vector(pads), ...(fill ? [this.like(fill)] : [])]);
  }

  /** `operand` as a value of this one's type. */
  like(operand: Operand): Value {
    return operand instanceof Value ? operand : scalar(this.dtype, operand);
  }

  /** Constants are combined here, so that weights reach TensorRT as weights. */
  private arithmetic(name: string, operand: Operand, combine: (a: number, b: number) => number): Value {
    const other = this.like(operand);
    const [first, second] = [this.fixedDims, other.fixedDims];
    if (this.read && other.read && first && second) {
      const dims = broadcastDims(first, second);
      return constant(this.dtype, dims, () => {
        const result = new (this.dtype === 'float32' ? Float32Array : Float64Array)(elementCount(dims));
        return combineElements(result, dims, [this.read!(), first], [other.read!(), second], combine);
      });
    }
    return op(name, [this, other]).withDims(second?.length === 0 ? this.dims : null);
  }
}

/** Any operator with one result, which has the first input's type unless told. */
export function op(
  name: string,
  inputs: Call['inputs'],
  attributes: Attributes = {},
  dtype?: DataType,
): Value {
  const call = { op: name, inputs, attributes, outputCount: 1 };
  return new Value({ kind: 'result', call, position: 0 }, dtype ?? inputs[0]!.dtype);
}

/** An operator with several results, all of the first input's type. */
export function multiple(
  name: string,
  inputs: Call['inputs'],
  attributes: Attributes,
  outputCount: number,
): Value[] {
  const call = { op: name, inputs, attributes, outputCount };
  return Array.from(
    { length: outputCount },
    (_, position) => new Value({ kind: 'result', call, position }, inputs[0]!.dtype),
  );
}

export function constant(
  dtype: DataType,
  dims: readonly number[],
  elements: ArrayLike<number> | (() => ArrayLike<number>),
): Value {
  if (dtype === 'undefined') decline('the type of a tensor is not known');
  return new Value(
    { kind: 'constant' },
    dtype,
    dims,
    typeof elements === 'function' ? elements : () => elements,
  );
}

export function scalar(dtype: DataType, element: number): Value {
  return constant(dtype, [], [dtype === 'float32' ? Math.fround(element) : element]);
}

export function concat(axis: number, parts: readonly Value[]): Value {
  return parts.length === 1 ? parts[0]! : op('Concat', parts, { axis });
}

/** An INT64 vector, constant where every size is. */
export function vector(sizes: readonly Size[]): Value {
  if (sizes.every((size) => typeof size === 'number')) return constant('int64', [sizes.length], sizes);
  return concat(
    0,
    sizes.map((size) => (size instanceof Value ? size : vector([size]))),
  );
}
