/** Paints what is in view, in as much detail as the zoom can show. The work does not grow with the model. */
import { inflate, rowsIn, verticesIn } from '../../layout/queries.ts';
import { paintBadge, paintBlocks, paintCard, paintHalos, paintRing, paintStub } from './paint-cards.ts';
import { paintBlockerMarkers, paintDots, paintSilhouette } from './paint-far.ts';
import { linksInView, paintLabels, paintLinks, paintRibbons } from './paint-links.ts';
import { VISIBLE_FROM, type Painting } from './picture.ts';

/** Each bounds one level of detail to a few milliseconds of a software canvas. */
const MOST = { blocks: 4000, blockLinks: 2000, cards: 400, ribbons: 260 };
/** A view with more vertices than this is painted as a draft while it moves. */
const CROWDED = 150;
/** How far things reach beyond their box: halos, signs and badges, and further than those, labels. */
const OVERHANG = { box: 30, label: 240, labelDown: 100 };

interface PaintOptions {
  /** The boxes whose cards the page draws over the canvas. */
  readonly onPage?: ReadonlySet<number>;
  readonly isMoving?: boolean;
}

/** A `draft` leaves out the small print, and should be painted again once the view rests. */
export function paintGraph(painting: Painting, { onPage, isMoving }: PaintOptions = {}): 'draft' | 'final' {
  const { layout, selected, highlighted, to } = painting;
  if (layout.boxCount === 0) return 'final';
  const vertices = visibleVertices(painting);
  const hasDetails = to.zoom >= VISIBLE_FROM.details;
  const isDraft = isMoving === true && vertices !== null && vertices.length > CROWDED;
  const fewer = isDraft ? 2 : 1;
  if (!vertices) {
    paintSilhouette(painting);
    if (highlighted) paintDots(painting, highlighted.boxes, 2.5);
    if (selected) paintDots(painting, selected.boxes, selected.boxes.length > 1 ? 2.5 : 5);
  } else if (hasDetails || (to.zoom >= VISIBLE_FROM.regions && vertices.length <= MOST.cards)) {
    paintNear(painting, vertices, onPage, isDraft);
  } else {
    const links = linksInView(painting);
    if (links.length <= MOST.blockLinks / fewer) paintLinks(painting, links, { withArrows: false });
    else paintSilhouette(painting, { withBoxes: false });
    paintBlocks(painting, vertices);
    for (const box of vertices) if (selected?.hasBox[box]) paintRing(painting, box, 1);
  }
  if (!hasDetails && !painting.tints.isOverlay) paintBlockerMarkers(painting);
  return isDraft ? 'draft' : 'final';
}

/** Null when they are too many or too thin to be told apart. */
export function visibleVertices({ layout, to }: Pick<Painting, 'layout' | 'to'>): number[] | null {
  const [first, end] = rowsIn(layout, to.area);
  if (end - first > to.view.height / 2) return null;
  const vertices = verticesIn(layout, inflate(to.area, OVERHANG.box));
  return vertices.length > MOST.blocks && to.zoom < VISIBLE_FROM.details ? null : vertices;
}

function paintNear(
  painting: Painting,
  vertices: readonly number[],
  onPage: ReadonlySet<number> | undefined,
  isDraft: boolean,
): void {
  const { layout, tints, selected, highlighted, to } = painting;
  const hasSmallPrint = to.zoom >= VISIBLE_FROM.details && !isDraft;
  const boxes = vertices.filter((vertex) => vertex < layout.boxCount);
  const links = linksInView(painting);
  const ribbons = highlighted ? links.filter(highlighted.hasLink) : links;
  if (hasSmallPrint || (!isDraft && ribbons.length <= MOST.ribbons)) paintRibbons(painting, ribbons);
  paintHalos(painting, highlighted ? boxes.filter((box) => highlighted.hasBox[box]) : boxes, isDraft);
  paintLinks(painting, links, { withArrows: !isDraft });
  if (hasSmallPrint)
    paintLabels(painting, verticesIn(layout, inflate(to.area, OVERHANG.label, OVERHANG.labelDown)));
  for (const box of boxes) {
    if (selected?.hasBox[box]) paintRing(painting, box, 1);
    else if (highlighted?.hasBox[box]) paintRing(painting, box, 0.4);
  }
  for (const vertex of vertices) {
    if (vertex >= layout.boxCount) paintStub(painting, vertex);
    else if (!onPage?.has(vertex)) paintCard(painting, vertex, hasSmallPrint);
    if (hasSmallPrint && tints.badges.has(vertex)) paintBadge(painting, vertex, tints.badges.get(vertex)!);
  }
}
