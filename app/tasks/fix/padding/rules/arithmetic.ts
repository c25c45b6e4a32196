/** Operators that compute. Where one works across the padding, the padding first gets a value that has no effect. */
import { sequence } from '../../../../model/edit/sizes.ts';
import { Value, vector } from '../../../../model/edit/value.ts';
import { integerRange, isNarrow } from '../../../../model/edit/narrow-integers.ts';
import { bitsPerElement, isFloat, type DataType } from '../../../../model/onnx/data-type.ts';
import { ELLIPSIS, parseEinsum } from '../../../../model/onnx/einsum-equation.ts';
import { forOperator } from '../../../../model/onnx/operator-key.ts';
import { keyOf, product, same, type Expr } from '../../../../model/shapes/expr/expr.ts';
import { each, ELEMENTWISE, reducedAxes, ROW_RULES } from '../../selection/row-rules.ts';
import type { RowAxis } from '../../selection/row-sizes.ts';
import { within, type Padded } from '../tensors/padded.ts';
import { aligned, broadcastShape } from '../tensors/reshape.ts';
import type { PaddedCall, PaddingRule, PaddingRules } from './call.ts';

export function extremes(dtype: DataType): readonly [lowest: number, highest: number] {
  if (isFloat(dtype)) return [-Infinity, Infinity];
  if (dtype === 'bool') return [0, 1];
  if (isNarrow(dtype)) return integerRange(dtype);
  const half = 2 ** (bitsPerElement(dtype) - 1);
  return dtype.startsWith('u') ? [0, 2 * half] : [-half, half - 1];
}

const elementwise: PaddingRule = (call) => {
  const { op } = call.site.node;
  const operands = (op === 'CastLike' ? call.inputs.slice(0, 1) : call.inputs).map((input) => input?.tensor);
  const shape = broadcastShape(
    call.lengths,
    operands.flatMap((operand) => (operand ? [operand.shape] : [])),
  );
  const fitted = operands.map((operand) => operand && aligned(operand, shape));
  const apply = (values: (Value | undefined)[]) => {
    const [, divisor] = values;
    // A zero in the padding must not stop the run.
    if (divisor && !divisor.read && /^(Div|Mod)$/.test(op) && !isFloat(divisor.dtype))
      values[1] = divisor.equal(0).where(1, divisor);
    return call.apply(values)[0]!;
  };
  if (fitted.every((operand) => operand?.isBounded ?? true))
    return call.result(apply(fitted.map((operand) => operand?.value)), shape);
  const part = (operand: Padded, positions: readonly Value[]) =>
    operand.read(
      operand.shape.map((dim, axis) =>
        dim === 1 ? call.lengths.positions(1) : positions.at(axis - operand.rank)!,
      ),
    );
  return call.result(
    (positions) => apply(fitted.map((operand) => operand && part(operand, positions))),
    shape,
  );
};

function reduction(neutral: (dtype: DataType) => number): PaddingRule {
  return (call) => {
    const data = call.input(0);
    const axes = reducedAxes(call.storedSite(), data.rank).map((axis) => data.axis(axis));
    return call.copy([data.filled(neutral(data.dtype), axes)]);
  };
}

const mean: PaddingRule = (call) => {
  const data = call.input(0);
  const axes = reducedAxes(call.storedSite(), data.rank).map((axis) => data.axis(axis));
  if (!data.inside(axes)) return call.copy();
  const count = vector([call.lengths.value(product(axes.map((axis) => data.shape[axis]!)))]).squeeze(0);
  // A sum of many halves may overflow where their mean does not.
  const terms = data.filled(0, axes).cast(bitsPerElement(data.dtype) < 32 ? 'float32' : data.dtype);
  const sum = terms.reduce('Sum', axes, !!call.site.int('keepdims', 1));
  return call.result(sum.div(count.atLeast(1).cast(sum.dtype)).cast(data.dtype));
};

function argExtreme(side: 0 | 1): PaddingRule {
  return (call) => {
    const data = call.input(0);
    const axis = data.axis(call.site.int('axis', 0));
    if (!data.inside([axis])) return call.copy();
    // The padding wins only a tie for the last index, and then all true elements are equal.
    return call.result(
      within(call.apply([data.filled(extremes(data.dtype)[side], [axis])])[0]!, data.length(axis)),
    );
  };
}

const softmax: PaddingRule = (call) => {
  const [data, isOld] = [call.input(0), call.site.opset < 13];
  const axis = data.axis(call.site.int('axis', isOld ? 1 : -1));
  return call.copy([data.filled(-Infinity, isOld ? sequence(data.rank - axis, axis) : [axis])]);
};

