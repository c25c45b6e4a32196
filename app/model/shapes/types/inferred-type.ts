/** What inference knows of a tensor. Plain data, shared with the screen. */
import { bitsPerElement, type DataType } from '../../onnx/data-type.ts';
import type { Dim, ValueType } from '../../onnx/model.ts';
import { rangeOf, type Bindings, type Range } from '../expr/evaluate.ts';
import { atomOf, sizesOf, type Expr } from '../expr/expr.ts';
import { formatExpr, formatShape } from '../expr/format.ts';

/** A float that was computed from sizes and need not be whole, such as `height / 2`. */
export interface Ratio {
  readonly numerator: Expr;
  readonly denominator: Expr;
}

/** One element of a tensor; null when unknown. Booleans are 0 and 1. Integers past 2^53 are rounded. */
export type Element = Expr | Ratio | null;

export interface InferredType {
  /** Null when unknown, and for a container. */
  readonly dtype: DataType | null;
  /** Null when the rank is unknown, and for a container. A dimension that is not known is a size symbol. */
  readonly shape: readonly Expr[] | null;
  /** The elements of a small tensor of fixed shape, in row-major order. */
  readonly values?: readonly Element[];
  /** The one value of all its elements, whatever the shape. */
  readonly fill?: number;
  /** The least and the greatest of integers that count, as a Range's do. Both occur, however large the tensor. */
  readonly span?: readonly [number, number];
  readonly container?: Container;
}

export interface Container {
  readonly kind: 'sequence' | 'optional' | 'map';
  /** What holds for every element. */
  readonly element: InferredType;
  /** Each element, when their number is known. An empty optional has none. */
  readonly items?: readonly InferredType[];
  readonly length?: Expr;
}

export const UNKNOWN: InferredType = { dtype: null, shape: null };

export function isSize(dim: unknown): dim is number {
  return typeof dim === 'number' && Number.isSafeInteger(dim) && dim >= 0;
}

/** Names such as `?` say that a size is open, not that it equals the others of that name. */
export function dimName(dim: Dim): string | null {
  return typeof dim === 'string' && !['', '?', '-1', 'None'].includes(dim) ? dim : null;
}

export function isRatio(element: Element): element is Ratio {
  return typeof element === 'object' && element !== null && 'numerator' in element;
}

export function allNumbers(items: readonly Element[] | null | undefined): items is readonly number[] {
  return !!items && items.every((item) => typeof item === 'number');
}

/** The shape, when every dimension is a number. */
export function fixedShape({ shape }: InferredType): readonly number[] | null {
  return allNumbers(shape) ? shape : null;
}

/** The elements, when they are the same for all inputs. */
export function constantValues({ values }: InferredType): readonly number[] | null {
  return allNumbers(values) ? values : null;
}

/** Whether it is a number, an expression in the inputs, or bounded by one. */
export function isDescribed(dim: Expr): boolean {
  return sizesOf(dim).every(({ upper }) => upper !== null && isDescribed(upper));
}

/** The bytes that it takes, or null when the type or the rank is unknown. */
export function byteRange({ dtype, shape }: InferredType, bindings: Bindings): Range | null {
  if (!dtype || !shape || bitsPerElement(dtype) === 0) return null;
  const ranges = shape.map((dim) => rangeOf(dim, bindings));
  const bytes = (end: 0 | 1) =>
    Math.ceil(ranges.reduce((bits, range) => bits * Math.max(range[end], 0) || 0, bitsPerElement(dtype)) / 8);
  return [bytes(0), bytes(1)];
}

/** `float32[batch, 3]`, `sequence<int64[2]>`, or `?`. */
export function formatType({ dtype, shape, container }: InferredType): string {
  if (container) return `${container.kind}<${formatType(container.element)}>`;
  return `${dtype ?? '?'}${shape ? formatShape(shape) : ''}`;
}

export function formatElement(element: Element): string {
  if (element === null) return '?';
  if (typeof element === 'number' && !Number.isInteger(element))
    return String(Number(element.toPrecision(7)));
  if (!isRatio(element)) return formatExpr(element);
  const part = (expr: Expr) =>
    typeof expr === 'number' || atomOf(expr) ? formatExpr(expr) : `(${formatExpr(expr)})`;
  return `${part(element.numerator)}/${part(element.denominator)}`;
}

/**
 * As a model declares it, for a new input or output. Equal expressions get equal names, which TensorRT takes
 * as a promise that they are equal. Null when the element type is unknown.
 */
export function toValueType({ dtype, shape, container }: InferredType): ValueType | null {
  if (container) {
    const element = toValueType(container.element);
    return element && container.kind !== 'map' ? { kind: container.kind, element } : null;
  }
  const toDim = (dim: Expr): Dim => (typeof dim === 'number' ? dim : formatExpr(dim));
  return dtype && { kind: 'tensor', dtype, shape: shape && shape.map(toDim) };
}
