import { CanvasPen, prepareCanvas } from '../paint/canvas-pen.ts';
import { paintGraph } from '../paint/paint-graph.ts';
import type { Picture } from '../paint/picture.ts';
import { Projection, type View } from '../paint/projection.ts';

/** Painted beyond each side of the view. Most panning is up and down. */
const SPARE = { across: 48, down: 160 };

const AHEAD = SPARE.down - 20;

interface Frame {
  readonly picture: Picture;
  readonly onPage: ReadonlySet<number>;
  readonly isMoving: boolean;
}

interface Painted extends Frame {
  readonly view: View;
  readonly hasSpare: boolean;
  readonly isDraft: boolean;
}

/** The canvas behind the cards. While a pan stays within what was painted, it is slid and not painted again. */
export class Backdrop {
  private painted: Painted | null = null;

  constructor(private readonly canvas: HTMLCanvasElement) {}

  /** For a change that is not in the picture, such as a font that has arrived. */
  forget(): void {
    this.painted = null;
  }

  show(frame: Frame, { view, across }: Projection): void {
    const { canvas, painted } = this;
    const { picture, onPage, isMoving } = frame;
    const isSameScale = painted?.view.zoom === view.zoom;
    const isSameSize = painted?.view.width === view.width && painted.view.height === view.height;
    const isSamePicture =
      painted?.picture === picture && painted.onPage === onPage && (isMoving || !painted.isDraft);
    if (isSameScale && isSameSize && isSamePicture) {
      const [right, down] = [view.x - painted.view.x, view.y - painted.view.y];
      const spare = painted.hasSpare ? SPARE : { across: 0, down: 0 };
      if (Math.abs(right) <= spare.across && Math.abs(down) <= spare.down) return this.slide(right, down);
    }

    const size = { width: view.width + 2 * SPARE.across, height: view.height + 2 * SPARE.down };
    if (!isSameSize) Object.assign(canvas.style, { width: `${size.width}px`, height: `${size.height}px` });
    const context = prepareCanvas(canvas, size, picture.palette.background);
    // In the middle of a zoom the spare part would never be seen.
    const hasSpare = isSameScale;
    if (!hasSpare) context.translate(SPARE.across, SPARE.down);
    // A pan goes on in its direction, so nearly all of the spare part is put ahead of it.
    const ahead = hasSpare && isMoving ? Math.sign(view.y - painted.view.y) * AHEAD : 0;
    const centred = { ...view, y: view.y + ahead };
    const shown = hasSpare ? { ...view, ...size, x: view.x + SPARE.across, y: centred.y + SPARE.down } : view;
    const pen = new CanvasPen(context, picture.palette.font);
    const isDraft = paintGraph({ ...picture, pen, to: new Projection(shown, across) }, frame) === 'draft';
    this.painted = { ...frame, view: centred, hasSpare, isDraft };
    this.slide(0, -ahead);
  }

  private slide(right: number, down: number): void {
    const sharp = (offset: number) => Math.round(offset * devicePixelRatio) / devicePixelRatio;
    this.canvas.style.transform = `translate(${sharp(right - SPARE.across)}px, ${sharp(down - SPARE.down)}px)`;
  }
}
