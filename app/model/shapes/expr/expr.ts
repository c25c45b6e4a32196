/**
 * Dimension expressions, as plain data in a normal form: a sum of products of atoms. Sums, differences and
 * products live in the polynomial; IExprBuilder's other operations are atoms (see `algebra.ts`).
 */
import type { NodeId } from '../../onnx/model-index.ts';

export type Expr = number | Polynomial;

export interface Polynomial {
  /** Equal keys mean equal expressions, within one inference. */
  readonly key: string;
  /** Never empty, and sorted by key. */
  readonly terms: readonly Term[];
  readonly constant: number;
}

export interface Term {
  /** Of the factors alone. */
  readonly key: string;
  readonly coefficient: number;
  readonly factors: readonly Atom[];
}

/** An open dimension of an input, taken to be at least 1, or one element of a small integer input. */
export interface InputSymbol {
  readonly kind: 'dimension' | 'value';
  readonly key: string;
  readonly name: string;
}

/** A size that the inputs' shapes do not determine: IExprBuilder's size tensor. */
export interface SizeSymbol {
  readonly kind: 'size';
  readonly key: string;
  readonly name: string;
  readonly node: NodeId;
  readonly upper: Expr | null;
  /** `data`: it depends on the values in a tensor. `unknown`: inference could not follow it. */
  readonly cause: 'data' | 'unknown';
}

/** `min` and `max` have two or more operands, the others two. `prod` is a product too large to multiply out. */
export interface Application {
  readonly kind: 'floor_div' | 'min' | 'max' | 'equal' | 'less' | 'prod';
  readonly key: string;
  readonly operands: readonly Expr[];
}

export type ExprSymbol = InputSymbol | SizeSymbol;
export type Atom = ExprSymbol | Application;

/** Multiplying out n sums makes 2^n terms, so a product whose key would pass this length stays as it is. */
const MAX_EXPANDED_LENGTH = 500;

export function keyOf(expr: Expr): string {
  return typeof expr === 'number' ? String(expr) : expr.key;
}

export function same(a: Expr, b: Expr): boolean {
  return a === b || (typeof a !== 'number' && typeof b !== 'number' && a.key === b.key);
}

export function inputSymbol(name: string, kind: InputSymbol['kind'] = 'dimension'): Polynomial {
  return fromAtom({ kind, name, key: JSON.stringify(name) });
}

export function sizeSymbol(size: Omit<SizeSymbol, 'kind' | 'key'>): Polynomial {
  return fromAtom({ kind: 'size', key: `#${size.name}`, ...size });
}

/** Builds the atom as given. The functions of `algebra.ts` simplify first. */
export function apply(kind: Application['kind'], operands: readonly Expr[]): Polynomial {
  return fromAtom({ kind, operands, key: `${kind}(${operands.map(keyOf).join()})` });
}

export function fromAtom(atom: Atom): Polynomial {
  return { key: atom.key, terms: [{ key: atom.key, coefficient: 1, factors: [atom] }], constant: 0 };
}

/** The atom that is the whole of `expr`, if one is. */
export function atomOf(expr: Expr): Atom | null {
  if (typeof expr === 'number' || expr.constant !== 0 || expr.terms.length !== 1) return null;
  const { coefficient, factors } = expr.terms[0]!;
  return coefficient === 1 && factors.length === 1 ? factors[0]! : null;
}

export function termsOf(expr: Expr): readonly Term[] {
  return typeof expr === 'number' ? [] : expr.terms;
}

export function constantPart(expr: Expr): number {
  return typeof expr === 'number' ? expr : expr.constant;
}

export function byKey(a: { key: string }, b: { key: string }): number {
  return a.key < b.key ? -1 : a.key > b.key ? 1 : 0;
}

export function makeTerm(coefficient: number, factors: readonly Atom[]): Term {
  const sorted = factors.toSorted(byKey);
  return { key: sorted.map((factor) => factor.key).join('*'), coefficient, factors: sorted };
}

