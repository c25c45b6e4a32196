/**
 * Greedy non-maximum suppression from plain operators, exact for any number of boxes.
 *
 * Candidates are taken in blocks, best first, until enough are kept or none is left. Within a block, a box is kept
 * unless a better kept box overlaps it. That rule is applied to all boxes at once until nothing changes. Each pass
 * settles at least the best unsettled box, so it ends at the greedy result, usually within a few passes.
 */
import { loop } from '../../../model/edit/loop.ts';
import { over, plus, range } from '../../../model/edit/sizes.ts';
import { multiple, op, scalar, Value, vector, type Size } from '../../../model/edit/value.ts';

/** Larger blocks need fewer turns, and compare more pairs that a short result never needed. */
const LARGEST_BLOCK = 512;
const SMALLEST_BLOCK = 32;
/** With many groups the blocks shrink, so that a table of overlaps stays near this many elements. */
const PAIRS_AT_ONCE = 2 ** 23;
export const LOWEST_FLOAT = -3.4028234663852886e38;

export interface Suppression {
  /** FP32, [groups, boxes]. Each group is suppressed on its own. Of equal scores, the first is the better. */
  readonly scores: Value;
  readonly isCandidate: Value;
  readonly groups: Size;
  readonly boxes: Size;
  /** The length of each group's result. */
  readonly room: Size;
  /** How many a group may keep, if that can be less. */
  readonly limit?: Value;
  /** From indices [groups, a] and [groups, b], which of the first suppress which of the second: [groups, a, b]. */
  readonly overlaps: (better: Value, worse: Value) => Value;
}

export interface Kept {
  /** INT64 [groups, room]: the kept boxes, best first, and then zeros. */
  readonly indices: Value;
  /** INT64 [groups, 1]. */
  readonly counts: Value;
}

function blockSize({ groups, boxes, room }: Suppression): number {
  const [count, rows] = [groups instanceof Value ? 1 : groups, room instanceof Value ? 0 : room];
  let size = LARGEST_BLOCK;
  while (size > SMALLEST_BLOCK && count * size * (size + rows) > PAIRS_AT_ONCE) size /= 2;
  return boxes instanceof Value ? size : Math.min(size, boxes);
}

/** Of a flag that is held as a float. The margin is for the judge of an engine, which adds noise to comparisons. */
const isSet = (flag: Value) => flag.greater(0.5);

/** 1 for each box that none of the `kept` ones overlaps, and else 0. */
function spared(kept: Value, overlaps: Value): Value {
  return scalar('float32', 1).sub(kept.unsqueeze(2).mul(overlaps).reduce('Max', [1]));
}

export function suppress(task: Suppression): Kept {
  const { groups, boxes, room, overlaps } = task;
  const block = blockSize(task);
  const limit = task.limit?.atMost(vector([room])) ?? vector([room]);
  const shaped = (value: Value, size: Size) =>
    value.withDims([groups, size].map((each) => (each instanceof Value ? null : each)));
  const zeros = (size: Size) => shaped(scalar('int64', 0).expand([groups, size]), size);
  // Minus infinity marks what is no candidate, or has had its turn.
  const ranked = task.isCandidate.where(task.scores.atLeast(LOWEST_FLOAT), -Infinity);
  const spare = boxes instanceof Value ? block : 0;
  const waiting = shaped(ranked.pad([0, 0, 0, spare], -Infinity), plus(boxes, spare));
  const isBetter = range(block).along(0, 2).less(range(block));

  // The boxes of a block that are not kept go to spare slots behind the result.
  const spareSlots = range(block).add(room);
  const initial = [waiting, zeros(plus(room, block)), zeros(1)];
  const [, indices, counts] = loop(over(plus(boxes, block - 1), block), initial, (state) => {
    const [left, chosen, count] = state as [Value, Value, Value];
    const [best, found] = multiple('TopK', [left, vector([block])], { axis: 1 }, 2) as [Value, Value];
    const taken = new Value(found.source, 'int64');
    const isOpen = best.greater(-Infinity);
    const places = isOpen.where(taken, 0);
    const earlier = overlaps(chosen.slice(1, 0, room), places).cast('float32');
    const open = isOpen.cast('float32').mul(spared(range(room).less(count).cast('float32'), earlier));
    const among = overlaps(places, places).and(isBetter).cast('float32');
    const [kept] = loop(block, [shaped(open, block)], ([guess]) => {
      const next = open.mul(spared(guess!, among));
      return { state: [next], goesOn: isSet(next.sub(guess!).map('Abs').reduce('Max')) };
    }) as [Value];
    const ranks = op('CumSum', [kept.cast('int32'), scalar('int64', 1)])
      .cast('int64')
      .add(count);
    const slots = isSet(kept).and(ranks.greater(limit).not()).where(ranks.sub(1), spareSlots);
    const total = ranks.slice(1, -1).atMost(limit);
    const gone = scalar('float32', -Infinity).expand([groups, block]);
    return {
      state: [
        op('ScatterElements', [left, taken, gone], { axis: 1 }),
        op('ScatterElements', [chosen, slots, places], { axis: 1 }),
        total,
      ],
      goesOn: isSet(total.less(limit).and(isOpen.slice(1, -1)).cast('float32').reduce('Max')),
    };
  });
  return { indices: shaped(indices!.slice(1, 0, room), room), counts: counts! };
}

/** From boxes [groups, count, 4], the least and the greatest coordinate on each of the two axes. */
function extents(boxes: Value, byCenter: boolean, newAxis: number): [low: Value, high: Value][] {
  return [0, 1].map((axis) => {
    const [a, b] = [axis, axis + 2].map((column) => boxes.gather(2, column).unsqueeze(newAxis)) as [
      Value,
      Value,
    ];
    return byCenter ? [a.sub(b.div(2)), a.add(b.div(2))] : [a.atMost(b), a.atLeast(b)];
  });
}

/** [groups, a, b], in ONNX Runtime's order of operations. Boxes without an area overlap nothing. */
export function intersectionOverUnion(first: Value, second: Value, byCenter: boolean): Value {
  const [own, other] = [extents(first, byCenter, 2), extents(second, byCenter, 1)];
  const area = (sides: Value[]) => sides[0]!.mul(sides[1]!);
  const shared = area(
    own.map(([low, high], axis) => high.atMost(other[axis]![1]).sub(low.atLeast(other[axis]![0])).atLeast(0)),
  );
  const [ownArea, otherArea] = [own, other].map((box) => area(box.map(([low, high]) => high.sub(low))));
  const union = ownArea!.add(otherArea!).sub(shared);
  return shared.greater(0).where(shared.div(union), 0);
}
