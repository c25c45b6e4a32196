/** The operators that find how many results there are. Each gives a count, with room for all that it can find. */
import { notBelowOne, product as productOfSizes, range, sequence } from '../../../../model/edit/sizes.ts';
import { concat, multiple, op, Value, vector } from '../../../../model/edit/value.ts';
import { isFloat } from '../../../../model/onnx/data-type.ts';
import { max, min } from '../../../../model/shapes/expr/algebra.ts';
import { product, type Expr } from '../../../../model/shapes/expr/expr.ts';
import { compact } from '../../detection/compact.ts';
import { intersectionOverUnion, LOWEST_FLOAT, suppress } from '../../detection/suppress.ts';
import { full, Padded, within } from '../tensors/padded.ts';
import { reshaped } from '../tensors/reshape.ts';
import { extremes } from './arithmetic.ts';
import type { PaddedCall, PaddingRule, PaddingRules } from './call.ts';

/** TensorRT builds no larger TopK. */
const LARGEST_TOP_K = 3840;
/** Exporters ask for all boxes with the largest integer of 32 or 64 bits. */
const NO_LIMIT = 2 ** 31 - 1;

/** Exporters repeat a NonZero for every tensor that one mask selects from. They share a count. */
const placesByMask = new WeakMap<Padded, Padded>();

/** Where the true elements that are not zero lie, counted through the stored tensor. */
function placesOf(mask: Padded): Padded {
  if (!placesByMask.has(mask)) {
    const { lengths } = mask;
    const [flags, inside] = [mask.value.cast('bool'), mask.inside()];
    const room = product(mask.shape.map((dim) => lengths.capacity(dim)!));
    const { places, count } = compact((inside?.and(flags) ?? flags).reshape([-1]), lengths.value(room));
    placesByMask.set(mask, new Padded(lengths, 'int64', [lengths.count(count, room)], places));
  }
  return placesByMask.get(mask)!;
}

const nonZero: PaddingRule = (call) => {
  const mask = call.input(0);
  if (mask.rank === 0 || mask.rooms.includes(0)) call.refuse();
  const places = placesOf(mask);
  const coordinates = mask.rooms.map((room, axis) => {
    const higher = places.value.div(notBelowOne(productOfSizes(mask.rooms.slice(axis + 1))));
    return (axis === 0 ? higher : op('Mod', [higher, higher.like(notBelowOne(room))])).unsqueeze(0);
  });
  return call.result(concat(0, coordinates), [mask.rank, places.shape[0]!]);
};

const compress: PaddingRule = (call) => {
  const given = call.site.int('axis', NaN);
  const whole = call.input(0);
  const [data, axis] = Number.isNaN(given)
    ? [reshaped(whole, [product(whole.shape)]), 0]
    : [whole, whole.axis(given)];
  const flags = call.input(1);
  // Flags past the end of the data select nothing.
  const places = placesOf(flags.as([min(flags.shape[0]!, data.shape[axis]!)]));
  return call.result(
    data.value.gather(axis, within(places.value, data.rooms[axis]!)),
    data.shape.with(axis, places.shape[0]!),
  );
};

/** `length`, or fewer where the model reads no further. */
function asFarAsRead(call: PaddedCall, length: Expr, axis: number): Expr {
  const wanted = call.wanted(axis);
  return Number.isFinite(wanted) ? min(length, wanted) : length;
}

/** Several TopKs in a row, each among what the others left. */
function longRanking(values: Value, axis: number, count: number, largest: boolean): Value {
  let left = (largest ? values : values.map('Neg')).cast('float32').atLeast(LOWEST_FLOAT);
  const parts = sequence(Math.ceil(count / LARGEST_TOP_K)).map((nth) => {
    const size = Math.min(LARGEST_TOP_K, count - nth * LARGEST_TOP_K);
    const indices = new Value(multiple('TopK', [left, vector([size])], { axis }, 2)[1]!.source, 'int64');
    left = op(
      'ScatterElements',
      [left, indices, full('float32', values.sizes().with(axis, size), -Infinity)],
      { axis },
    );
    return indices;
  });
  return concat(axis, parts);
}