/** Collects like terms. A term without factors counts as a constant. */
export function polynomial(unsorted: readonly Term[], offset: number): Expr {
  const merged: Term[] = [];
  let constant = offset + 0;
  for (const term of unsorted.length > 1 ? unsorted.toSorted(byKey) : unsorted) {
    const last = merged.at(-1);
    if (term.factors.length === 0) constant += term.coefficient;
    else if (last?.key !== term.key) merged.push(term);
    else merged[merged.length - 1] = { ...last, coefficient: last.coefficient + term.coefficient };
  }
  const terms = merged.filter((term) => term.coefficient !== 0);
  if (terms.length === 0) return constant;
  const sum = terms
    .map(({ coefficient, key }) => (coefficient === 1 ? key : `${coefficient}*${key}`))
    .join('+');
  return { key: constant === 0 ? sum : `${sum}+${constant}`, terms, constant };
}

export function add(a: Expr, b: Expr): Expr {
  if (typeof a === 'number' && typeof b === 'number') return a + b;
  if (a === 0 || b === 0) return a === 0 ? b : a;
  return polynomial([...termsOf(a), ...termsOf(b)], constantPart(a) + constantPart(b));
}

export function sub(a: Expr, b: Expr): Expr {
  return same(a, b) ? 0 : add(a, mul(b, -1));
}

export function mul(a: Expr, b: Expr): Expr {
  // Adding zero turns -0 into 0.
  if (typeof a === 'number' && typeof b === 'number') return a * b + 0;
  if (a === 1 || b === 1) return a === 1 ? b : a;
  if (typeof a !== 'number' && typeof b !== 'number' && isTooLongExpanded(a, b)) return apply('prod', [a, b]);
  const [left, right] = [termsOf(a), termsOf(b)];
  const terms = [...scaled(left, constantPart(b)), ...scaled(right, constantPart(a))];
  for (const x of left) {
    for (const y of right) terms.push(makeTerm(x.coefficient * y.coefficient, [...x.factors, ...y.factors]));
  }
  return polynomial(terms, constantPart(a) * constantPart(b));
}

function isTooLongExpanded(a: Polynomial, b: Polynomial): boolean {
  const parts = ({ terms, constant }: Polynomial) => terms.length + Number(constant !== 0);
  return a.key.length * parts(b) + b.key.length * parts(a) > MAX_EXPANDED_LENGTH;
}

function scaled(terms: readonly Term[], by: number): readonly Term[] {
  return by === 0 ? [] : terms.map((term) => ({ ...term, coefficient: term.coefficient * by }));
}

export function sum(operands: readonly Expr[]): Expr {
  return operands.reduce(add, 0);
}

export function product(operands: readonly Expr[]): Expr {
  let constant = 1;
  let symbolic: Expr = 1;
  for (const operand of operands) {
    if (typeof operand === 'number') constant *= operand;
    else symbolic = mul(symbolic, operand);
  }
  return mul(symbolic, constant);
}

/** The symbols that `expr` is written in, each once. Those in a size's upper bound are not among them. */
export function symbolsOf(expr: Expr, found = new Map<string, ExprSymbol>()): ExprSymbol[] {
  for (const { factors } of termsOf(expr)) {
    for (const atom of factors) {
      if ('name' in atom) found.set(atom.key, atom);
      else for (const operand of atom.operands) symbolsOf(operand, found);
    }
  }
  return [...found.values()];
}

export function sizesOf(expr: Expr): SizeSymbol[] {
  return symbolsOf(expr).filter((symbol) => symbol.kind === 'size');
}

export function gcd(a: number, b: number): number {
  return Number.isFinite(b) && b !== 0 ? gcd(b, a % b) : Math.abs(a);
}

/** `factors` without one of each of `taken`, or null when one is missing. */
export function withoutFactors(factors: readonly Atom[], taken: readonly Atom[]): Atom[] | null {
  const rest = [...factors];
  for (const { key } of taken) {
    const at = rest.findIndex((factor) => factor.key === key);
    if (at < 0) return null;
    rest.splice(at, 1);
  }
  return rest;
}
