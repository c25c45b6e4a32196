/** What is left of a graph when its rows are thinner than a pixel. */
import { bisect, rowsIn } from '../../layout/queries.ts';
import { formatNumber } from '../../text/format.ts';
import { paintStatusMark } from './paint-cards.ts';
import { FADED, STRENGTH, type Painting } from './picture.ts';

const SLICE = { height: 2, mostRows: 6, mostBoxes: 40 };
/** Markers nearer than this, in pixels, become one with a count. */
const MARKER_CELL = { width: 64, height: 20 };

/**
 * Cuts the graph into slices, each in the gravest tint of its rows. A faint bar shows how far a slice reaches. On it
 * stand the boxes of its first row or, where one row would say little of the rest, a bar of their average width.
 */
export function paintSilhouette(painting: Painting, { withBoxes = true } = {}): void {
  const { pen, layout, tints, palette, highlighted, to } = painting;
  const { order, rowStart, rowTop, rowBottom, x, width, boxCount } = layout;
  const [first, end] = rowsIn(layout, to.area);
  const leftOf = (at: number) => to.x(x[order[at]!]! - width[order[at]!]! / 2);
  const rightOf = (at: number) => to.x(x[order[at]!]! + width[order[at]!]! / 2);
  // Slices are fixed to the graph, so that panning does not make them shimmer.
  const sliceOf = (row: number) => Math.floor((rowTop[row]! * to.zoom) / SLICE.height);
  for (let row = bisect(0, first, (above) => sliceOf(above) >= sliceOf(first)); row < end;) {
    const sample = row;
    let [tint, least, most, lefts, rights] = [0, Infinity, -Infinity, 0, 0];
    do {
      const left = leftOf(rowStart[row]!);
      const right = rightOf(rowStart[row + 1]! - 1);
      tint = Math.max(tint, tints.ofRow[row]!);
      least = Math.min(least, left);
      most = Math.max(most, right);
      lefts += left;
      rights += right;
    } while (++row < end && sliceOf(row) === sliceOf(sample));

    const top = Math.floor(to.y(rowTop[sample]!));
    const height = Math.max(1, Math.floor(to.y(rowTop[row] ?? rowBottom[row - 1]!)) - top);
    const bar = (from: number, until: number, strength: number) => {
      const [left, right] = [Math.max(0, Math.round(from)), Math.min(to.view.width, Math.round(until))];
      const color = palette.color(tints.colors[tint] ?? 'var(--graph-edge)', strength);
      if (right >= left) pen.box(left, top, Math.max(1, right - left), height, 0, color);
    };
    bar(least, most, STRENGTH.region);
    if (!withBoxes) continue;
    const strength = highlighted ? FADED : STRENGTH.far;
    const [rows, stop] = [row - sample, rowStart[sample + 1]!];
    if (rows > SLICE.mostRows || stop - rowStart[sample]! > SLICE.mostBoxes) {
      bar(lefts / rows, rights / rows, strength);
      continue;
    }
    for (let at = rowStart[sample]!; at < stop; at++) {
      if (order[at]! >= boxCount) continue;
      const from = leftOf(at);
      while (at + 1 < stop && order[at + 1]! < boxCount && leftOf(at + 1) <= rightOf(at) + 2) at++;
      bar(from, rightOf(at), strength);
    }
  }
}

export interface Cluster {
  readonly x: number;
  readonly y: number;
  readonly boxes: number[];
}

/** Gathers the boxes in view, given top to bottom. The cells are fixed to the graph, so panning regroups none. */
export function clustersOf(
  { layout, to }: Pick<Painting, 'layout' | 'to'>,
  boxes: readonly number[],
  cell = MARKER_CELL,
): Cluster[] {
  const topOf = (index: number) => layout.rowTop[layout.row[boxes[index]!]!]!;
  const margin = cell.height / to.zoom;
  const clusters: Cluster[] = [];
  let band: Cluster[] = [];
  let bandNumber = NaN;
  const first = bisect(0, boxes.length, (index) => topOf(index) >= to.area.top - 2 * margin);
  for (let i = first; i < boxes.length && topOf(i) <= to.area.bottom + margin; i++) {
    const box = boxes[i]!;
    const x = to.x(layout.x[box]! + layout.width[box]! / 2);
    if (x < -cell.width || x > to.view.width + cell.width) continue;
    const number = Math.floor(topOf(i) / margin);
    const y = to.y(topOf(i));
    // A cluster just above the cell's border would overlap one just below it.
    if (number !== bandNumber)
      [band, bandNumber] = [band.filter((above) => y - above.y < cell.height * 0.8), number];
    const near = band.find((cluster) => Math.abs(cluster.x - x) < cell.width);
    if (near) near.boxes.push(box);
    else clusters.push((band[band.length] = { x, y, boxes: [box] }));
  }
  return clusters;
}

/** Blockers keep their size on screen, however far away they are. */
export function paintBlockerMarkers(painting: Painting): void {
  const { blocked, blockersInside } = painting.tints;
  for (const { x, y, boxes } of clustersOf(painting, blocked)) {
    const count = boxes.reduce((sum, box) => sum + (blockersInside[box] || 1), 0);
    paintStatusMark(
      painting,
      { status: 'unsupported', count: count > 1 ? formatNumber(count) : '' },
      x,
      y,
      0.95,
    );
  }
}

export function paintDots(painting: Painting, boxes: readonly number[], radius: number): void {
  const { pen, palette, layout, to } = painting;
  for (const { y, boxes: gathered } of clustersOf(painting, boxes, {
    width: 6 * radius,
    height: 2 * radius,
  })) {
    const x = to.x(layout.x[gathered[0]!]!);
    pen.box(x - radius, y - radius, 2 * radius, 2 * radius, radius, palette.color('var(--accent)'));
  }
}
