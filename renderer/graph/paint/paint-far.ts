/** What is left of a graph when its rows are thinner than a pixel. */
import { bisect, rowsIn } from '../../layout/queries.ts';
import { formatNumber } from '../../text/format.ts';
import { paintStatusMark } from './paint-cards.ts';
import { FADED, STRENGTH, type Painting } from './picture.ts';

const SLICE = 2;
const MOST_IN_SLICE = 40;
/** Markers nearer than this, in pixels, become one with a count. */
const MARKER_CELL = { width: 64, height: 20 };

/**
 * Cuts the graph into slices. A faint bar shows how far each reaches, and on it stand the boxes of one of its
 * rows, in the gravest tint that any of its rows has.
 */
export function paintSilhouette(
  { pen, layout, tints, palette, highlighted, to }: Painting,
  { withBoxes = true } = {},
): void {
  const { order, rowStart, rowTop, rowBottom, x, width, boxCount } = layout;
  const [first, end] = rowsIn(layout, to.area);
  const leftOf = (at: number) => Math.max(0, Math.round(to.x(x[order[at]!]! - width[order[at]!]! / 2)));
  const rightOf = (at: number) =>
    Math.min(to.view.width, Math.round(to.x(x[order[at]!]! + width[order[at]!]! / 2)));
  // Slices are fixed to the graph, so that panning does not make them shimmer.
  const sliceOf = (row: number) => Math.floor((rowTop[row]! * to.zoom) / SLICE);
  for (let row = bisect(0, first, (above) => sliceOf(above) >= sliceOf(first)); row < end;) {
    const sample = row;
    let tint = 0;
    do tint = Math.max(tint, tints.ofRow[row]!);
    while (++row < end && sliceOf(row) === sliceOf(sample));
    const top = Math.floor(to.y(rowTop[sample]!));
    const height = Math.max(1, Math.floor(to.y(rowTop[row] ?? rowBottom[row - 1]!)) - top);
    const css = tints.colors[tint] ?? 'var(--graph-edge)';
    const [start, stop] = [rowStart[sample]!, rowStart[sample + 1]!];
    const [left, right] = [leftOf(start), rightOf(stop - 1)];
    if (left > right) continue;
    const color = palette.color(css, highlighted ? FADED : STRENGTH.far);
    const isCrowded = withBoxes && (stop - start > MOST_IN_SLICE || right - left < 3);
    pen.box(
      left,
      top,
      Math.max(2, right - left),
      height,
      0,
      isCrowded ? color : palette.color(css, STRENGTH.region),
    );
    for (let at = start; withBoxes && !isCrowded && at < stop; at++) {
      if (order[at]! >= boxCount) continue;
      const from = leftOf(at);
      let until = rightOf(at);
      while (at + 1 < stop && order[at + 1]! < boxCount && leftOf(at + 1) <= until + 1) until = rightOf(++at);
      if (until >= from) pen.box(from, top, Math.max(1, until - from), height, 0, color);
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
  for (const {
    y,
    boxes: [box],
  } of clustersOf(painting, boxes, { width: 6 * radius, height: 2 * radius })) {
    const x = to.x(layout.x[box!]!);
    pen.box(x - radius, y - radius, 2 * radius, 2 * radius, radius, palette.color('var(--accent)'));
  }
}
