/** Gathers and scatters. An index in the padding must stay in range, and must write nothing that is kept. */
import { sequence } from '../../../../model/edit/sizes.ts';
import { concat, op, vector, type Size, type Value } from '../../../../model/edit/value.ts';
import { same, type Expr } from '../../../../model/shapes/expr/expr.ts';
import { each } from '../../selection/row-rules.ts';
import { readable, within, withSpare, type Padded } from '../tensors/padded.ts';
import { reshaped } from '../tensors/reshape.ts';
import type { PaddedCall, PaddingRule, PaddingRules } from './call.ts';

/** Indices into one axis, counted from the front of the true elements, and held within the stored ones. */
function held(indices: Value, data: Padded, axis: number): Value {
  const [wide, room] = [indices.cast('int64'), data.rooms[axis]!];
  if (indices.read && typeof room === 'number') {
    const least = data.inside([axis]) ? 0 : -room;
    if (indices.numbers('the indices').every((index) => index >= least && index < room)) return indices;
  }
  return within(wide.less(0).where(wide.add(data.length(axis).squeeze(0)), wide), room);
}

/** The same for tuples of indices, which start at axis `first`. */
function heldTuples(call: PaddedCall, indices: Padded, data: Padded, first = 0): Value {
  const depth = indices.shape.at(-1);
  if (typeof depth !== 'number') return call.refuse();
  const column = (at: number) => (depth === 1 ? indices.value : indices.value.slice(-1, at, at + 1));
  return concat(
    -1,
    sequence(depth).map((at) => held(column(at), data, first + at)),
  );
}

/** The stored data, with an element on each of these axes for every index to read. */
function source(data: Padded, axes: readonly number[], indices: Padded): Value {
  const atRisk = axes.filter((axis) => !data.lengths.vanishesWith(indices.shape, data.shape[axis]!));
  return atRisk.reduce(readable, data.value);
}

const gather: PaddingRule = (call) => {
  const [data, indices] = [call.input(0), call.input(1)];
  const axis = data.axis(call.site.int('axis', 0));
  if (data.isBounded) return call.copy([source(data, [axis], indices), held(indices.value, data, axis)]);
  if (indices.rank > 0) call.refuse();
  const index = indices.value.cast('int64').reshape([1]);
  const place = index
    .less(0)
    .where(index.add(data.length(axis)), index)
    .withDims([1]);
  return call.result((positions) => data.read(positions.toSpliced(axis, 0, place)).squeeze(axis));
};

const gatherND: PaddingRule = (call) => {
  const [data, indices, batches] = [call.input(0), call.input(1), call.site.int('batch_dims', 0)];
  const fitted = data.as([...indices.shape.slice(0, batches), ...data.shape.slice(batches)]);
  const tuples = heldTuples(call, indices, data, batches);
  return call.copy([source(fitted, sequence(indices.shape.at(-1) as number, batches), indices), tuples]);
};

/** Off the indexed axis, the indices reach only as far as their own shape. */
const gatherElements: PaddingRule = (call) => {
  const [data, indices] = [call.input(0), call.input(1)];
  const axis = data.axis(call.site.int('axis', 0));
  return call.copy([
    source(data.as(indices.shape.with(axis, data.shape[axis]!)), [axis], indices),
    held(indices.value, data, axis),
  ]);
};

/** The updates in the padding go to spare rows, which are then cut off. */
function scattered(call: PaddedCall, axis: number, spare: Size, indices: Value, updates: Value): Padded {
  const data = call.input(0);
  const widened = withSpare(data.value, axis, spare);
  return call.result(call.apply([widened, indices, updates])[0]!.slice(axis, 0, data.rooms[axis]!));
}

const scatterND: PaddingRule = (call) => {
  const [data, indices] = [call.input(0), call.input(1)];
  const tuples = heldTuples(call, indices, data);
  const depth = indices.shape.at(-1) as number;
  const updates = call.input(2).as([...indices.shape.slice(0, -1), ...data.shape.slice(depth)]).value;
  const inside = indices.inside();
  if (!inside) return call.copy([undefined, tuples, updates]);
  return scattered(
    call,
    0,
    1,
    inside.where(tuples, vector([data.rooms[0]!, ...Array<number>(depth - 1).fill(0)])),
    updates,
  );
};

/** PyTorch writes whole rows by repeating each row's index for every element. One index a row is far cheaper. */
function scatteredRows(call: PaddedCall): Padded | null {
  const [data, { shape }, rows] = [call.input(0), call.input(1), call.inputs[1]?.repeats];
  const isWhole = (dim: Expr, axis: number) =>
    axis === 0 ? same(dim, shape[0]!) : dim === 1 && same(shape[axis]!, data.shape[axis]!);
  if (
    rows?.rank !== data.rank ||
    !rows.shape.every(isWhole) ||
    call.site.string('reduction', 'none') !== 'none'
  )
    return null;
  const places = reshaped(rows, [shape[0]!, 1]);
  const [own, inside] = [held(places.value, data, 0), places.inside()];
  const widened = withSpare(data.value, 0, 1);
  const indices = inside?.where(own, vector([data.rooms[0]!])) ?? own.cast('int64');
  return call.result(
    op('ScatterND', [widened, indices, call.input(2).as(shape).value]).slice(0, 0, data.rooms[0]!),
  );
}

const scatterElements: PaddingRule = (call) => {
  const data = call.input(0);
  const axis = data.axis(call.site.int('axis', 0));
  const byRows = axis === 0 && scatteredRows(call);
  if (byRows) return byRows;
  const given = call.input(1);
  // Off the axis, the stored indices may reach no further than the stored data.
  const shape = given.shape.map((dim, at) =>
    at !== axis && call.lengths.varies(dim)
      ? call.lengths.count(call.lengths.value(dim), data.shape[at]!)
      : dim,
  );
  const [indices, updates] = [given.as(shape), call.input(2).as(shape).value];
  const [places, inside] = [held(indices.value, data, axis), indices.inside()];
  if (!inside) return call.copy([undefined, places, updates]);
  // TensorRT takes no more indices along the axis than the data has rows, so each gets a spare row of its own.
  const spares = call.lengths.positions(shape[axis]!).add(data.rooms[axis]!).along(axis, data.rank);
  return scattered(call, axis, indices.rooms[axis]!, inside.where(places, spares), updates);
};

export const INDEXING_RULES: PaddingRules = {
  Gather: gather,
  GatherND: gatherND,
  GatherElements: gatherElements,
  ScatterND: scatterND,
  ...each('ScatterElements Scatter', scatterElements),
};
