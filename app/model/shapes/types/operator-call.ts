/** What a shape rule sees of one node, and the ways in which it can give up. */
import { findAttribute, intAttribute, intsAttribute, stringAttribute } from '../../onnx/attributes.ts';
import { dataTypeFromCode, elementCount, type DataType } from '../../onnx/data-type.ts';
import type { NodeEntry } from '../../onnx/model-index.ts';
import type { Node } from '../../onnx/model.ts';
import { same, sizesOf, type Expr, type SizeSymbol } from '../expr/expr.ts';
import { formatExpr, formatShape } from '../expr/format.ts';
import { differ } from '../expr/order.ts';
import type { ShapeConflict } from './contract.ts';
import {
  constantValues,
  fixedShape,
  isRatio,
  UNKNOWN,
  type Element,
  type InferredType,
} from './inferred-type.ts';

export type Rule = (op: OperatorCall) => InferredType | readonly InferredType[];
export type Rules = Readonly<Record<string, Rule>>;

type Axis = readonly [input: number, axis: number];

/** `trial` leaves no trace; `maybe` is a body that need not run. */
export type BodyMode = 'certain' | 'maybe' | 'trial';

/** The inference in progress, as rules use it. */
export interface Inference {
  newSize(entry: NodeEntry, upper: Expr | null, cause: SizeSymbol['cause']): Expr;
  report(entry: NodeEntry, kind: ShapeConflict['kind'], message: string, sizes: readonly Element[]): void;
  inferBody(
    entry: NodeEntry,
    attribute: string,
    inputs: readonly InferredType[],
    mode: BodyMode,
  ): InferredType[];
  /** Notes that these are some tensor's dimensions, and so not negative. */
  noteDimensions(dims: readonly Expr[]): void;
  isNonNegative(expr: Expr): boolean;
}

/** Ends a rule early. Made once, since a model with one unknown operator may throw it for every later node. */
export const GIVE_UP = new Error('The shape cannot be inferred.');

/** Longer than any list of sizes, pads or splits that a model means as one. */
export const MAX_LIST_LENGTH = 1024;

/** The same rule for each of the space-separated operators. */
export function each(operators: string, rule: Rule): Rules {
  return Object.fromEntries(operators.split(/\s+/).map((name) => [name, rule]));
}

export class OperatorCall {
  constructor(
    readonly inference: Inference,
    readonly entry: NodeEntry,
    /** With a function's attribute references resolved. */
    readonly node: Node,
    readonly opset: number,
    /** Null for an omitted input. */
    readonly inputs: readonly (InferredType | null)[],
  ) {}

  has(position: number): boolean {
    return !!this.inputs[position];
  }

  input(position: number): InferredType {
    return this.inputs[position] ?? UNKNOWN;
  }

  /** The inputs that are given, from `position` on. */
  rest(position = 0): InferredType[] {
    return this.inputs.slice(position).map((input) => input ?? UNKNOWN);
  }

  dtype(position = 0): DataType | null {
    return this.input(position).dtype;
  }

  /** Gives up when the rank is unknown, and reports a rank outside the limits. */
  dims(position = 0, leastRank = 0, mostRank = Infinity): readonly Expr[] {
    const shape = this.input(position).shape ?? this.giveUp();
    if (shape.length >= leastRank && shape.length <= mostRank) return shape;
    const limits =
      leastRank === mostRank
        ? leastRank
        : mostRank === Infinity
          ? `at least ${leastRank}`
          : `${leastRank} to ${mostRank}`;
    return this.fail(
      `needs input ${position} to have ${limits} dimensions, but its shape is ${formatShape(shape)}`,
    );
  }

  /** One dimension of an input, whose rank need not be known. */
  dim(position: number, axis: number): Expr {
    return this.input(position).shape?.at(axis) ?? this.unknownSize();
  }

  /** The elements of a list, from the attribute that older opsets use or else from an input. Null when even their number is unknown. */
  list(position: number, attribute?: string): readonly Element[] | null {
    const fromAttribute = attribute === undefined ? undefined : intsAttribute(this.node, attribute);
    if (fromAttribute) return fromAttribute;
    const input = this.input(position);
    if (input.values) return input.values;
    const shape = fixedShape(input);
    const length = shape ? elementCount(shape) : Infinity;
    return length > MAX_LIST_LENGTH ? null : Array.from({ length }, () => input.fill ?? null);
  }

  hasList(position: number, attribute: string): boolean {
    return this.has(position) || !!findAttribute(this.node, attribute);
  }

  /** An input's one element, when it is known and whole. */
  scalar(position: number): Expr | null {
    return wholeOrNull(this.input(position).values?.[0] ?? null);
  }

