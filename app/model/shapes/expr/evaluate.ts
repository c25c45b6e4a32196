/** Interval arithmetic. With a value for every symbol an interval is a point, so this also evaluates. */
import type { Application, Atom, Expr } from './expr.ts';

/** Both ends included; either may be infinite. */
export type Range = readonly [low: number, high: number];

/** Values by symbol name. */
export type Bindings = ReadonlyMap<string, number>;

const ANY: Range = [-Infinity, Infinity];
const NO_BINDINGS: Bindings = new Map();

/** Null when the bindings leave it open. */
export function evaluate(expr: Expr, bindings: Bindings): number | null {
  const [low, high] = rangeOf(expr, bindings);
  return low === high && Number.isFinite(low) ? low : null;
}

/** Holds every value that `expr` can take. A size without a binding lies between 0 and its upper bound. */
export function rangeOf(expr: Expr, bindings = NO_BINDINGS): Range {
  if (typeof expr === 'number') return [expr, expr];
  let low = expr.constant;
  let high = expr.constant;
  for (const { coefficient, factors } of expr.terms) {
    let range: Range = [coefficient, coefficient];
    for (const atom of factors) range = times(range, atomRange(atom, bindings));
    low += range[0];
    high += range[1];
  }
  return [low, high];
}

export function atomRange(atom: Atom, bindings = NO_BINDINGS): Range {
  if (!('name' in atom)) return applicationRange(atom, bindings);
  const bound = bindings.get(atom.name);
  if (bound !== undefined) return [bound, bound];
  if (atom.kind !== 'size') return atom.kind === 'dimension' ? [1, Infinity] : ANY;
  return [0, atom.upper === null ? Infinity : Math.max(rangeOf(atom.upper, bindings)[1], 0)];
}

function applicationRange({ kind, operands }: Application, bindings: Bindings): Range {
  const ranges = operands.map((operand) => rangeOf(operand, bindings));
  const [a, b] = ranges as [Range, Range];
  switch (kind) {
    case 'min':
    case 'max':
      return [Math[kind](...ranges.map(([low]) => low)), Math[kind](...ranges.map(([, high]) => high))];
    case 'prod':
      return times(a, b);
    case 'floor_div':
      return quotient(a, b);
    case 'less':
      return a[1] < b[0] ? [1, 1] : a[0] >= b[1] ? [0, 0] : [0, 1];
    case 'equal':
      if (a[1] < b[0] || b[1] < a[0]) return [0, 0];
      return a[0] === a[1] && b[0] === b[1] ? [1, 1] : [0, 1];
  }
}

function times(a: Range, b: Range): Range {
  // Zero times infinity is zero here, not NaN.
  const corners = [a[0] * b[0] || 0, a[0] * b[1] || 0, a[1] * b[0] || 0, a[1] * b[1] || 0];
  return [Math.min(...corners), Math.max(...corners)];
}

function quotient(a: Range, b: Range): Range {
  if (b[1] < 0) return quotient([-a[1], -a[0]], [-b[1], -b[0]]);
  if (b[0] < 0 || b[1] === 0) return ANY;
  // A division by zero has no value, so a divisor that may be zero counts from one.
  const least = Math.max(b[0], 1);
  const low = a[0] < 0 ? a[0] / least : a[0] / b[1];
  const high = a[1] < 0 ? a[1] / b[1] : a[1] / least;
  return [Math.floor(low) + 0, Math.floor(high) + 0];
}
