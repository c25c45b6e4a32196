/**
 * Where GroupQueryAttention puts each token. The cache may grow or be a buffer of fixed size, and each row of a batch
 * has a length of its own. So the new tokens are written behind each row's old ones, and not at the tensor's end.
 */
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { minus, range } from '../../../model/edit/sizes.ts';
import { concat, op, vector, type Value } from '../../../model/edit/value.ts';
import { MAIN_SCOPE } from '../../../model/onnx/model-index.ts';
import type { Model, ValueInfo } from '../../../model/onnx/model.ts';
import { formatExpr } from '../../../model/shapes/expr/format.ts';
import { anglesAt, type Angles } from './rotary.ts';

export const INPUT = {
  pastKey: 3,
  pastValue: 4,
  lastPositions: 5,
  totalLength: 6,
  cos: 7,
  sin: 8,
  positions: 9,
  bias: 10,
  headSink: 11,
  queryNorm: 14,
  keyNorm: 15,
  queryLengths: 16,
} as const;

export class CacheLayout {
  /** [batch, 1, queries, slots]: whether a query may not see a slot of the cache. */
  readonly hidden: Value;
  readonly angles: Angles | null;
  private readonly slots: Value;
  /** For each slot, its place in the past followed by the new tokens. */
  private readonly sources: Value;
  private readonly isFilled: Value;

  constructor(site: NodeSite) {
    const count = site.input(0).size(1);
    const held = site.inputs[INPUT.pastKey]?.size(2) ?? 0;
    const total = site.input(INPUT.totalLength).cast('int64').reshape([1]);
    const last = site.input(INPUT.lastPositions).cast('int64').reshape([-1, 1]);
    // In a first prompt, a row is shorter only by its padding.
    const isFirst = total.equal(count);
    const start = isFirst.where(0, last.add(1).sub(count));
    const positions = start.add(range(count));
    const slots = (this.slots = range(op('Max', [total, vector([held])])));
    const offset = slots.sub(start);
    this.isFilled = offset.less(count).unsqueeze(1, 3);
    this.sources = offset
      .less(0)
      .where(slots, offset.atMost(minus(count, 1)).add(held))
      .unsqueeze(1, 3);

    const newest = (site.int('causal', 1) ? positions.atMost(last) : last).unsqueeze(1, 3);
    const window = site.int('local_window_size', -1);
    const isAhead = slots.greater(newest);
    this.hidden = window < 0 ? isAhead : op('Or', [isAhead, slots.less(newest.sub(window - 1))]);

    const given = site.inputs[INPUT.positions]?.cast('int64');
    const turned = given
      ? isFirst.where(given.slice(0, 0, 1).slice(1, 0, 1).add(positions), given.slice(1, 0, count))
      : positions;
    this.angles = site.int('do_rotary', 0)
      ? anglesAt(turned, [site.input(INPUT.cos), site.input(INPUT.sin)], 1)
      : null;
  }

  /** The cache with the new tokens in it, and zeros behind them. All are [batch, heads, tokens, size]. */
  updated(past: Value | undefined, current: Value): Value {
    const [, heads, , size] = current.dims!;
    const indices = this.sources.expand([1, heads!, 1, size!]);
    const all = past ? concat(2, [past, current]) : current;
    return this.isFilled.where(op('GatherElements', [all, indices], { axis: 2 }), 0);
  }

  /** A bias covers the total length, which a buffer may exceed. The slots beyond it are hidden anyway. */
  overCache(bias: Value): Value {
    return bias.gather(3, this.slots.atMost(minus(bias.size(3), 1)));
  }
}

const layouts = new WeakMap<GraphEditor, Map<string, CacheLayout>>();

/** The layers of a model mostly agree on all that a layout depends on, and then share one. */
export function cacheLayoutOf(site: NodeSite, edit: GraphEditor): CacheLayout {
  const { inputs, scope, id } = site.entry;
  const sizeOf = (position: number, axis: number) => {
    const size = site.inputs[position] ? edit.typeOf(inputs[position]!).shape?.[axis] : 0;
    return size === undefined ? `unknown at ${id}` : formatExpr(size);
  };
  const key = JSON.stringify([
    [scope, sizeOf(0, 1), sizeOf(INPUT.pastKey, 2)],
    inputs.slice(INPUT.lastPositions, INPUT.positions + 1),
    [site.int('causal', 1), site.int('local_window_size', -1), site.int('do_rotary', 0)],
  ]);
  const known = layouts.get(edit) ?? layouts.set(edit, new Map()).get(edit)!;
  if (!known.has(key)) known.set(key, new CacheLayout(site));
  return known.get(key)!;
}

/** A model may declare the cache's head size as open, though it runs at one size only. A profile would have to say it. */
export function pinHeadSize(site: NodeSite, edit: GraphEditor, size: number): void {
  const ends = [INPUT.pastKey, INPUT.pastValue].map((position) => site.entry.inputs[position] ?? -1);
  const names = [...ends, ...site.entry.outputs.slice(1, 3)].flatMap((id) => {
    const tensor = edit.index.tensors[id];
    return tensor && site.entry.scope === MAIN_SCOPE && edit.value(id).dims?.length === 4 ? tensor.name : [];
  });
  const pinned = (info: ValueInfo): ValueInfo =>
    names.includes(info.name) && info.type?.kind === 'tensor' && info.type.shape
      ? { ...info, type: { ...info.type, shape: info.type.shape.with(-1, size) } }
      : info;
  edit.afterwards((model: Model) => {
    const { inputs, outputs } = model.graph;
    return { ...model, graph: { ...model.graph, inputs: inputs.map(pinned), outputs: outputs.map(pinned) } };
  });
}
