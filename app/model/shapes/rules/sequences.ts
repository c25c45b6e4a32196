/** Sequences and optionals. */
import { findAttribute } from '../../onnx/attributes.ts';
import { ceilDiv, max, min } from '../expr/algebra.ts';
import { add, atomOf, mul, sizesOf, sub, type Expr } from '../expr/expr.ts';
import { fromDeclared } from '../types/declared-types.ts';
import { UNKNOWN, type Container, type InferredType } from '../types/inferred-type.ts';
import { joinTypes } from '../types/join-types.ts';
import { MAX_LIST_LENGTH, type OperatorCall, type Rules } from '../types/operator-call.ts';
import { concatShape } from './slicing.ts';

function holding(container: Container): InferredType {
  return { ...UNKNOWN, container };
}

function sequenceIn(op: OperatorCall, position = 0): Container {
  return op.input(position).container ?? { kind: 'sequence', element: UNKNOWN };
}

function either(op: OperatorCall, a: InferredType, b: InferredType): InferredType {
  const loosest = (dim: Expr) => {
    const atom = atomOf(dim);
    return atom?.kind === 'size' ? (atom.upper ?? dim) : dim;
  };
  return joinTypes(a, b, (x, y) => op.dataSize(max(loosest(x), loosest(y))));
}

function sequenceOf(op: OperatorCall, items: readonly InferredType[], whenEmpty = UNKNOWN): InferredType {
  const element = items.length > 0 ? items.reduce((a, b) => either(op, a, b)) : whenEmpty;
  return holding({
    kind: 'sequence',
    element,
    items: items.length > MAX_LIST_LENGTH ? undefined : items,
    length: items.length,
  });
}

/** A size symbol in a sequence's element type may differ between elements, so each reader gets its own. */
function anElement(op: OperatorCall, { element }: Container): InferredType {
  const renewed = (dim: Expr) => {
    const atom = atomOf(dim);
    return sizesOf(dim).length === 0 ? dim : op.dataSize(atom?.kind === 'size' ? atom.upper : null);
  };
  return element.shape ? { dtype: element.dtype, shape: element.shape.map(renewed) } : element;
}

function insert(op: OperatorCall): InferredType {
  const { items, element, length } = sequenceIn(op);
  const at = op.has(2) ? op.constant(2) : Infinity;
  return holding({
    kind: 'sequence',
    element: items?.length === 0 ? op.like(1) : either(op, element, op.like(1)),
    items:
      items && at !== null && items.length < MAX_LIST_LENGTH
        ? items.toSpliced(at, 0, op.input(1))
        : undefined,
    length: length === undefined ? undefined : add(length, 1),
  });
}

function erase(op: OperatorCall): InferredType {
  const { items, element, length } = sequenceIn(op);
  const at = op.has(1) ? op.constant(1) : -1;
  return holding({
    kind: 'sequence',
    element,
    items: at === null ? undefined : items?.toSpliced(at, 1),
    length: length === undefined ? undefined : sub(length, 1),
  });
}

function splitToSequence(op: OperatorCall): InferredType {
  const { dtype, shape } = op.input(0);
  if (!shape) return holding({ kind: 'sequence', element: { dtype, shape } });
  const axis = op.axis(op.int('axis', 0), shape.length);
  const whole = shape[axis]!;
  const dropsAxis = !op.has(1) && op.int('keepdims', 1) === 0;
  const part = (size: Expr): InferredType => ({
    dtype,
    shape: dropsAxis ? shape.toSpliced(axis, 1) : shape.with(axis, size),
  });
  const sizes = op.input(1).shape?.length === 1 ? op.list(1) : null;
  if (sizes)
    return sequenceOf(
      op,
      sizes.map((size) => part(op.sizeFrom(size, whole))),
    );
  const chunk = !op.has(1) ? 1 : op.input(1).shape?.length === 0 ? op.scalar(1) : null;
  const length = chunk ? ceilDiv(whole, chunk) : undefined;
  if (chunk && typeof length === 'number' && length > 0 && length <= MAX_LIST_LENGTH) {
    return sequenceOf(
      op,
      Array.from({ length }, (_, at) => part(min(chunk, sub(whole, mul(chunk, at))))),
    );
  }
  return holding({ kind: 'sequence', element: part(chunk === 1 ? 1 : op.dataSize(chunk ?? whole)), length });
}

function concatFromSequence(op: OperatorCall): InferredType {
  const sequence = sequenceIn(op);
  const { items, element } = sequence;
  const stacks = op.int('new_axis', 0) !== 0;
  return op.tensor(element.dtype, () => {
    if (items?.length && !stacks) return concatShape(op, items, op.int('axis'));
    const dims = (items?.[0] ?? anElement(op, sequence)).shape ?? op.giveUp();
    const axis = op.axis(op.int('axis'), dims.length + Number(stacks));
    const length = sequence.length ?? op.dataSize();
    if (stacks) return dims.toSpliced(axis, 0, length);
    return dims.with(axis, sizesOf(dims[axis]!).length > 0 ? op.dataSize() : mul(dims[axis]!, length));
  });
}

function sequenceMap(op: OperatorCall): InferredType[] {
  const inputs = op.rest().map((input) => (input.container ? anElement(op, input.container) : input));
  const { length } = sequenceIn(op);
  return op.inference
    .inferBody(op.entry, 'body', inputs, 'maybe')
    .map((element) => holding({ kind: 'sequence', element, length }));
}

function optional(op: OperatorCall): InferredType {
  if (op.has(0)) return holding({ kind: 'optional', element: op.input(0), items: [op.input(0)] });
  const type = findAttribute(op.node, 'type');
  const element = fromDeclared(type?.type === 'type' ? type.value : null, () => op.unknownSize());
  return holding({ kind: 'optional', element, items: [] });
}

function hasElement(op: OperatorCall): InferredType {
  const { container, dtype } = op.input(0);
  const count =
    container?.kind === 'optional'
      ? container.items?.length
      : !op.has(0)
        ? 0
        : container || dtype
          ? 1
          : undefined;
  return { dtype: 'bool', shape: [], values: count === undefined ? undefined : [count] };
}

export const sequenceRules: Rules = {
  SequenceEmpty: (op) => sequenceOf(op, [], { dtype: op.typeAttribute('dtype') ?? 'float32', shape: null }),
  SequenceConstruct: (op) => sequenceOf(op, op.rest()),
  SequenceInsert: insert,
  SequenceErase: erase,
  SequenceAt: (op) => {
    const at = op.constant(1);
    return (at === null ? null : sequenceIn(op).items?.at(at)) ?? anElement(op, sequenceIn(op));
  },
  SequenceLength: (op) => ({ dtype: 'int64', shape: [], values: [sequenceIn(op).length ?? null] }),
  SplitToSequence: splitToSequence,
  ConcatFromSequence: concatFromSequence,
  SequenceMap: sequenceMap,
  Optional: optional,
  OptionalHasElement: hasElement,
  OptionalGetElement: (op) => {
    const { container } = op.input(0);
    return container?.kind === 'optional' ? container.element : op.input(0);
  },
};