const topK: PaddingRule = (call) => {
  const { lengths, site } = call;
  const given = call.input(0);
  const [axis, largest] = [given.axis(site.int('axis', -1)), !!site.int('largest', 1)];
  const asked = call.list(1)?.[0] ?? site.int('k');
  const length = lengths.varies(asked)
    ? asFarAsRead(call, lengths.plain(min(asked, given.shape[axis]!)), axis)
    : asked;
  const [shape, room] = [given.shape.with(axis, length), lengths.room(length)];
  const enough = lengths.count(
    given.length(axis),
    max(lengths.capacity(given.shape[axis]!) ?? call.refuse(), lengths.capacity(length)!),
  );
  // Of equal elements TopK takes the first, so the padding comes last.
  const data = given
    .as(given.shape.with(axis, enough))
    .filled(extremes(given.dtype)[largest ? 0 : 1], [axis]);
  if (typeof room !== 'number' || room <= LARGEST_TOP_K || !isFloat(given.dtype))
    return call.copy([data, vector([room])], shape);
  const indices = longRanking(data, axis, room, largest);
  return [
    call.result(op('GatherElements', [data, indices], { axis }), shape),
    call.result(indices, shape, 1),
  ];
};

const nonMaxSuppression: PaddingRule = (call) => {
  const { lengths } = call;
  const scores = call.input(1);
  const [batches, classes, boxes] = scores.rooms as [number | Value, number | Value, number | Value];
  const corners = call
    .input(0)
    .as([scores.shape[0]!, scores.shape[2]!, 4])
    .value.cast('float32')
    .reshape([-1, 4]);
  const setting = (position: number) => call.inputs[position]?.tensor.value.reshape([1]);
  const [asked = 0] = call.list(2) ?? [];
  const found = lengths.count(scores.length(2), scores.shape[2]!);
  const limit = asFarAsRead(
    call,
    typeof asked === 'number' && asked >= NO_LIMIT ? found : min(max(asked, 0), found),
    0,
  );
  const slots = max(lengths.capacity(limit)!, 1);
  const [groups, room] = [productOfSizes([batches, classes]), lengths.value(slots)];
  if (groups === 0 || boxes === 0) call.refuse();

  const values = scores.value.cast('float32');
  const threshold = setting(4);
  const passes = threshold ? values.greater(threshold) : op('IsNaN', [values], {}, 'bool').not();
  const firstBox = range(groups).div(notBelowOne(classes)).mul(boxes).unsqueeze(1);
  const boxesAt = (indices: Value) => corners.gather(0, indices.add(firstBox));
  const { indices, counts } = suppress({
    scores: values.reshapeExactly([groups, boxes]),
    isCandidate: (scores.inside()?.and(passes) ?? passes).reshapeExactly([groups, boxes]),
    groups,
    boxes,
    room,
    limit: vector([lengths.value(limit)]),
    overlaps: (better, worse) =>
      intersectionOverUnion(boxesAt(better), boxesAt(worse), !!call.site.int('center_point_box', 0)).greater(
        setting(3) ?? 0,
      ),
  });
  const size = productOfSizes([groups, room]);
  const { places, count } = compact(range(room).less(counts).reshape([-1]), size);
  const group = places.div(notBelowOne(room));
  const columns = [
    group.div(notBelowOne(classes)),
    op('Mod', [group, group.like(notBelowOne(classes))]),
    indices.reshape([-1]).gather(0, places),
  ];
  const total = lengths.count(count, product([...scores.shape.slice(0, 2), slots]));
  const rows = call.result(
    concat(
      1,
      columns.map((column) => column.unsqueeze(1)),
    ),
    [total, 3],
  );
  return rows.as([asFarAsRead(call, total, 0), 3]);
};

export const SELECTORS: PaddingRules = {
  NonZero: nonZero,
  Compress: compress,
  NonMaxSuppression: nonMaxSuppression,
};

export const SELECTION_RULES: PaddingRules = { ...SELECTORS, TopK: topK };
