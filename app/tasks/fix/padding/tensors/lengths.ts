/**
 * Sizes as expressions. A size is *steady* if it follows from the shapes of the inputs, and *varies* if it follows
 * from the data. A tensor is stored at the *capacity* of each size, which is a steady bound on it.
 */
import { decline } from '../../../../model/edit/decline.ts';
import { minus, over, plus, range, times } from '../../../../model/edit/sizes.ts';
import { op, vector, type Size, type Value } from '../../../../model/edit/value.ts';
import { floorDiv, max, min } from '../../../../model/shapes/expr/algebra.ts';
import {
  add,
  fromAtom,
  inputSymbol,
  keyOf,
  mul,
  product,
  sizeSymbol,
  symbolsOf,
  type Atom,
  type Expr,
  type ExprSymbol,
  type Polynomial,
  same,
} from '../../../../model/shapes/expr/expr.ts';
import { isNonNegative } from '../../../../model/shapes/expr/order.ts';

/** A longer expression gets a symbol of its own, since every later size would repeat it. */
const MOST_KEY_LENGTH = 120;

type Side = 'upper' | 'lower';

/** Exporters write a minimum as `Where(a < b, a, b)`. This gives its two outcomes, each with what is known of it. */
function casesOf({ terms, constant }: Polynomial): [Expr, Expr] | null {
  const tests = terms.flatMap(({ factors }) => factors.filter((atom) => atom.kind === 'less'));
  const [test] = tests;
  if (test?.kind !== 'less' || tests.some(({ key }) => key !== test.key)) return null;
  const [a, b] = test.operands as [Expr, Expr];
  const given = (truth: number) =>
    terms.reduce<Expr>((total, { coefficient, factors }) => {
      const parts = factors.map((atom) => (atom.key === test.key ? truth : fromAtom(atom)));
      return add(total, product([coefficient, ...parts]));
    }, constant);
  const [ifLess, otherwise] = [given(1), given(0)];
  return [same(ifLess, a) ? min(a, b) : ifLess, same(otherwise, b) ? min(a, b) : otherwise];
}

export class Lengths {
  private readonly values = new Map<string, Size>();
  private readonly varying = new Set<string>();
  /** The symbols in the order of their making. */
  private readonly births = new Map<string, number>();
  private readonly aliases = new Map<string, Expr>();
  private readonly ranges = new Map<string, Value>();

  /** Lets expressions use a symbol of the model's own, such as an open dimension of an input. */
  bind(symbol: ExprSymbol, value: Size): void {
    this.values.set(symbol.key, value);
    this.births.set(symbol.key, this.births.size);
  }

  /** A size that the engine computes. Without `upper`, it has no capacity. */
  count(value: Size, upper: Expr | null): Expr {
    const bound = upper === null ? null : this.capacity(upper);
    return this.made(value, true, (name) => sizeSymbol({ name, node: -1, upper: bound, cause: 'data' }));
  }

  steadySize(value: Size): Expr {
    return this.made(value, false, (name) => sizeSymbol({ name, node: -1, upper: null, cause: 'unknown' }));
  }

  /** An integer of either sign. */
  integer(value: Size, varies: boolean): Expr {
    return this.made(value, varies, (name) => inputSymbol(name, 'value'));
  }

  /** The same stand-in for every use of one expression. */
  alias(expr: Expr, make: () => Expr): Expr {
    if (!this.aliases.has(keyOf(expr))) this.aliases.set(keyOf(expr), make());
    return this.aliases.get(keyOf(expr))!;
  }

  /** A dimension in a form that is short, and plainly not negative. */
  plain(dim: Expr): Expr {
    if (!this.varies(dim) || (keyOf(dim).length <= MOST_KEY_LENGTH && isNonNegative(dim))) return dim;
    return this.alias(dim, () => this.count(this.value(dim), dim));
  }

  varies(expr: Expr): boolean {
    return symbolsOf(expr).some(({ key }) => this.varying.has(key));
  }

  knows(expr: Expr): boolean {
    return symbolsOf(expr).every(({ key }) => this.births.has(key));
  }

  /** Tells later whether an expression uses only the symbols that exist now. */
  snapshot(): (expr: Expr) => boolean {
    const count = this.births.size;
    return (expr) => symbolsOf(expr).every(({ key }) => this.births.get(key)! < count);
  }

  /** Null where nothing bounds it. */
  capacity(dim: Expr): Expr | null {
    const bound = this.bound(dim, 'upper');
    // Reading from the padding needs one element to read.
    return typeof bound === 'number' && this.varies(dim) ? Math.max(bound, 1) : bound;
  }

  /** The capacity, as the graph gets it. */
  room(dim: Expr): Size {
    return this.value(
      this.capacity(dim) ?? decline('nothing in the model limits a size that follows from the data'),
    );
  }

