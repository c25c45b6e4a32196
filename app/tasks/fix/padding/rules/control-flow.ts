/** Ifs and Loops around padded tensors. */
import { decline } from '../../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../../model/edit/graph-editor.ts';
import { loop } from '../../../../model/edit/loop.ts';
import { scalar, vector } from '../../../../model/edit/value.ts';
import { intAttribute } from '../../../../model/onnx/attributes.ts';
import type { NodeEntry, ScopeEntry, TensorId } from '../../../../model/onnx/model-index.ts';
import { operatorKey } from '../../../../model/onnx/operator-key.ts';
import { max } from '../../../../model/shapes/expr/algebra.ts';
import { add, keyOf, mul, same, type Expr } from '../../../../model/shapes/expr/expr.ts';
import { choose, Padded } from '../tensors/padded.ts';
import { reshaped } from '../tensors/reshape.ts';
import type { Followed, PaddedCall } from './call.ts';
import { joined } from './layout.ts';

export interface Bodies {
  readonly edit: GraphEditor;
  /** Follows a body's nodes, except `skipped`, and gives the look-up of its tensors. */
  enter(
    body: ScopeEntry,
    inputs: readonly (Padded | undefined)[],
    skipped?: ReadonlySet<NodeEntry>,
  ): (id: TensorId) => Followed;
}

function bodyOf({ edit }: Bodies, call: PaddedCall, attribute: string): ScopeEntry {
  const bodies = call.site.entry.bodies.map((id) => edit.index.scopes[id]!);
  return bodies.find((body) => body.attribute === attribute) ?? call.refuse();
}

/** Both branches are computed, and Where chooses. Padding already keeps them from failing on an empty selection. */
export function padIf(call: PaddedCall, bodies: Bodies): Padded[] {
  const { lengths } = call;
  const branch = (attribute: string) => {
    const body = bodyOf(bodies, call, attribute);
    const find = bodies.enter(body, []);
    return body.outputs.map((id) => find(id).tensor);
  };
  const known = call.inputs[0]?.type.values?.[0];
  if (typeof known === 'number') return branch(known ? 'then_branch' : 'else_branch');
  const condition = call.input(0).value.reshape([1]).squeeze(0);
  const [whenTrue, whenFalse] = [branch('then_branch'), branch('else_branch')];
  const chosen = new Map<string, Expr>();
  const either = (a: Expr, b: Expr): Expr => {
    if (same(a, b)) return a;
    const key = `${keyOf(a)} ${keyOf(b)}`;
    if (!chosen.has(key))
      chosen.set(
        key,
        lengths.count(condition.where(vector([lengths.value(a)]), lengths.value(b)), max(a, b)),
      );
    return chosen.get(key)!;
  };
  return whenTrue.map((first, at) => {
    const second = whenFalse[at]!;
    if (first.rank !== second.rank) decline('the rank of a tensor depends on how many rows are selected');
    const shape = first.shape.map((dim, axis) => either(dim, second.shape[axis]!));
    // Exporters guard a step with a branch that gives nothing, and then there is nothing to choose.
    const [filled, other] = [first, second].filter((each) => !each.shape.includes(0));
    if (!other) return (filled ?? first).as(shape);
    return first.with(shape, (positions) => choose(condition, first.read(positions), second.read(positions)));
  });
}

/** The node that only adds rows to the end of a state, as `result = torch.cat((result, row))` does. */
function appender({ edit }: Bodies, state: TensorId, next: TensorId): NodeEntry | undefined {
  const entry = edit.producer(next);
  const appends =
    entry &&
    operatorKey(entry.node) === 'Concat' &&
    intAttribute(entry.node, 'axis') === 0 &&
    entry.inputs.length === 2;
  const isPrivate =
    edit.readers(state).length === 1 && !edit.isReturned(state) && edit.readers(next).length === 0;
  return appends && isPrivate && entry.inputs[0] === state && entry.inputs[1] !== state ? entry : undefined;
}

/** A counted loop makes a turn for every row that there is room for. The extra turns leave its state alone. */
export function padLoop(call: PaddedCall, bodies: Bodies): Padded[] {
  const { lengths } = call;
  const body = bodyOf(bodies, call, 'body');
  const turns = lengths.plain(max(call.list(0)?.[0] ?? call.refuse(), 0));
  const initial = call.inputs.slice(2).map((_, at) => call.input(at + 2));
  const appenders = initial.map((_, at) => appender(bodies, body.inputs[at + 2]!, body.outputs[at + 1]!));
  const carried = initial.filter((_, at) => !appenders[at]);
  if (!carried.every(({ isSteady }) => isSteady) || (call.inputs[1] && call.numbers(1)![0] !== 1))
    call.refuse();

  const isFromOutside = lengths.snapshot();
  let rows: Padded[] = [];
  const results = loop(
    lengths.room(turns),
    carried.map(({ value }) => value),
    (state, turn) => {
      const given = initial.map((tensor, at) =>
        appenders[at] ? undefined : tensor.with(tensor.shape, state.shift()!),
      );
      const counters = [turn, scalar('bool', 1)].map((value) => new Padded(lengths, value.dtype, [], value));
      const find = bodies.enter(body, [...counters, ...given], new Set(appenders.filter((entry) => !!entry)));
      if (find(body.outputs[0]!).type.values?.[0] !== 1) call.refuse();
      const isTrue = turn.less(vector([lengths.value(turns)]).squeeze(0));
      const next = given.flatMap((old, at) => {
        if (!old) return [];
        const { tensor } = find(body.outputs[at + 1]!);
        if (tensor.shape.map(keyOf).join() !== old.shape.map(keyOf).join()) call.refuse();
        return lengths.varies(turns) ? choose(isTrue, tensor.value, old.value) : tensor.value;
      });
      const appended = appenders.flatMap((entry, at) => {
        const row = entry && find(entry.inputs[1]!).tensor;
        return row ? row.as(initial[at]!.shape.with(0, row.shape[0]!)) : [];
      });
      rows = [...appended, ...body.outputs.slice(initial.length + 1).map((id) => find(id).tensor)];
      if (!rows.every(({ shape }) => shape.every(isFromOutside))) call.refuse();
      return { state: next, rows: rows.map(({ value }) => value) };
    },
  );

  const stacks = rows.map((row, at) => row.with([turns, ...row.shape], results[carried.length + at]!));
  const states = initial.map((first, at) => {
    if (!appenders[at]) return first.with(first.shape, results.shift()!);
    const stack = stacks.shift()!;
    const added = mul(turns, stack.shape[1]!);
    const parts = [first, reshaped(stack, first.shape.with(0, added))];
    return joined(parts, 0, first.shape.with(0, add(first.shape[0]!, added)));
  });
  return [...states, ...stacks];
}
