/** Operators that make a tensor from attributes or from sizes. */
import { tensorAttribute } from '../../onnx/attributes.ts';
import { isFloat } from '../../onnx/data-type.ts';
import { ceilDiv, max } from '../expr/algebra.ts';
import { add, mul, product, sub, type Expr } from '../expr/expr.ts';
import { typeOfWeights } from '../types/declared-types.ts';
import { compute, round, type Known } from '../types/element-math.ts';
import { constantValues, UNKNOWN, type InferredType } from '../types/inferred-type.ts';
import { each, type OperatorCall, type Rules } from '../types/operator-call.ts';
import { withValues } from '../types/small-values.ts';

function constant({ node }: OperatorCall): InferredType {
  const attribute = node.attributes.find(({ name }) => name.startsWith('value') || name === 'sparse_value');
  switch (attribute?.type) {
    case 'tensor':
      return typeOfWeights(attribute.value);
    case 'sparseTensor':
      return { dtype: attribute.value.values.dtype, shape: attribute.value.dims };
    case 'int':
      return { dtype: 'int64', shape: [], values: [Number(attribute.value)] };
    case 'ints':
      return { dtype: 'int64', shape: [attribute.value.length], values: attribute.value.map(Number) };
    case 'float':
      return { dtype: 'float32', shape: [], values: [attribute.value] };
    case 'floats':
      return { dtype: 'float32', shape: [attribute.value.length], values: attribute.value };
    case 'string':
      return { dtype: 'string', shape: [] };
    case 'strings':
      return { dtype: 'string', shape: [attribute.value.length] };
    default:
      return UNKNOWN;
  }
}

function constantOfShape(op: OperatorCall): InferredType {
  const value = tensorAttribute(op.node, 'value');
  const fill = value ? constantValues(typeOfWeights(value))?.[0] : 0;
  const shape = op.list(0)?.map((element) => op.sizeFrom(element)) ?? null;
  return withValues({ dtype: value?.dtype ?? 'float32', shape, fill }, () => fill ?? null);
}

function shapeOf(op: OperatorCall): InferredType {
  const { shape } = op.input(0);
  if (!shape) return { dtype: 'int64', shape: [op.unknownSize()] };
  op.inference.noteDimensions(shape);
  const values = shape.slice(op.int('start', 0), op.int('end', shape.length));
  return { dtype: 'int64', shape: [values.length], values };
}

function range(op: OperatorCall): InferredType {
  const dtype = op.commonType(op.rest());
  const [start = null, limit = null, delta = null] = [0, 1, 2].map((at) => op.input(at).values?.[0]);
  if (delta === 0) op.conflict('has a step of 0');
  if (!dtype || start === null || limit === null || !delta) return { dtype, shape: [op.dataSize()] };
  const length = isFloat(dtype)
    ? floatRangeLength(op, start, limit, delta)
    : ceilDiv(sub(limit as Expr, start as Expr), delta as Expr);
  if (length === null) return { dtype, shape: [op.dataSize()] };
  const type = { dtype, shape: [op.inference.isNonNegative(length) ? length : max(length, 0)] };
  const last = isFloat(dtype) ? null : add(start as Expr, mul(sub(length, 1), delta as Expr));
  const counts =
    typeof start === 'number' && typeof last === 'number' && typeof length === 'number' && length > 0;
  const span = counts ? ([Math.min(start, last), Math.max(start, last)] as const) : undefined;
  return withValues(span ? { ...type, span } : type, ([at]) => {
    const offset =
      isFloat(dtype) && !Number.isInteger(delta) ? null : compute('Mul', at!, delta, dtype, op.inference);
    return offset === null ? null : compute('Add', start, offset, dtype, op.inference);
  });
}

function floatRangeLength(op: OperatorCall, start: Known, limit: Known, delta: Known): Expr | null {
  const span = compute('Sub', limit, start, 'float64', op.inference);
  const steps = span === null ? null : compute('Div', span, delta, 'float64', op.inference);
  // Runtimes divide in different precisions, so a count that only just passes a whole number is not certain.
  if (typeof steps === 'number' && Math.ceil(steps) !== Math.ceil(Math.fround(steps))) return null;
  return steps === null ? null : (round('ceil', steps) as Expr);
}

function oneHot(op: OperatorCall): InferredType {
  return op.tensor(op.dtype(2), () => {
    const indices = op.dims(0);
    const axis = op.axis(op.int('axis', -1), indices.length + 1);
    return indices.toSpliced(axis, 0, op.sizeFrom(op.scalar(1)));
  });
}

export const generatorRules: Rules = {
  Constant: constant,
  ConstantOfShape: constantOfShape,
  Shape: shapeOf,
  Size: (op) => {
    const { shape } = op.input(0);
    const values = shape ? [product(shape)] : undefined;
    op.inference.noteDimensions(values ?? []);
    return { dtype: 'int64', shape: [], values };
  },
  Range: range,
  OneHot: oneHot,
  ...each('Bernoulli EyeLike RandomNormalLike RandomUniformLike', (op) =>
    op.like(0, op.typeAttribute('dtype') ?? op.dtype()),
  ),
  ...each('RandomNormal RandomUniform', (op) => ({
    dtype: op.typeAttribute('dtype') ?? 'float32',
    shape: op.ints('shape') ?? null,
  })),
  Multinomial: (op) => ({
    dtype: op.typeAttribute('dtype') ?? 'int32',
    shape: [op.dim(0, 0), op.int('sample_size', 1)],
  }),
};
