/** Cards as the canvas draws them: from afar, in an export, and for the moment until the page has its own. */
import { boundsOfVertex, inflate } from '../../layout/queries.ts';
import { CARD, FONT_SIZE, headerHeight, isPill, titleSize, type Card } from '../scene/cards.ts';
import { stubsOf } from '../scene/stubs.ts';
import { textWidth } from '../scene/text-fit.ts';
import { FADED, regionColor, STRENGTH, VISIBLE_FROM, type Painting } from './picture.ts';
import { GLYPHS, MARK_SIZE, statusMarkOf, type StatusMark } from './status-marks.ts';

const HALO = 6;
const RING = 3;

type Rectangle = [x: number, y: number, width: number, height: number];

function onScreen({ layout, to }: Painting, vertex: number, margin = 0): Rectangle {
  const { left, top, right, bottom } = inflate(boundsOfVertex(layout, vertex), margin);
  return [to.x(left), to.y(top), (right - left) * to.across, (bottom - top) * to.zoom];
}

function radiusOf(card: Card): number {
  return isPill(card) ? CARD.header / 2 : CARD.radius;
}

export function paintHalos(painting: Painting, boxes: readonly number[], isDraft: boolean): void {
  const { pen, tints, to } = painting;
  const radius = isDraft ? 0 : (CARD.radius + HALO) * to.zoom;
  for (const box of boxes) {
    const color = regionColor(painting, tints.ofBox[box]!);
    if (!color) continue;
    const place = onScreen(painting, box, isDraft ? HALO / 2 : HALO);
    pen.box(...(isDraft ? (place.map(Math.round) as Rectangle) : place), radius, color);
  }
}

/** Too small for words, a box is a block: in its tint if it has one, since that is what one looks for from afar. */
export function paintBlocks(painting: Painting, vertices: readonly number[]): void {
  const { pen, palette, tints, highlighted, layout, scene, to } = painting;
  const colorOf = (box: number) => {
    if (highlighted?.hasBox[box]) return palette.color('var(--accent)');
    const tint = tints.colors[tints.ofBox[box]!];
    const isQuiet = !tint || (tint === 'var(--supported)' && !tints.isOverlay);
    const strength = isQuiet ? Math.min(STRENGTH.far, STRENGTH.lightest + scene.weight[box]! / 25) : 1;
    return palette.color(tint ?? 'var(--graph-edge)', highlighted ? FADED : strength);
  };
  for (const box of vertices) {
    if (box >= layout.boxCount) continue;
    // Whole pixels are sharper, and far quicker to fill.
    const left = Math.round(to.x(layout.x[box]! - layout.width[box]! / 2));
    const right = Math.round(to.x(layout.x[box]! + layout.width[box]! / 2));
    const top = Math.round(to.y(layout.rowTop[layout.row[box]!]!));
    pen.box(left, top, Math.max(2, right - left), Math.ceil(layout.height[box]! * to.zoom), 0, colorOf(box));
  }
}

export function paintCard(painting: Painting, box: number, hasSmallPrint: boolean): void {
  const { pen, palette, highlighted, to } = painting;
  const { zoom } = to;
  const card = painting.card(box);
  const [x, y, width, height] = onScreen(painting, box);
  const radius = radiusOf(card) * zoom;
  const header = headerHeight(card) * zoom;
  const mark = statusMarkOf(painting.tints, box);
  const tone = (part: string) => palette.color(`var(--graph-${card.look}${part})`);

  pen.opacity(highlighted && !highlighted.hasBox[box] ? FADED : 1);
  pen.box(x, y, width, height, radius, tone(''));
  if (card.rows.length > 0) {
    const body = palette.color('var(--bg-raised)');
    pen.box(x, y + header, width, height - header, radius, body);
    pen.box(x, y + header, width, radius, 0, body);
  }
  const line = mark?.status === 'unsupported' ? palette.color('var(--unsupported)') : tone('-line');
  pen.outline(x + 0.5, y + 0.5, width - 1, height - 1, radius, line, Math.max(1, zoom));
  if (zoom >= VISIBLE_FROM.titles) {
    const style = {
      size: titleSize(card) * zoom,
      weight: 500,
      color: tone('-text'),
      align: 'center',
    } as const;
    pen.text(card.title, x + width / 2, y + header / 2, style);
  }
  if (hasSmallPrint) {
    card.rows.forEach(({ label, text }, index) => {
      const middle = y + header + (CARD.rowMargin + (index + 0.5) * CARD.row) * zoom;
      const [size, inset] = [FONT_SIZE.row * zoom, CARD.padding * zoom];
      const [muted, plain] = [palette.color('var(--text-muted)'), palette.color('var(--text)')];
      pen.text(label, x + inset, middle, { size, weight: 400, color: muted, align: 'start' });
      pen.text(text, x + width - inset, middle, { size, weight: 400, color: plain, align: 'end' });
    });
    if (mark) paintStatusMark(painting, mark, x + width - zoom, y + zoom, zoom);
  }
  pen.opacity(1);
}

