/** The operators that are known to treat each selected row on its own, and when they do. Any other may not. */
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { sequence } from '../../../model/edit/sizes.ts';
import { inMicrosoftDomain } from '../../../model/onnx/operator-key.ts';
import type { RowAxis } from './row-sizes.ts';

export interface RowCall {
  readonly site: NodeSite;
  /** By input. Undefined for one that holds no rows. */
  readonly inputs: readonly (RowAxis | undefined)[];
  readonly output: RowAxis;
}

type RowRule = (call: RowCall) => boolean;

export function each<Rule>(names: string, rule: Rule): Record<string, Rule> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, rule]));
}

const fromEnd = ({ axis, rank }: RowAxis) => axis - rank;
const isAxis = (rows: RowAxis, axis: number) => axis === rows.axis || axis === fromEnd(rows);

/** The output's one axis of rows is then that of every input that has any. */
const elementwise: RowRule = ({ inputs, output }) =>
  inputs.every((rows) => !rows || (fromEnd(rows) === fromEnd(output) && rows.width === output.width));

/** For an operator that takes rows in its first input alone. */
function first(rule: (rows: RowAxis, call: RowCall) => boolean): RowRule {
  return (call) => {
    const [rows, ...others] = call.inputs;
    return !!rows && !others.some(Boolean) && rule(rows, call);
  };
}

/** For an operator that works along some axes, and leaves the others as they are. */
function along(axesOf: (site: NodeSite, rank: number) => readonly number[]): RowRule {
  return first(
    (rows, { site, output }) =>
      rows.width === output.width && !axesOf(site, rows.rank).some((axis) => isAxis(rows, axis)),
  );
}

function onwards(axis: number, rank: number): number[] {
  const from = axis < 0 ? axis + rank : axis;
  return sequence(rank - from, from);
}

export function reducedAxes(site: NodeSite, rank: number): readonly number[] {
  const axes = site.inputs[1]?.numbers('the axes of a reduction') ?? site.ints('axes', []);
  return axes.length || site.int('noop_with_empty_axes', 0) ? axes : sequence(rank);
}

/** PyTorch cuts the values to the number of selected elements before it writes them back, which keeps them all. */
const slice = first((rows, { site, output }) => {
  const starts = site.inputs[1]?.numbers('the start of a Slice') ?? site.ints('starts');
  const axes = site.inputs[3]?.numbers('the axes of a Slice') ?? site.ints('axes', sequence(starts.length));
  const at = axes.findIndex((axis) => isAxis(rows, axis));
  const step = site.inputs[4]?.numbers('the steps of a Slice')[at] ?? 1;
  return rows.width === output.width && (at < 0 || (starts[at] === 0 && step === 1));
});

function paddedAxes(site: NodeSite, rank: number): number[] {
  const pads = site.inputs[1]?.numbers('the pads') ?? site.ints('pads');
  const axes = site.inputs[3]?.numbers('the axes of a Pad') ?? sequence(rank);
  return axes.filter((_, at) => pads[at] || pads[axes.length + at]);
}

/** The rows may lie anywhere but on the axis that is summed over. */
const matMul: RowRule = ({ inputs: [a, b], output }) =>
  (!a || (fromEnd(a) !== -1 && a.width === output.width)) &&
  (!b || (b.rank > 1 && fromEnd(b) !== -2 && b.width === output.width));

const gemm: RowRule = ({ site, inputs: [a, b, c], output }) =>
  (!a || a.axis === site.int('transA', 0)) &&
  (!b || b.axis !== site.int('transB', 0)) &&
  elementwise({ site, inputs: [c], output });

/** Either each row looks something up in a table, or the same is picked from every row. */
const gather: RowRule = ({ site, inputs: [data, indices] }) =>
  data ? !indices && !isAxis(data, site.int('axis', 0)) : true;

/** Off the gathered axis, an index picks from its own position, which must be its own row. */
const gatherElements: RowRule = ({ site, inputs: [data, indices] }) => {
  if (!indices) return false;
  const isGathered = isAxis(indices, site.int('axis', 0));
  return data ? !isGathered && data.axis === indices.axis && data.width === indices.width : isGathered;
};

const asBatch = first((rows, { output }) => rows.axis === 0 && output.axis === 0);

/** They keep the elements in their order, so each row keeps its own if as many runs of rows lie in front. */
export const RESHAPES = 'Identity Reshape Flatten Squeeze Unsqueeze';

export const ELEMENTWISE = `Abs Acos Acosh Add And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Cast CastLike Ceil
  Celu Clip Cos Cosh Div Elu Equal Erf Exp Floor Gelu Greater GreaterOrEqual HardSigmoid HardSwish IsInf IsNaN
  LeakyRelu Less LessOrEqual Log Max Mean Min Mish Mod Mul Neg Not Or Pow PRelu Reciprocal Relu Round Selu Shrink
  Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Sub Sum Swish Tan Tanh ThresholdedRelu Where Xor`;

export const ROW_RULES: Readonly<Record<string, RowRule>> = {
  ...each(`${ELEMENTWISE} Expand`, elementwise),
  ...inMicrosoftDomain(each('Gelu BiasGelu FastGelu QuickGelu', elementwise)),
  ...each(
    RESHAPES,
    first((rows, { output }) => rows.outer === output.outer),
  ),
  ...each(
    'Softmax LogSoftmax Hardmax',
    along((site, rank) => (site.opset < 13 ? onwards(site.int('axis', 1), rank) : [site.int('axis', -1)])),
  ),
  ...each(
    'LayerNormalization RMSNormalization',
    along((site, rank) => onwards(site.int('axis', -1), rank)),
  ),
  ...each(
    'TopK LpNormalization',
    along((site) => [site.int('axis', -1)]),
  ),
  ...each(
    'ArgMax ArgMin Split',
    along((site) => [site.int('axis', 0)]),
  ),
  ...each(
    `ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum
    ReduceSumSquare`,
    along(reducedAxes),
  ),
  ...each(
    `Conv ConvTranspose MaxPool AveragePool LpPool GlobalAveragePool GlobalMaxPool InstanceNormalization
    GroupNormalization DepthToSpace SpaceToDepth LRN`,
    // MaxPool's second output counts through the whole batch.
    (call) => asBatch(call) && call.site.outputs.length === 1,
  ),
  BatchNormalization: (call) =>
    asBatch(call) && call.site.outputs.length === 1 && !call.site.int('training_mode', 0),
  ...each(
    'QuantizeLinear DequantizeLinear',
    along((site) => (site.input(1).isSingle ? [] : [site.int('axis', 1)])),
  ),
  Dropout: first((_, { site }) => !site.inputs[2]?.numbers("a Dropout's training mode")[0]),
  CumSum: along((site) => site.input(1).numbers('the axis of a CumSum')),
  Concat: (call) => call.inputs.every(Boolean) && elementwise(call),
  GridSample: ({ inputs }) => inputs.every((rows) => rows?.axis === 0),
  Transpose: first(() => true),
  Tile: along(() => []),
  Pad: along(paddedAxes),
  Slice: slice,
  MatMul: matMul,
  Gemm: gemm,
  Gather: gather,
  GatherElements: gatherElements,
};
