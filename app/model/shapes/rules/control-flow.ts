import { max, select } from '../expr/algebra.ts';
import { sizesOf, type Expr } from '../expr/expr.ts';
import { formatType, UNKNOWN, type InferredType } from '../types/inferred-type.ts';
import { joinTypes, widening } from '../types/join-types.ts';
import type { BodyMode, OperatorCall, Rules } from '../types/operator-call.ts';

function ifRule(op: OperatorCall): InferredType[] {
  const condition = op.scalar(0);
  const branch = (name: string, takenAt: number) =>
    op.inference.inferBody(op.entry, name, [], condition === takenAt ? 'certain' : 'maybe');
  const [whenTrue, whenFalse] = [branch('then_branch', 1), branch('else_branch', 0)];
  if (typeof condition === 'number') return condition ? whenTrue : whenFalse;
  return whenTrue.map((a, at) => {
    const b = whenFalse[at] ?? UNKNOWN;
    if (a.dtype && b.dtype && a.dtype !== b.dtype) {
      op.conflict(`gives ${formatType(a)} from one branch and ${formatType(b)} from the other`, [], 'type');
    }
    const joined = joinTypes(a, b, (x, y) =>
      condition && sizesOf(condition).length === 0 ? select(condition, x, y) : op.dataSize(max(x, y)),
    );
    // Both branches must give one element type, so either one tells it.
    return joined.container ? joined : { ...joined, dtype: a.dtype ?? b.dtype };
  });
}

/** A type widens at most a few times (values, sizes, rank), but one carried value can pass a change to the next. */
const MAX_PASSES = 8;

interface Settled {
  /** The state after the last iteration. */
  readonly state: InferredType[];
  /** The body's outputs in any one iteration. */
  readonly outputs: InferredType[];
}

/** Widens the carried types until they hold for every iteration, and then infers the body for good. */
function settle(
  op: OperatorCall,
  initial: readonly InferredType[],
  bodyInputs: (carried: readonly InferredType[]) => InferredType[],
  mode: BodyMode,
): Settled {
  const iterate = (carried: readonly InferredType[], how: BodyMode) =>
    op.inference.inferBody(op.entry, 'body', bodyInputs(carried), how);
  const joined = (
    types: readonly InferredType[],
    outputs: readonly InferredType[],
    widen: ReturnType<typeof widening>,
  ) =>
    types.map((type, at) => {
      const next = joinTypes(type, outputs[at] ?? UNKNOWN, widen);
      // The element type cannot change between iterations, even where the body hides it.
      if (next.dtype || !type.dtype) return next;
      return !type.shape && !next.shape ? type : { ...next, dtype: type.dtype };
    });

  const widen = widening(() => op.dataSize());
  let carried = initial;
  for (let pass = 0; carried.length > 0; pass++) {
    const next = joined(carried, iterate(carried, 'trial'), widen);
    if (next.every((type, at) => type === carried[at])) break;
    carried = pass < MAX_PASSES ? next : next.map(({ dtype }) => ({ dtype, shape: null }));
  }
  const outputs = iterate(carried, mode);
  return { state: joined(initial, outputs, () => op.dataSize()), outputs };
}

function stacked(op: OperatorCall, { dtype, shape }: InferredType, count: Expr, axis = 0): InferredType {
  return op.tensor(dtype, () => shape && shape.toSpliced(op.axis(axis, shape.length + 1), 0, count));
}

function loop(op: OperatorCall): InferredType[] {
  const condition: InferredType = op.has(1) ? op.input(1) : { dtype: 'bool', shape: [], values: [1] };
  const initial = [condition, ...op.rest(2)];
  const { state, outputs } = settle(
    op,
    initial,
    (carried) => [{ dtype: 'int64', shape: [] }, ...carried],
    'maybe',
  );
  const scanned = outputs.slice(initial.length);
  if (scanned.length === 0) return state.slice(1);

  const limit = op.scalar(0);
  const most = limit === null || (typeof limit === 'number' && limit >= 2 ** 31 - 1) ? null : max(limit, 0);
  const runsToTheEnd = state[0]!.values?.[0] === 1;
  const count = runsToTheEnd && most !== null ? most : op.dataSize(most);
  return [...state.slice(1), ...scanned.map((type) => stacked(op, type, count))];
}

function scan(op: OperatorCall): InferredType[] {
  // Opset 8 has the lengths as a first input, and a batch in front of every tensor.
  const batched = op.opset < 9;
  const batch = batched ? op.dim(1, 0) : null;
  const inputs = batched
    ? op.rest(1).map(({ dtype, shape }) => ({ dtype, shape: shape && shape.slice(1) }))
    : op.rest();
  const stateCount = inputs.length - op.int('num_scan_inputs');
  let length: Expr | undefined;
  const slices = inputs.slice(stateCount).map(({ dtype, shape }, at) =>
    op.tensor(dtype, () => {
      const axis = op.axis(op.ints('scan_input_axes')?.[at] ?? 0, (shape ?? op.giveUp()).length);
      length = op.unify(length ?? shape![axis]!, shape![axis]!, 'the lengths of its scanned inputs');
      return shape!.toSpliced(axis, 1);
    }),
  );
  const { state, outputs } = settle(
    op,
    inputs.slice(0, stateCount),
    (carried) => [...carried, ...slices],
    'certain',
  );
  const count = length ?? op.unknownSize();
  const scanned = outputs
    .slice(stateCount)
    .map((type, at) => stacked(op, type, count, op.ints('scan_output_axes')?.[at]));
  return [...state, ...scanned].map((type) => (batch === null ? type : stacked(op, type, batch)));
}

export const controlFlowRules: Rules = { If: ifRule, Loop: loop, Scan: scan };