/** Centred on (x, y), and growing rightwards with its count. */
export function paintStatusMark(
  painting: Painting,
  mark: StatusMark,
  x: number,
  y: number,
  scale: number,
): void {
  const { pen, palette } = painting;
  const size = MARK_SIZE[mark.status] * scale;
  const more = mark.count ? (textWidth(mark.count, FONT_SIZE.row) + 4) * scale : 0;
  const strong = palette.color(`var(--${mark.status})`);
  const isQuiet = mark.status === 'supported';
  const ink = isQuiet ? strong : palette.background;
  const disc = isQuiet ? palette.color('var(--supported-soft)') : strong;
  pen.box(x - size / 2, y - size / 2, size + more, size, size / 2, disc);
  pen.glyph(GLYPHS[mark.status], x, y, scale, ink);
  if (mark.count) {
    pen.text(mark.count, x + 6 * scale, y, {
      size: FONT_SIZE.row * scale,
      weight: 600,
      color: ink,
      align: 'start',
    });
  }
}

export function paintStub(painting: Painting, vertex: number): void {
  const { pen, palette, drawing, highlighted, to } = painting;
  const [x, y, width, height] = onScreen(painting, vertex);
  const { edge, label } = stubsOf(drawing)(vertex);
  pen.opacity(highlighted && !highlighted.cutEdges.includes(edge) ? FADED : 1);
  pen.box(x, y, width, height, height / 2, palette.color('var(--accent-soft)'));
  pen.outline(x + 0.5, y + 0.5, width - 1, height - 1, height / 2, palette.color('var(--accent-line)'), 1);
  if (to.zoom >= VISIBLE_FROM.details) {
    const color = palette.color('var(--accent)');
    pen.text(label, x + width / 2, y + height / 2, {
      size: FONT_SIZE.row * to.zoom,
      weight: 400,
      color,
      align: 'center',
    });
  }
  pen.opacity(1);
}

/** A feature's few characters, above the card's left corner. */
export function paintBadge(painting: Painting, box: number, text: string): void {
  const { pen, palette, tints, to } = painting;
  const [x, y] = onScreen(painting, box);
  const size = (FONT_SIZE.row - 1) * to.zoom;
  const [width, height] = [textWidth(text, size) + size, size * 1.5];
  const left = Math.min(x, to.x(painting.layout.x[box]! - 6) - width);
  pen.box(
    left,
    y - height - to.zoom,
    width,
    height,
    height / 2,
    palette.color(tints.colors[tints.ofBox[box]!]!, 0.35),
  );
  const color = palette.color('var(--text)');
  pen.text(text, left + width / 2, y - height / 2 - to.zoom, { size, weight: 600, color, align: 'center' });
}

export function paintRing(painting: Painting, box: number, strength: number): void {
  const { pen, palette, to } = painting;
  const [x, y, width, height] = onScreen(painting, box);
  const gap = Math.max(2, RING * to.zoom);
  const radius = radiusOf(painting.card(box)) * to.zoom + gap;
  const color = palette.color('var(--accent)', strength);
  pen.outline(x - gap, y - gap, width + 2 * gap, height + 2 * gap, radius, color, Math.max(1.5, 2 * to.zoom));
}
