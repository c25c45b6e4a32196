/** Arithmetic on single elements, as ONNX does it. Each function gives null rather than an inexact answer. */
import { bitsPerElement, isFloat, isInteger, type DataType } from '../../onnx/data-type.ts';
import { ceilDiv, equal, floorDiv, less, max, min } from '../expr/algebra.ts';
import { rangeOf } from '../expr/evaluate.ts';
import { add, mul, sub, type Expr } from '../expr/expr.ts';
import { isRatio, type Element, type Ratio } from './inferred-type.ts';
import { wholeOrNull } from './operator-call.ts';

export type Known = NonNullable<Element>;

export interface Signs {
  isNonNegative(expr: Expr): boolean;
}

export type Arithmetic = 'Add' | 'Sub' | 'Mul' | 'Div' | 'Min' | 'Max';

const ON_NUMBERS: Record<Arithmetic, (a: number, b: number) => number> = {
  Add: (a, b) => a + b,
  Sub: (a, b) => a - b,
  Mul: (a, b) => a * b,
  Div: (a, b) => a / b,
  Min: Math.min,
  Max: Math.max,
};

const ON_INTEGERS = { Add: add, Sub: sub, Mul: mul, Min: min, Max: max };

/** Sizes times such a fraction stay within the 24 bits that a float32 holds exactly. */
const MAX_EXACT_DENOMINATOR = 1024;

export function compute(name: Arithmetic, a: Known, b: Known, dtype: DataType, signs: Signs): Element {
  if (isFloat(dtype)) {
    const numbers = typeof a === 'number' && typeof b === 'number';
    return asType(numbers ? ON_NUMBERS[name](a, b) : computeOnRatios(name, a, b), dtype);
  }
  if (isRatio(a) || isRatio(b)) return null;
  const picksOne = name === 'Min' || name === 'Max';
  if (picksOne && typeof a === 'number' && typeof b === 'number') return ON_NUMBERS[name](a, b);
  // No size reaches a limit such as 2^63 - 1.
  const isNoLimit = (expr: Expr) => picksOne && isRounded(expr) && (expr as number) > 0 === (name === 'Min');
  if (isNoLimit(a) || isNoLimit(b)) return isNoLimit(a) ? b : a;
  if (isRounded(a) || isRounded(b)) return null;
  return asType(name === 'Div' ? truncDiv(a, b, signs) : ON_INTEGERS[name](a, b), dtype);
}

function isRounded(expr: Expr): boolean {
  return typeof expr === 'number' && !Number.isSafeInteger(expr);
}

/** Integer division rounds towards zero. */
function truncDiv(a: Expr, b: Expr, signs: Signs): Expr | null {
  if (b === 0) return null;
  if (typeof b === 'number' && b < 0) return truncDiv(mul(a, -1), -b, signs);
  if (!signs.isNonNegative(b)) return null;
  if (signs.isNonNegative(a)) return floorDiv(a, b);
  return sub(floorDiv(max(a, 0), b), floorDiv(max(mul(a, -1), 0), b));
}

/** With the sign of the divisor, or of the dividend when `truncated`. */
export function remainder(a: Known, b: Known, truncated: boolean, signs: Signs): Element {
  const [x, y] = [wholeOrNull(a), wholeOrNull(b)];
  if (x === null || y === null || y === 0 || isRounded(x) || isRounded(y)) return null;
  const quotient = truncated ? truncDiv(x, y, signs) : floorDiv(x, y);
  return quotient === null ? null : sub(x, mul(quotient, y));
}

/** Null for a float that has been rounded, such as a third: arithmetic on it would not match the model's. */
export function exactRatio(element: Known): Ratio | null {
  if (isRatio(element)) {
    const { denominator } = element;
    return typeof denominator === 'number' && MAX_EXACT_DENOMINATOR % denominator === 0 ? element : null;
  }
  if (typeof element !== 'number') return { numerator: element, denominator: 1 };
  for (let denominator = 1; denominator <= MAX_EXACT_DENOMINATOR; denominator *= 2) {
    if (Number.isSafeInteger(element * denominator)) return { numerator: element * denominator, denominator };
  }
  return null;
}

function computeOnRatios(name: Arithmetic, a: Known, b: Known): Element {
  const [x, y] = [exactRatio(a), exactRatio(b)];
  if (!x || !y) return null;
  const [left, right] = [mul(x.numerator, y.denominator), mul(y.numerator, x.denominator)];
  if (name === 'Div') return rangeOf(right)[0] >= 0 && right !== 0 ? ratio(left, right) : null;
  const numerator = name === 'Mul' ? mul(x.numerator, y.numerator) : ON_INTEGERS[name](left, right);
  return ratio(numerator, mul(x.denominator, y.denominator));
}

function ratio(numerator: Expr, denominator: Expr): Known {
  const quotient = floorDiv(numerator, denominator);
  return sub(mul(quotient, denominator), numerator) === 0 ? quotient : { numerator, denominator };
}

export function round(direction: 'floor' | 'ceil', element: Known): Element {
  if (typeof element === 'number') return Math[direction](element) + 0;
  if (!isRatio(element)) return element;
  return (direction === 'floor' ? floorDiv : ceilDiv)(element.numerator, element.denominator);
}

export function cast(element: Known, to: DataType, signs: Signs): Element {
  if (to === 'bool') {
    const isZero = compare('equal', element, 0, signs);
    return isZero === null ? null : sub(1, isZero);
  }
  if (isFloat(to)) return asType(element, to);
  if (typeof element === 'number' && to === 'int64' && Math.abs(element) <= 2 ** 63)
    return Math.trunc(element) + 0;
  if (isRatio(element)) return asType(truncDiv(element.numerator, element.denominator, signs), to);
  return asType(typeof element === 'number' ? Math.trunc(element) + 0 : element, to);
}

/** Null when the type would wrap or round it in a way that is not followed here. */
function asType(element: Element, dtype: DataType): Element {
  if (element === null || dtype === 'float64') return element;
  if (dtype === 'float32') return typeof element === 'number' ? Math.fround(element) : element;
  if (isFloat(dtype)) return element === 1 || (element === 0 && dtype !== 'float8e8m0') ? element : null;
  if (!isInteger(dtype) || isRatio(element)) return null;
  const bits = Math.min(bitsPerElement(dtype), 53);
  const [low, high] = rangeOf(element);
  if (dtype.startsWith('u') && low < 0) return null;
  // Sizes are taken to fit 32 bits, as TensorRT takes them.
  if (typeof element !== 'number' && bits >= 32) return element;
  return low >= -(2 ** (bits - 1)) && high < 2 ** (bits - 1) ? element : null;
}

/** 1 or 0. */
export function compare(name: 'equal' | 'less', a: Known, b: Known, signs: Signs): Expr | null {
  if (typeof a === 'number' && typeof b === 'number') {
    if (Number.isNaN(a) || Number.isNaN(b) || (a === b && Math.abs(a) > Number.MAX_SAFE_INTEGER)) return null;
    return Number(name === 'equal' ? a === b : a < b);
  }
  const [x, y] = [exactRatio(a), exactRatio(b)];
  if (!x || !y) return null;
  const [left, right] = [mul(x.numerator, y.denominator), mul(y.numerator, x.denominator)];
  // Exporters test sizes against -1 and 0, and a size such as `height - 2` is not negative just because it is one.
  if (typeof right === 'number' && right <= (name === 'less' ? 0 : -1) && signs.isNonNegative(left)) return 0;
  if (typeof left === 'number' && left < 0 && signs.isNonNegative(right)) return Number(name === 'less');
  return name === 'equal' ? equal(left, right) : less(left, right);
}
