import { commonFactor, withoutFactor } from './algebra.ts';
import { atomOf, sub } from './expr.ts';
import type { Atom, Expr, Polynomial, Term } from './expr.ts';

/** `ceil(height/2)`, `batch*(past + seq)`. A size shows as its name. */
export function formatExpr(expr: Expr): string {
  if (typeof expr === 'number') return String(expr);
  const atom = atomOf(expr);
  return atom && 'name' in atom ? atom.name : formatSum(expr);
}

/** As `formatExpr`, and a dimension that is one size shows its bound: `n ≤ batch*seq`. */
export function formatDim(dim: Expr): string {
  const atom = atomOf(dim);
  if (atom?.kind !== 'size' || atom.upper === null) return formatExpr(dim);
  return `${atom.name} ≤ ${formatOperand(atom.upper)}`;
}

export function formatShape(shape: readonly Expr[]): string {
  return `[${shape.map(formatDim).join(', ')}]`;
}

/** The `shape` field of a report: `["batch", 4, "ceil(height/2)"]`. */
export function reportShape(shape: readonly Expr[] | null): (number | string)[] | null {
  return shape && shape.map((dim) => (typeof dim === 'number' ? dim : formatDim(dim)));
}

function formatOperand(expr: Expr): string {
  return typeof expr === 'number' ? String(expr) : formatSum(expr);
}

function formatSum(expr: Polynomial): string {
  const factor = isSum(expr) ? commonFactor([expr]) : null;
  if (factor && factor.factors.length > 0) {
    return `${formatTerm(factor)}*(${formatOperand(withoutFactor(expr, factor))})`;
  }
  const parts = expr.terms
    .toSorted((a, b) => b.factors.length - a.factors.length)
    .map((term) => ({ negative: term.coefficient < 0, text: formatTerm(term) }));
  if (expr.constant !== 0) parts.push({ negative: expr.constant < 0, text: String(Math.abs(expr.constant)) });
  return parts
    .sort((a, b) => Number(a.negative) - Number(b.negative))
    .map(({ negative, text }, at) => (at === 0 ? (negative ? '-' : '') : negative ? ' - ' : ' + ') + text)
    .join('');
}

function isSum(expr: Expr): boolean {
  return typeof expr !== 'number' && expr.terms.length + Number(expr.constant !== 0) > 1;
}

function grouped(expr: Expr): string {
  return isSum(expr) ? `(${formatOperand(expr)})` : formatOperand(expr);
}

/** Without its sign. */
function formatTerm({ coefficient, factors }: Term): string {
  const texts = factors.map(formatAtom);
  return (Math.abs(coefficient) === 1 ? texts : [Math.abs(coefficient), ...texts]).join('*');
}

function formatAtom(atom: Atom): string {
  // Exporters name dimensions things like `past + 1`, which must not read as arithmetic.
  if ('name' in atom)
    return /^[\p{L}_][\p{L}\d_.:]*(\[\d+\])?$/u.test(atom.name) ? atom.name : `'${atom.name}'`;
  const [a, b] = atom.operands as [Expr, Expr];
  switch (atom.kind) {
    case 'min':
    case 'max': {
      const numbersLast = atom.operands.toSorted(
        (x, y) => Number(typeof x === 'number') - Number(typeof y === 'number'),
      );
      return `${atom.kind}(${numbersLast.map(formatOperand).join(', ')})`;
    }
    case 'equal':
      return `(${formatOperand(a)} == ${formatOperand(b)})`;
    case 'less':
      return `(${formatOperand(a)} < ${formatOperand(b)})`;
    case 'prod':
      return `${grouped(a)}*${grouped(b)}`;
    case 'floor_div':
      return formatQuotient(a, b);
  }
}

function formatQuotient(dividend: Expr, divisor: Expr): string {
  if (typeof divisor !== 'number') {
    return `floor(${grouped(dividend)}/${atomOf(divisor) ? formatSum(divisor) : `(${formatSum(divisor)})`})`;
  }
  if (typeof dividend !== 'number' && divisor > 1 && dividend.constant === divisor - 1) {
    return `ceil(${grouped(sub(dividend, dividend.constant))}/${divisor})`;
  }
  return `floor(${grouped(dividend)}/${divisor})`;
}
