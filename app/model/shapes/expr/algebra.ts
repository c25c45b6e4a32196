/** IExprBuilder's operations, each returning its simplest form. */
import { rangeOf } from './evaluate.ts';
import {
  add,
  apply,
  atomOf,
  byKey,
  constantPart,
  gcd,
  keyOf,
  makeTerm,
  mul,
  polynomial,
  same,
  sub,
  termsOf,
  withoutFactors,
} from './expr.ts';
import type { Expr, Polynomial, Term } from './expr.ts';
import { differ, isAtMost } from './order.ts';

export type Operation = keyof typeof OPERATIONS;

/** The members of TensorRT's `DimensionOperation`. */
const OPERATIONS = {
  sum: add,
  prod: mul,
  max,
  min,
  sub,
  equal,
  less,
  floor_div: floorDiv,
  ceil_div: ceilDiv,
};

export function operation(name: Operation, a: Expr, b: Expr): Expr {
  return OPERATIONS[name](a, b);
}

export function min(a: Expr, b: Expr): Expr {
  return extreme('min', a, b);
}

export function max(a: Expr, b: Expr): Expr {
  return extreme('max', a, b);
}

function extreme(kind: 'min' | 'max', a: Expr, b: Expr): Expr {
  if (typeof a === 'number' && typeof b === 'number') return Math[kind](a, b);
  const beats = (x: Expr, y: Expr) => (kind === 'min' ? isAtMost(x, y) : isAtMost(y, x));
  if (beats(a, b)) return a;
  if (beats(b, a)) return b;
  let kept: Expr[] = [];
  for (const side of [a, b]) {
    const atom = atomOf(side);
    for (const operand of atom?.kind === kind ? atom.operands : [side]) {
      if (kept.some((other) => beats(other, operand))) continue;
      kept = [...kept.filter((other) => !beats(operand, other)), operand];
    }
  }
  if (kept.length === 1) return kept[0]!;
  return apply(
    kind,
    kept.sort((x, y) => byKey({ key: keyOf(x) }, { key: keyOf(y) })),
  );
}

/** 1 or 0. */
export function equal(a: Expr, b: Expr): Expr {
  if (same(a, b)) return 1;
  if (differ(a, b)) return 0;
  return apply('equal', keyOf(a) < keyOf(b) ? [a, b] : [b, a]);
}

/** 1 or 0. */
export function less(a: Expr, b: Expr): Expr {
  if (isAtMost(b, a)) return 0;
  return isAtMost(add(a, 1), b) ? 1 : apply('less', [a, b]);
}

/** `condition` is 1 or 0. */
export function select(condition: Expr, whenTrue: Expr, whenFalse: Expr): Expr {
  if (typeof condition === 'number') return condition ? whenTrue : whenFalse;
  return add(whenFalse, mul(condition, sub(whenTrue, whenFalse)));
}

export function ceilDiv(a: Expr, b: Expr): Expr {
  if (typeof b === 'number' && b > 0) return floorDiv(add(a, b - 1), b);
  return mul(floorDiv(mul(a, -1), b), -1);
}

export function floorDiv(a: Expr, b: Expr): Expr {
  if (b === 0) return apply('floor_div', [a, b]);
  if (typeof b !== 'number') return divideExactly(a, b) ?? cancelled(a, b);
  if (typeof a === 'number') return Math.floor(a / b) + 0;
  if (b < 0) return floorDiv(mul(a, -1), -b);
  return b === 1 ? a : divideByConstant(a, b);
}