  /** Whether a tensor of this shape has no room whenever `dim` has none, as when an input is empty. */
  vanishesWith(shape: readonly Expr[], dim: Expr): boolean {
    const [whole, part] = [product(shape.map((each) => this.capacity(each)!)), this.capacity(dim)!];
    return same(mul(floorDiv(whole, part), part), whole);
  }

  /** 0, 1, … up to the capacity. Equal capacities give the same object. */
  positions(dim: Expr): Value {
    const room = this.room(dim);
    const key = keyOf(this.capacity(dim)!);
    if (!this.ranges.has(key))
      this.ranges.set(key, typeof room === 'number' ? range(room) : range(room).withDims([null]));
    return this.ranges.get(key)!;
  }

  /** Computes the expression in the graph. */
  value(expr: Expr): Size {
    if (typeof expr === 'number') return expr;
    if (!this.values.has(expr.key)) {
      const terms = expr.terms.map(({ coefficient, factors }) =>
        times(factors.map((atom) => this.valueOfAtom(atom)).reduce(times), coefficient),
      );
      this.values.set(expr.key, plus(terms.reduce(plus), expr.constant));
    }
    return this.values.get(expr.key)!;
  }

  private valueOfAtom(atom: Atom): Size {
    if (!this.values.has(atom.key)) this.values.set(atom.key, this.compute(atom));
    return this.values.get(atom.key)!;
  }

  private compute(atom: Atom): Size {
    if ('name' in atom) return decline('a size behind the selection cannot be followed');
    const operands = atom.operands.map((operand) => vector([this.value(operand)]));
    const [a, b] = operands as [Value, Value];
    switch (atom.kind) {
      case 'min':
        return operands.reduce((least, other) => least.atMost(other));
      case 'max':
        return operands.reduce((most, other) => most.atLeast(other));
      case 'prod':
        return times(a, b);
      case 'equal':
      case 'less':
        return a[atom.kind](b).cast('int64');
      case 'floor_div': {
        // With nothing selected, a divisor may be 0 in a part that the original never runs.
        const divisor = b.read ? b : b.equal(0).where(1, b);
        return over(isNonNegative(atom.operands[0]!) ? a : minus(a, op('Mod', [a, divisor])), divisor);
      }
    }
  }

  private made(value: Size, varies: boolean, make: (name: string) => Expr): Expr {
    const expr = make(`~${this.births.size}`);
    this.bind(symbolsOf(expr)[0]!, value);
    if (varies) this.varying.add(keyOf(expr));
    return expr;
  }

  private bound(expr: Expr, side: Side): Expr | null {
    if (typeof expr === 'number' || !this.varies(expr)) return expr;
    const cases = side === 'upper' ? casesOf(expr) : null;
    if (cases) {
      const [first, second] = cases.map((each) => this.bound(each, side)) as [Expr | null, Expr | null];
      return first === null || second === null ? null : max(first, second);
    }
    let total: Expr = expr.constant;
    for (const { coefficient, factors } of expr.terms) {
      if (factors.length > 1 && !factors.every((atom) => isNonNegative(fromAtom(atom)))) return null;
      const wanted = coefficient > 0 === (side === 'upper') ? 'upper' : 'lower';
      const bounds = factors.map((atom) => this.boundOfAtom(atom, wanted));
      if (!bounds.every((bound) => bound !== null)) return null;
      total = add(total, mul(product(bounds), coefficient));
    }
    return total;
  }

  private boundOfAtom(atom: Atom, side: Side): Expr | null {
    if (!this.varies(fromAtom(atom))) return fromAtom(atom);
    if ('name' in atom) return atom.kind !== 'size' ? null : side === 'upper' ? atom.upper : 0;
    const bounds = atom.operands.map((operand) => this.bound(operand, side));
    const known = bounds.filter((bound) => bound !== null);
    const areAllKnown = known.length === bounds.length;
    switch (atom.kind) {
      case 'min':
      case 'max': {
        const pick = atom.kind === 'min' ? min : max;
        if ((atom.kind === 'min') !== (side === 'upper')) return areAllKnown ? known.reduce(pick) : null;
        // Any one operand is a bound, and a number gives the tensor a fixed size.
        const numbers = known.filter((bound) => typeof bound === 'number');
        return known.length ? (numbers.length ? numbers : known).reduce(pick) : null;
      }
      case 'prod':
        return areAllKnown && atom.operands.every(isNonNegative) ? product(known) : null;
      case 'equal':
      case 'less':
        return side === 'upper' ? 1 : 0;
      case 'floor_div': {
        const [[dividend], divisor] = [bounds, atom.operands[1]!];
        if (dividend === null || !isNonNegative(divisor)) return null;
        if (!this.varies(divisor)) return floorDiv(dividend!, divisor);
        return !isNonNegative(atom.operands[0]!) ? null : side === 'upper' ? dividend! : 0;
      }
    }
  }
}
