import { keyOf, same, type Expr } from '../expr/expr.ts';
import { isRatio, UNKNOWN, type Container, type Element, type InferredType } from './inferred-type.ts';

/** Gives a size that stands for either of two different ones. */
export type JoinDims = (a: Expr, b: Expr) => Expr;

/** What holds for both types. Returns `a` itself when it already does, which is how a loop's types settle. */
export function joinTypes(a: InferredType, b: InferredType, joinDims: JoinDims): InferredType {
  if (a === b) return a;
  if (a.container || b.container) {
    if (!a.container || a.container.kind !== b.container?.kind) return isUnknown(a) ? a : UNKNOWN;
    const container = joinContainers(a.container, b.container, joinDims);
    return container === a.container ? a : { ...UNKNOWN, container };
  }
  const dtype = a.dtype === b.dtype ? a.dtype : null;
  const shape = joinLists(a.shape, b.shape, (x, y) => (same(x, y) ? x : joinDims(x, y)));
  const values =
    (shape === a.shape && joinLists(a.values, b.values, (x, y) => (sameElement(x, y) ? x : null))) ||
    undefined;
  const fill = a.fill === b.fill ? a.fill : undefined;
  if (dtype === a.dtype && shape === a.shape && values === a.values && fill === a.fill && !a.span) return a;
  return { dtype, shape, values, fill };
}

/**
 * Joins into sizes that stand for anything. Each is remembered and joins with all else unchanged, so
 * repeated joins reach a fixed point.
 */
export function widening(newSize: () => Expr): JoinDims {
  const wide = new Set<string>();
  return (dim) => {
    if (wide.has(keyOf(dim))) return dim;
    const size = newSize();
    wide.add(keyOf(size));
    return size;
  };
}

function isUnknown({ dtype, shape, container }: InferredType): boolean {
  return !dtype && !shape && !container;
}

function sameElement(a: Element, b: Element): boolean {
  return a === b || (a !== null && b !== null && !isRatio(a) && !isRatio(b) && same(a, b));
}

function joinLists<T>(
  a: readonly T[] | null | undefined,
  b: typeof a,
  join: (x: T, y: T) => T,
): readonly T[] | null {
  if (!a || a.length !== b?.length) return null;
  const joined = a.map((item, at) => join(item, b[at]!));
  return joined.every((item, at) => item === a[at]) ? a : joined;
}

function joinContainers(a: Container, b: Container, joinDims: JoinDims): Container {
  // An empty container says nothing of the other's elements.
  const [aEmpty, bEmpty] = [a.items?.length === 0, b.items?.length === 0];
  const element = bEmpty ? a.element : aEmpty ? b.element : joinTypes(a.element, b.element, joinDims);
  const items = joinLists(a.items, b.items, (x, y) => joinTypes(x, y, joinDims)) ?? undefined;
  const length =
    a.length !== undefined && b.length !== undefined && same(a.length, b.length) ? a.length : undefined;
  return element === a.element && items === a.items && length === a.length
    ? a
    : { kind: a.kind, element, items, length };
}
