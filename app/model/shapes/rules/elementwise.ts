import { floatAttribute } from '../../onnx/attributes.ts';
import { KNOWN_DATA_TYPES, type DataType } from '../../onnx/data-type.ts';
import { max, min, select } from '../expr/algebra.ts';
import { sub, type Expr } from '../expr/expr.ts';
import {
  cast,
  compare,
  compute,
  remainder,
  round,
  type Arithmetic,
  type Known,
} from '../types/element-math.ts';
import { constantValues, UNKNOWN, type Element, type InferredType } from '../types/inferred-type.ts';
import { each, wholeOrNull, type OperatorCall, type Rule, type Rules } from '../types/operator-call.ts';
import { elementOf, hasValues, withSpanOf, withValues } from '../types/small-values.ts';
import { broadcastInputs } from './broadcast.ts';

const KEEP_TYPE_AND_SHAPE = `Acos Acosh Asin Asinh Atan Atanh BitwiseNot Celu Cos Cosh CumProd CumSum Elu Erf Exp Expm1
  GeGLU Gelu HardSigmoid HardSwish Hardmax LeakyRelu Log Log1p LogCumSumExp LogSoftmax Mish PRelu ReverseSequence
  Selu Shrink Sigmoid Sign Sin Sinh Softmax Softplus Softsign SwiGLU Swish Tan Tanh ThresholdedRelu Trilu`;

function unary(
  op: OperatorCall,
  dtype: DataType | null,
  map: (element: Known, dtype: DataType) => Element,
): InferredType {
  const input = op.input(0);
  if (!dtype || !hasValues(input)) return op.like(0, dtype);
  const fill = input.fill === undefined ? null : map(input.fill, dtype);
  const values = input.values?.map((value) => (value === null ? null : map(value, dtype)));
  return { dtype, shape: input.shape, values, fill: typeof fill === 'number' ? fill : undefined };
}

function mapping(map: (element: Known, dtype: DataType, op: OperatorCall) => Element): Rule {
  return (op) => unary(op, op.dtype(), (element, dtype) => map(element, dtype, op));
}

function broadcasting(op: OperatorCall, dtype: DataType | null): InferredType {
  // Before opset 7 the second input was aligned with the first by an attribute.
  if (op.opset < 7) return op.like(0, dtype);
  return op.tensor(dtype, () => broadcastInputs(op, [...op.inputs.keys()]));
}

/** Folds `combine` over the inputs' elements. */
function combining(
  op: OperatorCall,
  dtype: DataType | null,
  combine: (a: Known, b: Known) => Element,
): InferredType {
  const type = broadcasting(op, dtype);
  const inputs = op.rest();
  if (!dtype || inputs.length === 0 || !inputs.every(hasValues) || op.int('broadcast', 0)) return type;
  return withValues(type, (position) =>
    inputs
      .map((input) => elementOf(input, position))
      .reduce((a, b) => (a === null || b === null ? null : combine(a, b))),
  );
}

function arithmetic(name: Arithmetic): Rule {
  return (op) => {
    const dtype = op.commonType(op.rest());
    const type = combining(op, dtype, (a, b) => compute(name, a, b, dtype!, op.inference));
    return name === 'Add' || name === 'Sub' ? withSpanOf(shifted(op, name), type) : type;
  };
}

/** The span of positions that start at an offset, as they do after a cache or after reserved rows. */
function shifted(op: OperatorCall, name: 'Add' | 'Sub'): InferredType {
  const counting = name === 'Add' && op.input(1).span ? 1 : 0;
  const { span } = op.input(counting);
  const offsets = span && op.inputs.length === 2 ? constantValues(op.input(1 - counting)) : null;
  if (!span || offsets?.length !== 1) return UNKNOWN;
  const offset = name === 'Add' ? offsets[0]! : -offsets[0]!;
  return { ...UNKNOWN, span: [span[0] + offset, span[1] + offset] };
}

function comparison(name: 'equal' | 'less', { swap = false, negate = false } = {}): Rule {
  return (op) => {
    op.commonType(op.rest());
    return combining(op, 'bool', (a, b) => {
      const holds = swap ? compare(name, b, a, op.inference) : compare(name, a, b, op.inference);
      return negate && holds !== null ? sub(1, holds) : holds;
    });
  };
}

function logical(combine: (a: Expr, b: Expr) => Expr): Rule {
  return (op) =>
    combining(op, 'bool', (a, b) => {
      const [x, y] = [wholeOrNull(a), wholeOrNull(b)];
      return x === null || y === null ? null : combine(x, y);
    });
}

