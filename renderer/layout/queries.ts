/** Finds things in a finished layout. */
import type { Bounds, Layout } from './contract.ts';

/** The first index in `[low, high)` that passes, given that all later ones do. */
export function bisect(low: number, high: number, passes: (index: number) => boolean): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The last row that starts at or above `y`, or else the first. */
export function rowAt({ rowTop }: Layout, y: number): number {
  return Math.max(0, bisect(0, rowTop.length, (row) => rowTop[row]! > y) - 1);
}

/** From the first row that reaches into `area`, links included, to just past the last. */
export function rowsIn(layout: Layout, area: Pick<Bounds, 'top' | 'bottom'>): [first: number, end: number] {
  return [rowAt(layout, area.top), Math.min(layout.rowTop.length, rowAt(layout, area.bottom) + 1)];
}

export function boundsOfVertex({ x, width, height, row, rowTop }: Layout, vertex: number): Bounds {
  const top = rowTop[row[vertex]!]!;
  const left = x[vertex]! - width[vertex]! / 2;
  return { left, top, right: left + width[vertex]!, bottom: top + height[vertex]! };
}

export function boundsOfVertices(layout: Layout, vertices: Iterable<number>): Bounds {
  const all = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const vertex of vertices) {
    const { left, top, right, bottom } = boundsOfVertex(layout, vertex);
    all.left = Math.min(all.left, left);
    all.top = Math.min(all.top, top);
    all.right = Math.max(all.right, right);
    all.bottom = Math.max(all.bottom, bottom);
  }
  return all;
}

export function inflate({ left, top, right, bottom }: Bounds, across: number, down = across): Bounds {
  return { left: left - across, top: top - down, right: right + across, bottom: bottom + down };
}

export function contains(outer: Bounds, inner: Bounds): boolean {
  return (
    outer.left <= inner.left &&
    outer.top <= inner.top &&
    outer.right >= inner.right &&
    outer.bottom >= inner.bottom
  );
}

export function isLanePoint({ boxCount, stubEdge }: Layout, vertex: number): boolean {
  return vertex >= boxCount + stubEdge.length;
}

/** A vertex's index in `order`. */
export function placeOf({ order, rowStart, row, x }: Layout, vertex: number): number {
  return bisect(rowStart[row[vertex]!]!, rowStart[row[vertex]! + 1]!, (i) => x[order[i]!]! >= x[vertex]!);
}

/** The boxes and stubs that reach into `area`, row by row. */
export function verticesIn(layout: Layout, area: Bounds): number[] {
  const { order, rowStart, rowTop, x, width, height } = layout;
  const found: number[] = [];
  const [first, end] = rowsIn(layout, area);
  for (let row = first; row < end && rowTop[row]! <= area.bottom; row++) {
    const last = rowStart[row + 1]!;
    let i = bisect(rowStart[row]!, last, (at) => x[order[at]!]! + width[order[at]!]! / 2 >= area.left);
    for (; i < last && x[order[i]!]! - width[order[i]!]! / 2 <= area.right; i++) {
      const vertex = order[i]!;
      if (!isLanePoint(layout, vertex) && rowTop[row]! + height[vertex]! >= area.top) found.push(vertex);
    }
  }
  return found;
}

/** The link that passes nearest to the point, if one is within `reach`; else -1. */
export function linkAt(layout: Layout, x: number, y: number, reach: number): number {
  const row = rowAt(layout, y);
  const top = layout.rowBottom[row]!;
  const gap = layout.rowTop[row + 1]! - top;
  let nearest = -1;
  for (let link = layout.linkStart[row]!; link < layout.linkStart[row + 1]!; link++) {
    const from = layout.x[layout.linkFrom[link]!]!;
    const to = layout.x[layout.linkTo[link]!]! + layout.linkPort[link]!;
    const steps = y < top ? 0 : Math.min(400, Math.ceil((Math.abs(to - from) + gap) / 4));
    for (let step = 0; step <= steps; step++) {
      // The cubic whose two control points lie at half height, above and below its ends.
      const t = step / Math.max(1, steps);
      const across = from + (to - from) * t * t * (3 - 2 * t);
      const down = y < top ? y : top + gap * t * (1.5 - 1.5 * t + t * t);
      const distance = Math.hypot(across - x, down - y);
      if (distance < reach) [reach, nearest] = [distance, link];
    }
  }
  return nearest;
}