/** Whole multiples move out of the division, so that each quotient has one spelling. */
function divideByConstant(dividend: Polynomial, divisor: number): Expr {
  const isMultiple = (term: Term) => term.coefficient % divisor === 0;
  const carried = Math.floor(dividend.constant / divisor);
  const whole = polynomial(dividedTerms(dividend.terms.filter(isMultiple), divisor), carried);
  const terms = dividend.terms.filter((term) => !isMultiple(term));
  const offset = dividend.constant - carried * divisor;
  if (terms.length === 0) return whole;

  const common = terms.reduce((soFar, term) => gcd(soFar, term.coefficient), divisor);
  if (common > 1) {
    const reduced = polynomial(dividedTerms(terms, common), Math.floor(offset / common));
    return add(whole, floorDiv(reduced, divisor / common));
  }
  // floor((floor(p/a) + q)/b) is floor((p + a*q)/(a*b)), which turns five strides of 2 into one of 32.
  for (const term of terms) {
    const inner = term.coefficient === 1 && term.factors.length === 1 ? term.factors[0]! : null;
    if (inner?.kind !== 'floor_div') continue;
    const [p, a] = inner.operands as [Expr, Expr];
    if (typeof a !== 'number' || a <= 0) continue;
    const q = polynomial(
      terms.filter((other) => other !== term),
      offset,
    );
    return add(whole, floorDiv(add(p, mul(q, a)), a * divisor));
  }
  const quotient = apply('floor_div', [polynomial(terms, offset), divisor]);
  const [low, high] = rangeOf(quotient);
  return add(whole, low === high ? low : quotient);
}

function dividedTerms(terms: readonly Term[], by: number): Term[] {
  return terms.map((term) => ({ ...term, coefficient: term.coefficient / by }));
}

function allTerms(expr: Expr): Term[] {
  const constant = constantPart(expr);
  return constant === 0 ? [...termsOf(expr)] : [...termsOf(expr), makeTerm(constant, [])];
}

/** The greatest product that divides every term of each operand. */
export function commonFactor(operands: readonly Expr[]): Term {
  const [first, ...rest] = operands.flatMap(allTerms);
  let factors = first?.factors ?? [];
  let coefficient = Math.abs(first?.coefficient ?? 1);
  for (const term of rest) {
    coefficient = gcd(coefficient, term.coefficient);
    const unmatched = [...term.factors];
    factors = factors.filter((factor) => {
      const at = unmatched.findIndex(({ key }) => key === factor.key);
      return at >= 0 && unmatched.splice(at, 1).length > 0;
    });
  }
  return makeTerm(coefficient, factors);
}

/** `factor` must divide every term. */
export function withoutFactor(expr: Expr, factor: Term): Expr {
  const divide = (term: Term) =>
    makeTerm(term.coefficient / factor.coefficient, withoutFactors(term.factors, factor.factors)!);
  return polynomial(allTerms(expr).map(divide), 0);
}

function cancelled(a: Expr, b: Polynomial): Expr {
  const factor = commonFactor([a, b]);
  if (factor.coefficient !== 1 || factor.factors.length > 0) {
    return floorDiv(withoutFactor(a, factor), withoutFactor(b, factor));
  }
  return apply('floor_div', [a, b]);
}

/** A quotient of more terms than this is of no use to a reader. */
const MAX_QUOTIENT_TERMS = 16;

/** Long division. Null when it leaves a remainder. */
function divideExactly(dividend: Expr, divisor: Polynomial): Expr | null {
  const lead = leadingTerm(divisor);
  let quotient: Expr = 0;
  let remainder = dividend;
  for (let step = 0; remainder !== 0; step++) {
    if (typeof remainder === 'number' || step === MAX_QUOTIENT_TERMS) return null;
    const top = leadingTerm(remainder);
    const factors = withoutFactors(top.factors, lead.factors);
    if (!factors || top.coefficient % lead.coefficient !== 0) return null;
    const next = polynomial([makeTerm(top.coefficient / lead.coefficient, factors)], 0);
    quotient = add(quotient, next);
    remainder = sub(remainder, mul(next, divisor));
  }
  return quotient;
}

/** Highest degree first; the terms' own order breaks ties. */
function leadingTerm({ terms }: Polynomial): Term {
  return terms.reduce((best, term) => (term.factors.length > best.factors.length ? term : best));
}