function castTo(op: OperatorCall, dtype: DataType | null): InferredType {
  if (dtype === op.dtype()) return op.input(0);
  const type = unary(op, dtype, (element, to) => cast(element, to, op.inference));
  return dtype === 'int32' || dtype === 'int64' ? withSpanOf(op.input(0), type) : type;
}

/** Opset 1 spells the type out, as ONNX's enumeration does. */
function namedType(name: string): DataType | null {
  const spelled = { FLOAT: 'float32', DOUBLE: 'float64' }[name] ?? name.toLowerCase();
  return KNOWN_DATA_TYPES.find((dtype) => dtype === spelled) ?? null;
}

function where(op: OperatorCall): InferredType {
  const type = broadcasting(op, op.commonType(op.rest(1)));
  if (!hasValues(op.input(0))) return type;
  return withValues(type, (position) => {
    const [condition, whenTrue, whenFalse] = [0, 1, 2].map((at) => elementOf(op.input(at), position)) as [
      Element,
      Element,
      Element,
    ];
    if (typeof condition === 'number') return condition ? whenTrue : whenFalse;
    const operands = [condition, whenTrue, whenFalse].map(wholeOrNull);
    return operands.includes(null) ? null : select(...(operands as [Expr, Expr, Expr]));
  });
}

function clip(element: Known, dtype: DataType, op: OperatorCall): Element {
  const limit = (value: Element, name: 'Max' | 'Min', position: number, attribute: string) => {
    const bound = op.has(position) ? elementOf(op.input(position), [0]) : floatAttribute(op.node, attribute);
    if (bound === undefined) return value;
    return value === null || bound === null ? null : compute(name, value, bound, dtype, op.inference);
  };
  return limit(limit(element, 'Max', 1, 'min'), 'Min', 2, 'max');
}

function power(op: OperatorCall): InferredType {
  const dtype = op.dtype();
  return combining(op, dtype, (base, exponent) => {
    if (exponent === 1 || exponent === 2)
      return compute('Mul', base, exponent === 1 ? 1 : base, dtype!, op.inference);
    const result = typeof base === 'number' && typeof exponent === 'number' ? base ** exponent : NaN;
    return Number.isSafeInteger(result) ? cast(result, dtype!, op.inference) : null;
  });
}

export const elementwiseRules: Rules = {
  ...each(KEEP_TYPE_AND_SHAPE, (op) => op.like()),
  ...each('IsInf IsNaN RegexFullMatch', (op) => op.like(0, 'bool')),
  ...each('BitShift BitwiseAnd BitwiseOr BitwiseXor Mean StringConcat', (op) =>
    broadcasting(op, op.commonType(op.rest())),
  ),
  Identity: (op) => op.input(0),
  Dropout: (op) => [op.like(), op.like(0, op.opset < 10 ? op.dtype() : 'bool')],
  Cast: (op) => castTo(op, op.typeAttribute('to') ?? namedType(op.text('to'))),
  CastLike: (op) => castTo(op, op.dtype(1)),
  BitCast: (op) => op.like(0, op.typeAttribute('to')),

  Neg: mapping((x, dtype, op) => compute('Sub', 0, x, dtype, op.inference)),
  Abs: mapping((x, dtype, op) => {
    const negated = compute('Sub', 0, x, dtype, op.inference);
    return negated === null ? null : compute('Max', x, negated, dtype, op.inference);
  }),
  Relu: mapping((x, dtype, op) => compute('Max', x, 0, dtype, op.inference)),
  Reciprocal: mapping((x, dtype, op) => compute('Div', 1, x, dtype, op.inference)),
  Sqrt: mapping((x, dtype, op) => (typeof x === 'number' ? cast(Math.sqrt(x), dtype, op.inference) : null)),
  Floor: mapping((x) => round('floor', x)),
  Ceil: mapping((x) => round('ceil', x)),
  Round: mapping(wholeOrNull),
  Clip: mapping(clip),
  Not: (op) => unary(op, 'bool', (x) => compare('equal', x, 0, op.inference)),

  ...each('Add Sum', arithmetic('Add')),
  Sub: arithmetic('Sub'),
  Mul: arithmetic('Mul'),
  Div: arithmetic('Div'),
  Min: arithmetic('Min'),
  Max: arithmetic('Max'),
  Pow: power,
  Mod: (op) =>
    combining(op, op.commonType(op.rest()), (a, b) => remainder(a, b, op.int('fmod', 0) === 1, op.inference)),

  Equal: comparison('equal'),
  Less: comparison('less'),
  Greater: comparison('less', { swap: true }),
  GreaterOrEqual: comparison('less', { negate: true }),
  LessOrEqual: comparison('less', { swap: true, negate: true }),
  And: logical(min),
  Or: logical(max),
  Xor: logical((a, b) => sub(max(a, b), min(a, b))),
  Where: where,
};