/** The two factors, with zeros in the padding of the axes that are summed over. */
function factors(call: PaddedCall, firstAxis: number, secondAxis: number): Value[] {
  const [a, b] = [call.input(0), call.input(1)];
  const [own, other] = [a.axis(firstAxis), b.axis(secondAxis)];
  const dims = [a.shape[own]!, b.shape[other]!];
  if (!dims.some((dim) => call.lengths.varies(dim))) return [a.value, b.value];
  const dim = dims.find((each) => !call.lengths.varies(each)) ?? dims[0]!;
  return [a.as(a.shape.with(own, dim)).filled(0, [own]), b.as(b.shape.with(other, dim)).filled(0, [other])];
}

const matMul: PaddingRule = (call) => {
  const [a, b] = [call.input(0), call.input(1)];
  const batches = [a, b].map(({ shape }) => shape.slice(0, -2));
  const shape = broadcastShape(call.lengths, batches);
  const differs = (batch: typeof a.shape) =>
    batch.some((dim, axis) => {
      const wanted = shape.at(axis - batch.length)!;
      return dim !== 1 && !same(dim, wanted) && [dim, wanted].some((each) => call.lengths.varies(each));
    });
  return batches.some(differs) ? call.refuse() : call.copy(factors(call, -1, b.rank > 1 ? -2 : 0));
};

const gemm: PaddingRule = (call) => {
  const bias = call.inputs[2] && aligned(call.input(2), call.shape()).value;
  return call.copy([...factors(call, 1 - call.site.int('transA', 0), call.site.int('transB', 0)), bias]);
};

/** Zeros add nothing to a sum of products, along whichever axes it runs. */
const einsum: PaddingRule = (call) => {
  const operands = call.inputs.map((_, at) => call.input(at));
  const { terms } = parseEinsum(call.site.string('equation'));
  const sizes = new Map<string, Expr>();
  operands.forEach(({ shape }, at) => {
    if (terms[at]?.length !== shape.length || terms[at].includes(ELLIPSIS)) call.refuse();
    shape.forEach((dim, axis) => {
      const label = terms[at]![axis]!;
      const other = sizes.get(label) ?? dim;
      if (!same(dim, other) && [dim, other].some((each) => call.lengths.varies(each))) call.refuse();
      sizes.set(label, dim);
    });
  });
  return call.copy(operands.map((operand) => operand.filled(0)));
};

/** The padding must name an image that exists, and a region that takes no time. */
const regionPooling: PaddingRule = (call) => {
  const [features, regions] = [call.input(0), call.input(1)];
  if (!features.isSteady) call.refuse();
  return call.copy([undefined, regions.filled(0), call.inputs[2]?.tensor.as([regions.shape[0]!]).filled(0)]);
};

/** Any other operator must be known to treat each row on its own. */
export const rowByRow: PaddingRule = (call) => {
  const { lengths } = call;
  const rule = forOperator(ROW_RULES, call.site.node) ?? call.refuse();
  const shapes = [call.shape(), ...call.inputs.map((input) => input?.tensor.shape ?? [])];
  for (const key of new Set(
    shapes
      .flat()
      .filter((dim) => lengths.varies(dim))
      .map(keyOf),
  )) {
    const [output, ...inputs] = shapes.map((shape): RowAxis | undefined => {
      const [axis, ...others] = shape.flatMap((dim, at) => (keyOf(dim) === key ? [at] : []));
      if (others.length) call.refuse();
      return axis === undefined ? undefined : { axis, rank: shape.length, width: 1, outer: 1 };
    });
    if (!output || !rule({ site: call.storedSite(), inputs, output })) call.refuse();
  }
  return call.copy();
};

export const ARITHMETIC_RULES: PaddingRules = {
  ...each(ELEMENTWISE, elementwise),
  ...each(
    'ReduceSum ReduceSumSquare ReduceL1 ReduceL2 ReduceLogSum',
    reduction(() => 0),
  ),
  ...each(
    'ReduceMax ReduceLogSumExp',
    reduction((dtype) => extremes(dtype)[0]),
  ),
  ReduceMin: reduction((dtype) => extremes(dtype)[1]),
  ReduceProd: reduction(() => 1),
  ReduceMean: mean,
  ArgMax: argExtreme(0),
  ArgMin: argExtreme(1),
  ...each('Softmax LogSoftmax Hardmax', softmax),
  CumSum: (call) => call.copy([call.input(0).filled(0)]),
  ...each<PaddingRule>('Transpose Trilu', (call) => call.copy()),
  MatMul: matMul,
  Gemm: gemm,
  Einsum: einsum,
  ...each('RoiAlign MaxRoiPool', regionPooling),
};
