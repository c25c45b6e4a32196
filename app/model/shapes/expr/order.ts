/** Proves inequalities between expressions. False always means "not proved". */
import { atomRange, rangeOf } from './evaluate.ts';
import { add, makeTerm, mul, polynomial, same, sub, withoutFactors } from './expr.ts';
import type { Atom, Expr, Polynomial, Term } from './expr.ts';

/** Enough for the clamps of nested slices; the search is exponential, so it needs an end. */
const MAX_STEPS = 48;

export function isAtMost(a: Expr, b: Expr): boolean {
  if (typeof a === 'number' && typeof b === 'number') return a <= b;
  return same(a, b) || isNonNegative(sub(b, a));
}

export function isNonNegative(expr: Expr): boolean {
  return typeof expr === 'number' ? expr >= 0 : prove(expr, { steps: MAX_STEPS });
}

export function differ(a: Expr, b: Expr): boolean {
  if (typeof a === 'number' && typeof b === 'number') return a !== b;
  return !same(a, b) && (isAtMost(add(a, 1), b) || isAtMost(add(b, 1), a));
}

function prove(expr: Expr, budget: { steps: number }): boolean {
  const [low, high] = rangeOf(expr);
  if (low >= 0) return true;
  if (high < 0 || typeof expr === 'number' || budget.steps-- <= 0) return false;
  const holds = (weaker: Expr) => prove(weaker, budget);
  const steps = expr.terms.flatMap((term) =>
    term.factors.flatMap((atom) => eliminate(expr, term, atom) ?? []),
  );
  // Splitting into cases loses nothing, so when a split exists no other step need be tried.
  const split = steps.find((step) => step.need === 'every');
  if (split) return split.goals().every(holds);
  return steps.some((step) => step.goals().some(holds)) || dominated(expr).some(holds);
}

interface Step {
  readonly need: 'every' | 'some';
  readonly goals: () => Expr[];
}

/** Replaces one factor of one term by what bounds it on the side that makes `expr` smaller. */
function eliminate(expr: Polynomial, term: Term, atom: Atom): Step | null {
  if (atom.kind === 'dimension' || atom.kind === 'value') return null;
  const others = withoutFactors(term.factors, [atom])!;
  if (others.some((factor) => atomRange(factor)[0] < 0)) return null;
  const positive = term.coefficient > 0;
  const replaced = (bound: Expr, scale = 1) => {
    const rest = polynomial(
      expr.terms.filter((other) => other !== term),
      expr.constant,
    );
    return add(mul(rest, scale), mul(polynomial([makeTerm(term.coefficient, others)], 0), bound));
  };
  switch (atom.kind) {
    case 'min':
    case 'max': {
      const need = positive === (atom.kind === 'min') ? 'every' : 'some';
      return { need, goals: () => atom.operands.map((operand) => replaced(operand)) };
    }
    case 'size': {
      const { upper } = atom;
      return positive || upper === null ? null : { need: 'some', goals: () => [replaced(upper)] };
    }
    case 'floor_div': {
      const [dividend, divisor] = atom.operands as [Expr, Expr];
      if (typeof divisor !== 'number' || divisor <= 0) return null;
      // `expr` is an integer, so it is enough that `divisor * expr` exceeds `-divisor`.
      const bound = positive ? sub(dividend, divisor - 1) : dividend;
      return { need: 'some', goals: () => [add(replaced(bound, divisor), divisor - 1)] };
    }
    default:
      return null;
  }
}

/** `batch*seq - seq` is at least `seq - seq`: a positive term can drop the factors that are at least 1. */
function dominated(expr: Polynomial): Expr[] {
  const goals: Expr[] = [];
  for (const negative of expr.terms.filter((term) => term.coefficient < 0)) {
    if (negative.factors.some((factor) => atomRange(factor)[0] < 0)) continue;
    for (const positive of expr.terms.filter((term) => term.coefficient > 0)) {
      const extra = withoutFactors(positive.factors, negative.factors);
      if (!extra?.every((factor) => atomRange(factor)[0] >= 1)) continue;
      const lowered = { ...negative, coefficient: positive.coefficient };
      goals.push(polynomial([...expr.terms.filter((term) => term !== positive), lowered], expr.constant));
    }
  }
  return goals;
}
