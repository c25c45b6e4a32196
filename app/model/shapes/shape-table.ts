/** Packs an inference for the screen. */
import type { ModelIndex, TensorEntry } from '../onnx/model-index.ts';
import { keyOf, symbolsOf, type Expr, type ExprSymbol } from './expr/expr.ts';
import type { Shapes } from './infer.ts';
import { contentKey } from './result-cache.ts';
import type { ShapeConflict, ShapeTable } from './types/contract.ts';
import type { InferredType } from './types/inferred-type.ts';

/** As many as fit on a line beside the shape. */
const MAX_SHOWN_VALUES = 8;

/** `pinned` is a second inference of the same model, with values for some of its symbols. */
export function shapeTable(revision: number, index: ModelIndex, shapes: Shapes, pinned?: Shapes): ShapeTable {
  const open = pack(index, shapes);
  const always = new Set(shapes.conflicts.map(({ node }) => node));
  const isNew = ({ node, kind, conditional }: ShapeConflict) =>
    kind !== 'declared' && !conditional && !always.has(node);
  return {
    revision,
    ...(pinned ? pack(index, pinned) : open),
    dimensions: open.dimensions,
    conflicts: shapes.conflicts,
    pinnedConflicts: pinned?.conflicts.filter(isNew) ?? [],
  };
}

function pack(index: ModelIndex, shapes: Shapes) {
  const types: InferredType[] = [];
  const positions = new Map<string, number>();
  const positionOf = (type: InferredType) => {
    const key = typeKey(type);
    if (!positions.has(key)) positions.set(key, types.push(type) - 1);
    return positions.get(key)!;
  };
  // Most tensors share their type's object with others, which spares building its key again.
  const [computed, stored] = [new Map<InferredType, number>(), new Map<InferredType, number>()];
  const typeOf = shapes.types.map((type, id) => {
    const seen = isComputed(index, index.tensors[id]!) ? computed : stored;
    if (!seen.has(type)) seen.set(type, positionOf(trimmed(type, seen === computed)));
    return seen.get(type)!;
  });
  const used = new Map<string, ExprSymbol>();
  const collect = (expr: Expr): void => {
    for (const symbol of symbolsOf(expr)) {
      if (used.has(symbol.name)) continue;
      used.set(symbol.name, symbol);
      if (symbol.kind === 'size' && symbol.upper !== null) collect(symbol.upper);
    }
  };
  for (const type of types) (type.container?.element ?? type).shape?.forEach(collect);
  return {
    types,
    typeOf,
    dimensions: shapes.dimensions.filter(({ name, kind }) => kind === 'dimension' || used.has(name)),
    sizes: shapes.sizes.filter(({ name }) => used.has(name)),
  };
}

/** The values of constants reach the screen with the graph. */
function isComputed(index: ModelIndex, { producer }: TensorEntry): boolean {
  return producer !== null && index.nodes[producer]!.node.op !== 'Constant';
}

function trimmed({ dtype, shape, values, container }: InferredType, keepValues: boolean): InferredType {
  if (container) {
    const { kind, element, length } = container;
    return { dtype, shape, container: { kind, element: trimmed(element, false), length } };
  }
  // JSON has no NaN and no infinity.
  const shown =
    keepValues &&
    values &&
    values.length <= MAX_SHOWN_VALUES &&
    values.every((value) => typeof value !== 'number' || Number.isFinite(value));
  return shown && values.some((value) => value !== null) ? { dtype, shape, values } : { dtype, shape };
}

function typeKey(type: InferredType): string {
  const { container } = type;
  return container
    ? `${container.kind} ${keyOf(container.length ?? -1)} ${typeKey(container.element)}`
    : contentKey(type);
}
