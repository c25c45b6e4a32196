/**
 * Moves whole branches to the other side of the trunk. Sweeps cannot: every step of the way adds crossings.
 * With keys on one side and values on the other, an attention block fits a screen and its edges are half as long.
 */
import { bucketsOf, membersOf } from './buckets.ts';
import { Crossings, type Ordering } from './crossings.ts';
import type { Layers } from './lanes.ts';

/** A side narrower than this is in view anyway, and its branches are best left in the order of their inputs. */
const ROOMY = 200;
const SPACING = 20;
/** A try costs the vertices of the branch's rows, which must not add up to the square of the graph. */
const TRIES_PER_VERTEX = 12;

export function balanceSides(layers: Layers, ordering: Ordering, trunk: Int32Array): void {
  const { row, width } = layers;
  const { order, place, rowStart } = ordering;
  const counts = new Crossings(layers, ordering);
  const { branchOf, count } = findBranches(layers, trunk);
  const byPlace = bucketsOf(
    order.map((vertex) => branchOf[vertex]!),
    count,
  );
  const branches = Array.from({ length: count }, (_, branch) =>
    membersOf(byPlace, branch).map((at) => order[at]!),
  );
  const isLeft = (vertex: number) => place[vertex]! < place[trunk[row[vertex]!]!]!;

  const widthOf = (from: number, end: number) => {
    let sum = 0;
    for (let i = from; i < end; i++) sum += width[order[i]!]! + SPACING;
    return sum;
  };
  const measure = (first: number, last: number) => {
    let crossings = counts.below(first - 1);
    let spread = 0;
    let widest = 0;
    for (let r = first; r <= last; r++) {
      const middle = place[trunk[r]!]!;
      const left = widthOf(rowStart[r]!, middle);
      const right = widthOf(middle + 1, rowStart[r + 1]!);
      crossings += counts.below(r);
      spread += left * left + right * right;
      widest = Math.max(widest, left, right);
    }
    return { crossings, spread, widest };
  };
  const rewrite = (from: number, vertices: ArrayLike<number>) => {
    for (let i = 0; i < vertices.length; i++) {
      const vertex = vertices[i]!;
      if (order[from + i] === vertex) continue;
      place[(order[from + i] = vertex)] = from + i;
      counts.forget(row[vertex]!);
    }
  };

  let budget = TRIES_PER_VERTEX * order.length;
  for (const vertices of branches.sort((a, b) => b.length - a.length)) {
    const [first, last] = [row[vertices[0]!]!, row[vertices.at(-1)!]!];
    const cost = rowStart[last + 1]! - rowStart[first]!;
    if (trunk[first]! < 0 || trunk[last]! < 0 || cost > budget) continue;
    budget -= cost;
    const before = measure(first, last);
    if (before.crossings === 0 && before.widest < ROOMY) continue;

    const saved = order.slice(rowStart[first], rowStart[last + 1]);
    const branch = branchOf[vertices[0]!];
    const goesRight = 2 * vertices.filter(isLeft).length > vertices.length;
    for (let r = first; r <= last; r++) {
      const moving: number[] = [];
      const staying: number[] = [];
      for (let i = rowStart[r]!; i < rowStart[r + 1]!; i++) {
        const vertex = order[i]!;
        if (branchOf[vertex] === branch && isLeft(vertex) === goesRight) moving.push(vertex);
        else staying.push(vertex);
      }
      moving.reverse();
      rewrite(rowStart[r]!, goesRight ? staying.concat(moving) : moving.concat(staying));
    }
    const after = measure(first, last);
    const isBetter =
      after.crossings < before.crossings ||
      (after.crossings === before.crossings && after.spread < before.spread);
    if (!isBetter) rewrite(rowStart[first]!, saved);
  }
}

/** The connected pieces that are left when the trunk is taken out. The trunk's own vertices get -1. */
function findBranches({ row, above, below, linkFrom, linkTo }: Layers, trunk: Int32Array) {
  const branchOf = new Int32Array(row.length).fill(-1);
  const stack: number[] = [];
  let count = 0;
  const reach = (vertex: number) => {
    if (branchOf[vertex]! >= 0 || trunk[row[vertex]!] === vertex) return;
    branchOf[vertex] = count;
    stack.push(vertex);
  };
  for (let seed = 0; seed < row.length; seed++) {
    reach(seed);
    if (stack.length === 0) continue;
    while (stack.length > 0) {
      const vertex = stack.pop()!;
      for (let i = above.start[vertex]!; i < above.start[vertex + 1]!; i++)
        reach(linkFrom[above.members[i]!]!);
      for (let i = below.start[vertex]!; i < below.start[vertex + 1]!; i++) reach(linkTo[below.members[i]!]!);
    }
    count++;
  }
  return { branchOf, count };
}