  constant(position: number): number | null {
    return constantValues(this.input(position))?.[0] ?? null;
  }

  int(name: string, fallback?: number): number {
    return intAttribute(this.node, name) ?? fallback ?? this.giveUp();
  }

  ints(name: string): number[] | undefined {
    return intsAttribute(this.node, name);
  }

  text(name: string, fallback = ''): string {
    return stringAttribute(this.node, name) ?? fallback;
  }

  /** An attribute that holds the code of an element type. */
  typeAttribute(name: string): DataType | null {
    const code = intAttribute(this.node, name);
    return code ? dataTypeFromCode(code) : null;
  }

  /** Counts a negative axis from the end. */
  axis(axis: number, rank: number): number {
    if (axis < -rank || axis >= rank)
      this.fail(`has axis ${axis}, which a tensor of ${rank} dimensions lacks`);
    return axis < 0 ? axis + rank : axis;
  }

  /** A size that depends on the values in a tensor. */
  dataSize(upper: Expr | null = null): Expr {
    return this.inference.newSize(this.entry, upper, 'data');
  }

  unknownSize(): Expr {
    return this.inference.newSize(this.entry, null, 'unknown');
  }

  /** A list's element as a dimension. */
  sizeFrom(element: Element, upper: Expr | null = null): Expr {
    return wholeOrNull(element) ?? this.dataSize(upper);
  }

  /** Two dimensions that the operator needs to be equal. Returns the one that says more. */
  unify(a: Expr, b: Expr, what: string): Expr {
    if (same(a, b)) return a;
    if (differ(a, b))
      this.conflict(`needs ${what} to be equal, but they are ${formatExpr(a)} and ${formatExpr(b)}`, [a, b]);
    return clearer(a, b);
  }

  /** A dimension that must equal one of the weights'. Nothing is said where either rank is unknown. */
  matchWeights(what: string, [input, axis]: Axis, [weights, weightsAxis]: Axis): void {
    const [own, wanted] = [this.input(input).shape?.at(axis), this.input(weights).shape?.at(weightsAxis)];
    if (own !== undefined && wanted !== undefined) this.unify(own, wanted, what);
  }

  /** The element type that these inputs must share. */
  commonType(inputs: readonly InferredType[]): DataType | null {
    const common = inputs.find(({ dtype }) => dtype)?.dtype ?? null;
    const other = inputs.find(({ dtype }) => dtype && dtype !== common);
    if (!other) return common;
    this.conflict(`needs inputs of one type, but gets ${common} and ${other.dtype}`, [], 'type');
    // Later nodes were written for the type of the data, not for that of a stray constant or bias.
    const weight = ({ dtype, shape, values }: InferredType) =>
      !dtype ? -2 : values ? -1 : (shape?.length ?? 0);
    return inputs.reduce((best, input) => (weight(input) > weight(best) ? input : best)).dtype;
  }

  /** Keeps the element type when `shape` gives up. */
  tensor(dtype: DataType | null, shape: () => readonly Expr[] | null): InferredType {
    try {
      return { dtype, shape: shape() };
    } catch (error) {
      if (error !== GIVE_UP) throw error;
      return { dtype, shape: null };
    }
  }

  /** An input's shape, without its values. */
  like(position = 0, dtype = this.dtype(position)): InferredType {
    const input = this.input(position);
    const plain =
      input.dtype === dtype && !input.values && input.fill === undefined && !input.span && !input.container;
    return plain ? input : { dtype, shape: input.shape };
  }

  /** `predicate` completes a sentence that starts with the operator's name. */
  conflict(predicate: string, sizes: readonly Element[] = [], kind: ShapeConflict['kind'] = 'shape'): void {
    this.inference.report(this.entry, kind, `${this.node.op} ${predicate}.`, sizes);
  }

  fail(predicate: string, sizes?: readonly Element[]): never {
    this.conflict(predicate, sizes);
    throw GIVE_UP;
  }

  giveUp(): never {
    throw GIVE_UP;
  }
}

export function wholeOrNull(element: Element): Expr | null {
  return isRatio(element) || (typeof element === 'number' && !Number.isInteger(element)) ? null : element;
}

/** Of two spellings of one size: a number, else one without size symbols, else the shorter. */
export function clearer(a: Expr, b: Expr): Expr {
  if (typeof a === 'number' || typeof b === 'number') return typeof a === 'number' ? a : b;
  const [sizesInA, sizesInB] = [sizesOf(a).length, sizesOf(b).length];
  if (sizesInA !== sizesInB) return sizesInA < sizesInB ? a : b;
  return b.key.length < a.key.length ? b : a;
}
