/** A layered layout, top to bottom, in time close to linear in the size of the graph. */
import { membersOf, sizeOf } from './buckets.ts';
import { alignColumns } from './columns.ts';
import { LABEL_HEIGHT, type Bounds, type Layout, type LayoutInput } from './contract.ts';
import type { Ordering } from './crossings.ts';
import { buildLayers, type Layers } from './lanes.ts';
import { orderRows } from './ordering.ts';
import { placeColumns } from './placement.ts';
import { assignRows } from './rows.ts';
import { balanceSides } from './sides.ts';
import { findTrunk } from './trunk.ts';

/** The room in which links curve. It grows with their reach, so that a long one does not lie level. */
const CURVE = { least: 14, bent: 22, perPixel: 0.07, most: 90 };
const PORT_SPACING = 13;

/** `cutLongEdges: false` draws every edge whole, for comparing with layouts that have no stubs. */
export function layOut(input: LayoutInput, { cutLongEdges = true } = {}): Layout {
  const layers = buildLayers(input, assignRows(input), cutLongEdges);
  const ordering = orderRows(layers);
  const trunk = findTrunk(layers, input.weight);
  balanceSides(layers, ordering, trunk);
  const x = placeColumns(layers, ordering, alignColumns(layers, ordering, trunk, input.weight));
  const { rowTop, rowBottom } = stackRows(layers, ordering, x);
  return {
    boxCount: layers.boxCount,
    stubEdge: layers.stubEdge,
    stubLeaves: layers.stubLeaves,
    isCut: layers.isCut,
    x,
    width: layers.width,
    height: layers.height,
    row: layers.row,
    rowStart: ordering.rowStart,
    order: ordering.order,
    rowTop,
    rowBottom,
    linkStart: layers.linkStart,
    linkFrom: layers.linkFrom,
    linkTo: layers.linkTo,
    linkEdge: layers.linkEdge,
    linkPort: spreadPorts(layers, x),
    bounds: boundsOf(layers, x, rowBottom),
  };
}

function stackRows(layers: Layers, { rowStart, order }: Ordering, x: Float64Array) {
  const { rowCount, height, linkStart, linkFrom, linkTo } = layers;
  const rowTop = new Float64Array(rowCount);
  const rowBottom = new Float64Array(rowCount);
  for (let row = 0, y = 0; row < rowCount; row++) {
    let tallest = 0;
    for (let i = rowStart[row]!; i < rowStart[row + 1]!; i++) tallest = Math.max(tallest, height[order[i]!]!);
    let reach = 0;
    for (let link = linkStart[row]!; link < linkStart[row + 1]!; link++) {
      reach = Math.max(reach, Math.abs(x[linkFrom[link]!]! - x[linkTo[link]!]!));
    }
    rowTop[row] = y;
    rowBottom[row] = y += tallest + LABEL_HEIGHT;
    y += reach === 0 ? CURVE.least : Math.min(CURVE.most, Math.round(CURVE.bent + reach * CURVE.perPixel));
  }
  return { rowTop, rowBottom };
}

/** Links meet a box side by side, in the order in which they come. An upright one keeps the middle. */
function spreadPorts({ boxCount, above, linkFrom, width }: Layers, x: Float64Array): Float32Array {
  const ports = new Float32Array(linkFrom.length);
  for (let box = 0; box < boxCount; box++) {
    if (sizeOf(above, box) < 2) continue;
    const links = membersOf(above, box).toSorted((a, b) => x[linkFrom[a]!]! - x[linkFrom[b]!]!);
    const upright = links.findIndex((link) => x[linkFrom[link]!] === x[box]);
    const middle = upright < 0 ? (links.length - 1) / 2 : upright;
    const spacing = Math.min(PORT_SPACING, (width[box]! * 0.4) / Math.max(middle, links.length - 1 - middle));
    links.forEach((link, index) => (ports[link] = (index - middle) * spacing));
  }
  return ports;
}

function boundsOf({ width }: Layers, x: Float64Array, rowBottom: Float64Array): Bounds {
  let left = 0;
  let right = 0;
  x.forEach((centre, vertex) => {
    left = Math.min(left, centre - width[vertex]! / 2);
    right = Math.max(right, centre + width[vertex]! / 2);
  });
  return { left, top: 0, right, bottom: rowBottom.at(-1) ?? 0 };
}
