import { LABEL_HEIGHT } from '../../layout/contract.ts';
import { boundsOfVertex, isLanePoint, rowsIn } from '../../layout/queries.ts';
import { LABEL_SIZE } from '../scene/edge-labels.ts';
import type { Pen } from './pen.ts';
import { FADED, regionColor, VISIBLE_FROM, type Painting } from './picture.ts';

const ARROW = { length: 6, halfWidth: 3 };
const RIBBON_WIDTH = 12;
/** A tensor with 10,000 readers has that many links in view at its source. The long ones beyond these are alike. */
const MOST_LONG_LINKS = 40;
const MOST_WHOLE_EDGES = 40;

export function linksInView({ layout, to }: Painting): number[] {
  const { x, linkStart, linkFrom, linkTo } = layout;
  const [left, right] = [to.area.left - RIBBON_WIDTH * 4, to.area.right + RIBBON_WIDTH * 4];
  const [first, end] = rowsIn(layout, to.area);
  const links: number[] = [];
  for (let row = first; row < end; row++) {
    const endsReached = new Set<number>();
    let long = 0;
    for (let link = linkStart[row]!; link < linkStart[row + 1]!; link++) {
      const a = x[linkFrom[link]!]!;
      const b = x[linkTo[link]!]!;
      if (Math.max(a, b) < left || Math.min(a, b) > right) continue;
      if (Math.abs(a - b) > 2 * (right - left) && long++ >= MOST_LONG_LINKS) {
        const inView =
          a >= left && a <= right ? linkFrom[link]! : b >= left && b <= right ? linkTo[link]! : -1;
        if (endsReached.has(inView)) continue;
        endsReached.add(inView);
      }
      links.push(link);
    }
  }
  return links;
}

/** A thin line is sharp in the middle of a pixel. */
const snap = (x: number) => Math.floor(x) + 0.5;

/** Upright from (x1, top) to `bend`, then curving to (x2, end). */
function routeOf({ layout, to }: Painting, link: number, shortBy: number) {
  const from = layout.linkFrom[link]!;
  const target = layout.linkTo[link]!;
  const row = layout.row[from]!;
  return {
    x1: snap(to.x(layout.x[from]!)),
    x2: snap(to.x(layout.x[target]! + layout.linkPort[link]!)),
    // Whole pixels, or a lane would show a seam at every row.
    top: Math.round(to.y(layout.rowTop[row]! + layout.height[from]!)),
    bend: Math.round(to.y(layout.rowBottom[row]!)),
    end: Math.round(to.y(layout.rowTop[row + 1]! - (isLanePoint(layout, target) ? 0 : shortBy))),
  };
}

function addCurve(pen: Pen, { x1, x2, bend, end }: ReturnType<typeof routeOf>): void {
  pen.curveTo(x1, (bend + end) / 2, x2, (bend + end) / 2, x2, end);
}

/** A band along each edge whose two ends have one tint. With the boxes' halos it makes a region. */
export function paintRibbons(painting: Painting, links: readonly number[]): void {
  const { pen, scene, layout, tints, to } = painting;
  const width = 2 * Math.floor((RIBBON_WIDTH * to.zoom) / 2) + 1;
  for (const link of links) {
    const edge = layout.linkEdge[link]!;
    const tint = tints.ofBox[scene.source[edge]!]!;
    const color = tint === tints.ofBox[scene.target[edge]!] && regionColor(painting, tint);
    if (!color) continue;
    const route = routeOf(painting, link, 0);
    const { x1, x2, top, bend, end } = route;
    // A rectangle is filled many times as fast as a wide line is stroked.
    pen.box(x1 - width / 2, top, width, (x1 === x2 ? end : bend + 1) - top, 0, color);
    if (x1 === x2) continue;
    pen.moveTo(x1, bend);
    addCurve(pen, route);
    pen.stroke(color, width);
  }
}

