/** What is left of a graph when its rows are thinner than a pixel. */
import { bisect, rowsIn } from '../../layout/queries.ts';
import { formatNumber } from '../../text/format.ts';
import { paintStatusMark } from './paint-cards.ts';
import { FADED, STRENGTH, type Painting } from './picture.ts';

const SLICE = 2;
/** Markers nearer than this, in pixels, become one with a count. */
const MARKER_CELL = { width: 64, height: 20 };

/** Each slice is a bar as wide as its rows are on average, in the gravest tint that any of them has. */
export function paintSilhouette({ pen, layout, tints, palette, highlighted, to }: Painting): void {
  const { order, rowStart, rowTop, rowBottom, x, width } = layout;
  const [first, end] = rowsIn(layout, to.area);
  for (let row = first; row < end; ) {
    const top = Math.floor(to.y(rowTop[row]!));
    const firstRow = row;
    let [left, right, tint] = [0, 0, 0];
    do {
      const [leftmost, rightmost] = [order[rowStart[row]!]!, order[rowStart[row + 1]! - 1]!];
      left += x[leftmost]! - width[leftmost]! / 2;
      right += x[rightmost]! + width[rightmost]! / 2;
      tint = Math.max(tint, tints.ofRow[row]!);
    } while (++row < end && to.y(rowTop[row]!) < top + SLICE);
    const bottom = Math.max(top + 1, Math.floor(to.y(rowTop[row] ?? rowBottom[row - 1]!)));
    const css = tints.colors[tint] ?? 'var(--graph-edge)';
    const strength = css === 'var(--unsupported)' ? 0.9 : STRENGTH.far;
    const [from, until] = [to.x(left / (row - firstRow)), to.x(right / (row - firstRow))].map(Math.round);
    pen.box(from!, top, Math.max(2, until! - from!), bottom - top, 0, palette.color(css, highlighted ? FADED : strength));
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
    if (number !== bandNumber) [band, bandNumber] = [[], number];
    const near = band.find((cluster) => Math.abs(cluster.x - x) < cell.width);
    if (near) near.boxes.push(box);
    else clusters.push((band[band.length] = { x, y: to.y(topOf(i)), boxes: [box] }));
  }
  return clusters;
}

/** Blockers keep their size on screen, however far away they are. */
export function paintBlockerMarkers(painting: Painting): void {
  const { blocked, blockersInside } = painting.tints;
  for (const { x, y, boxes } of clustersOf(painting, blocked)) {
    const count = boxes.reduce((sum, box) => sum + (blockersInside[box] || 1), 0);
    paintStatusMark(painting, { status: 'unsupported', count: count > 1 ? formatNumber(count) : '' }, x, y, 0.95);
  }
}

export function paintDots(painting: Painting, boxes: readonly number[], radius: number): void {
  const { pen, palette, layout, to } = painting;
  for (const { y, boxes: [box] } of clustersOf(painting, boxes, { width: 6 * radius, height: 2 * radius })) {
    const x = to.x(layout.x[box!]!);
    pen.box(x - radius, y - radius, 2 * radius, 2 * radius, radius, palette.color('var(--accent)'));
  }
}
