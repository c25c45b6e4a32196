/** What is under the pointer. The same for a card of the page and for what only the canvas shows. */
import { boundsOfVertex, inflate, linkAt, verticesIn } from '../../layout/queries.ts';
import { clustersOf } from '../paint/paint-far.ts';
import { VISIBLE_FROM, type Picture } from '../paint/picture.ts';
import type { Projection } from '../paint/projection.ts';
import { rowAtOffset, type CardRow } from '../scene/cards.ts';

export type Hit =
  | { readonly kind: 'box'; readonly box: number; readonly row?: CardRow }
  | { readonly kind: 'blocker'; readonly box: number }
  | { readonly kind: 'stub'; readonly vertex: number }
  | { readonly kind: 'edge'; readonly edge: number };

/** In screen pixels. */
const REACH = { edge: 5, farBox: 3, marker: 10 };

export function hitTest(picture: Picture, to: Projection, atX: number, atY: number): Hit | null {
  const { layout, tints } = picture;
  if (layout.boxCount === 0) return null;
  const [x, y] = to.invert(atX, atY);
  const hasDetails = to.zoom >= VISIBLE_FROM.details;
  if (!hasDetails && !tints.isOverlay) {
    const marker = clustersOf({ layout, to }, tints.blocked).find(
      (cluster) =>
        Math.abs(cluster.y - atY) < REACH.marker && Math.abs(cluster.x + 4 - atX) < REACH.marker + 4,
    );
    if (marker) return { kind: 'blocker', box: marker.boxes[0]! };
  }
  const slack = hasDetails ? 0 : REACH.farBox;
  const near = verticesIn(
    layout,
    inflate({ left: x, top: y, right: x, bottom: y }, slack / to.across, slack / to.zoom),
  );
  const vertex = near[near.length >> 1];
  if (vertex !== undefined) {
    if (vertex >= layout.boxCount) return hasDetails ? { kind: 'stub', vertex } : null;
    const row = hasDetails
      ? rowAtOffset(picture.card(vertex), y - boundsOfVertex(layout, vertex).top)
      : undefined;
    return { kind: 'box', box: vertex, row };
  }
  const link = to.zoom >= VISIBLE_FROM.arrows && y > 0 ? linkAt(layout, x, y, REACH.edge / to.zoom) : -1;
  return link < 0 ? null : { kind: 'edge', edge: layout.linkEdge[link]! };
}
