/** Carries the elements of small tensors through operators, since shapes are computed with them. */
import { elementCount } from '../../onnx/data-type.ts';
import { fixedShape, type Element, type InferredType } from './inferred-type.ts';

/** Shape arithmetic works on lists of a few sizes. Past this it is data. */
const MAX_VALUES = 64;

/** Whether anything is known of the elements. */
export function hasValues({ values, fill }: InferredType): boolean {
  return values !== undefined || fill !== undefined;
}

/** Adds the elements that `elementAt` gives, when the tensor is small and any of them is known. */
export function withValues(
  type: InferredType,
  elementAt: (position: readonly number[]) => Element,
): InferredType {
  const shape = fixedShape(type);
  const count = shape ? elementCount(shape) : Infinity;
  if (!shape || count > MAX_VALUES) return type;
  const values: Element[] = [];
  const position = shape.map(() => 0);
  while (values.length < count) {
    values.push(elementAt(position));
    for (let axis = shape.length - 1; axis >= 0 && ++position[axis]! === shape[axis]; axis--)
      position[axis] = 0;
  }
  return count === 0 || values.some((value) => value !== null) ? { ...type, values } : type;
}

/** Broadcasts: `position` may have more axes than the tensor, and an axis of size 1 repeats. */
export function elementOf({ shape, values, fill }: InferredType, position: readonly number[]): Element {
  if (!values || !shape) return fill ?? null;
  const skipped = position.length - shape.length;
  let offset = 0;
  for (let axis = 0; axis < shape.length; axis++) {
    const size = shape[axis] as number;
    offset = offset * size + (size === 1 ? 0 : position[axis + skipped]!);
  }
  return values[offset] ?? null;
}

/** For an operator that only moves elements: `origin` maps a position in the output to one in `source`. */
export function movedFrom(
  source: InferredType,
  type: InferredType,
  origin: (position: readonly number[]) => readonly number[] | null,
): InferredType {
  if (!hasValues(source)) return type;
  return withValues(source.fill === undefined ? type : { ...type, fill: source.fill }, (position) => {
    const from = origin(position);
    return from ? elementOf(source, from) : null;
  });
}

/** For an operator that gives every element of `source` again, unless its result is empty. */
export function withSpanOf({ span }: InferredType, type: InferredType): InferredType {
  return span && fixedShape(type)?.includes(0) === false ? { ...type, span } : type;
}

/** For an operator that keeps the elements in their order. */
export function reshapedFrom({ values, fill }: InferredType, type: InferredType): InferredType {
  if (!values && fill === undefined) return type;
  const shape = fixedShape(type);
  return { ...type, values: shape && elementCount(shape) === values?.length ? values : undefined, fill };
}
