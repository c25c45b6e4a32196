/** Whether rows of [batch, class, box] are a result that NonMaxSuppression may give, in any order. */
import { groupBy } from '../../base/group-by.ts';
import { intAttribute } from '../../model/onnx/attributes.ts';
import type { Node, Tensor } from '../../model/onnx/model.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';

/** The overlap of small boxes magnifies the rounding of their corners about this much. */
const OVERLAP_GAIN = 5;

/** `inputs` are the node's, as the reference computed them. Scores and overlaps within the budget count as tied. */
export function isValidSuppression(
  node: Node,
  inputs: readonly (Tensor | undefined)[],
  rows: Float64Array,
  budget: number,
): boolean {
  const [corners, scores] = [readNumbers(inputs[0]!), readNumbers(inputs[1]!)];
  const [batches, classes, boxes] = inputs[1]!.dims as [number, number, number];
  const [quota = 0, maxOverlap = 0, minScore = -Infinity] = [2, 3, 4].map(
    (at) => inputs[at] && readNumbers(inputs[at])[0],
  );
  const isClearlyBelow = (a: number, b: number) =>
    a < b && !(b - a <= 2 * budget * Math.max(Math.abs(a), Math.abs(b)) && Number.isFinite(b - a));
  const overlapOf = overlapMeasure(corners, !!intAttribute(node, 'center_point_box'));

  const triples = Array.from({ length: rows.length / 3 }, (_, row) => [
    ...rows.subarray(3 * row, 3 * row + 3),
  ]);
  const limits = [batches, classes, boxes];
  if (
    triples.some((row) =>
      row.some((value, at) => !(Number.isInteger(value) && value >= 0 && value < limits[at]!)),
    )
  )
    return false;
  const byGroup = groupBy(triples, ([batch, kind]) => batch! * classes + kind!);

  for (let group = 0; group < batches * classes; group++) {
    const kept = byGroup.get(group)?.map((row) => row[2]!) ?? [];
    const isKept = new Set(kept);
    const score = (box: number) => scores[group * boxes + box]!;
    const first = Math.floor(group / classes) * boxes;
    const excess = (a: number, b: number) => overlapOf(first + a, first + b) - maxOverlap;
    const slack = OVERLAP_GAIN * budget * maxOverlap;
    if (kept.length > quota || isKept.size < kept.length) return false;
    for (const [at, box] of kept.entries()) {
      if (
        isClearlyBelow(score(box), minScore) ||
        kept.slice(0, at).some((other) => excess(box, other) > slack)
      )
        return false;
    }
    for (let box = 0; box < boxes; box++) {
      if (isKept.has(box) || !isClearlyBelow(minScore, score(box))) continue;
      const better = kept.filter((other) => !isClearlyBelow(score(other), score(box)));
      if (better.length < quota && !better.some((other) => excess(box, other) > -slack)) return false;
    }
  }
  return true;
}

/** Intersection over union. Either pair of opposite corners may be given. */
function overlapMeasure(corners: Float64Array, byCenter: boolean) {
  const extent = (box: number, axis: number): [number, number] => {
    const [a, b] = [corners[4 * box + axis]!, corners[4 * box + axis + 2]!];
    return byCenter ? [a - b / 2, a + b / 2] : [Math.min(a, b), Math.max(a, b)];
  };
  return (first: number, second: number) => {
    let [shared, firstArea, secondArea] = [1, 1, 1];
    for (const axis of [0, 1]) {
      const [a, b] = [extent(first, axis), extent(second, axis)];
      shared *= Math.max(Math.min(a[1], b[1]) - Math.max(a[0], b[0]), 0);
      firstArea *= a[1] - a[0];
      secondArea *= b[1] - b[0];
    }
    return shared && shared / (firstArea + secondArea - shared);
  };
}