export function paintLinks(painting: Painting, links: readonly number[], { withArrows = true }): void {
  const { palette, selected, highlighted, to } = painting;
  const width = Math.max(1, to.zoom * 0.8);
  const edgeColor = (strength: number) => palette.color('var(--graph-edge)', strength);
  const plain = edgeColor(to.zoom < VISIBLE_FROM.arrows ? 0.7 : 1);
  strokeLinks(painting, links, highlighted ? edgeColor(FADED) : plain, width, withArrows);
  if (highlighted) strokeLinks(painting, links.filter(highlighted.hasLink), plain, width, withArrows);
  if (selected) {
    paintWholeEdges(painting, selected.cutEdges);
    strokeLinks(
      painting,
      links.filter(selected.hasLink),
      palette.color('var(--accent)'),
      width * 1.7,
      withArrows,
    );
  }
}

function strokeLinks(
  painting: Painting,
  links: readonly number[],
  color: string,
  width: number,
  hasArrows: boolean,
): void {
  const { pen, layout, to } = painting;
  for (const link of links) {
    const route = routeOf(painting, link, hasArrows ? ARROW.length - 1 : 0);
    pen.moveTo(route.x1, route.top);
    pen.lineTo(route.x1, route.x1 === route.x2 ? route.end : route.bend);
    if (route.x1 !== route.x2) addCurve(pen, route);
  }
  pen.stroke(color, width);
  if (!hasArrows) return;
  for (const link of links) {
    const target = layout.linkTo[link]!;
    if (isLanePoint(layout, target)) continue;
    const x = snap(to.x(layout.x[target]! + layout.linkPort[link]!));
    const y = to.y(layout.rowTop[layout.row[target]!]!);
    pen.moveTo(x, y);
    pen.lineTo(x - ARROW.halfWidth * to.zoom, y - ARROW.length * to.zoom);
    pen.lineTo(x + ARROW.halfWidth * to.zoom, y - ARROW.length * to.zoom);
    pen.fill(color);
  }
}

/** Joins the stubs of a selected edge. The line is cut to the view, or every one of its dashes would be made. */
function paintWholeEdges({ pen, scene, layout, palette, to }: Painting, edges: readonly number[]): void {
  if (edges.length === 0 || edges.length > MOST_WHOLE_EDGES) return;
  const leaving = new Map<number, number>();
  const arriving = new Map<number, number>();
  const bundles = new Set(edges.map((edge) => scene.bundle[edge]!));
  layout.stubEdge.forEach((edge, stub) => {
    if (!bundles.has(scene.bundle[edge]!)) return;
    if (layout.stubLeaves[stub]) leaving.set(scene.bundle[edge]!, layout.boxCount + stub);
    else arriving.set(edge, layout.boxCount + stub);
  });
  for (const edge of edges) {
    const [from, into] = [leaving.get(scene.bundle[edge]!)!, arriving.get(edge)!];
    const [y1, y2] = [boundsOfVertex(layout, from).bottom, boundsOfVertex(layout, into).top];
    const xAt = (y: number) =>
      layout.x[from]! + ((layout.x[into]! - layout.x[from]!) * (y - y1)) / (y2 - y1 || 1);
    const top = Math.max(Math.min(y1, y2), to.area.top);
    const bottom = Math.min(Math.max(y1, y2), to.area.bottom);
    if (top >= bottom) continue;
    pen.moveTo(to.x(xAt(top)), to.y(top));
    pen.lineTo(to.x(xAt(bottom)), to.y(bottom));
  }
  pen.stroke(palette.color('var(--accent)', 0.7), 1, true);
}

export function paintLabels(painting: Painting, vertices: readonly number[]): void {
  const { pen, layout, palette, highlighted, to } = painting;
  const size = LABEL_SIZE * to.zoom;
  for (const vertex of vertices) {
    const label = painting.label(vertex);
    if (!label) continue;
    const y = to.y(layout.rowBottom[layout.row[vertex]!]! - LABEL_HEIGHT / 2 + 2);
    const x = layout.x[vertex]!;
    if (label.left < x && label.left + label.width > x) {
      const behind = regionColor(painting, painting.tints.ofBox[vertex] ?? 0) ?? palette.background;
      pen.box(to.x(x - 3), y - size * 0.6, 6 * to.zoom, size * 1.2, 0, behind);
    }
    const color = palette.color('var(--text-muted)', highlighted && !highlighted.hasBox[vertex] ? FADED : 1);
    pen.text(label.text, to.x(label.left + label.width / 2), y, {
      size,
      weight: 400,
      color,
      align: 'center',
    });
  }
}
