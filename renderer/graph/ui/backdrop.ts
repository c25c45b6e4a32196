import { CanvasPen, prepareCanvas } from '../paint/canvas-pen.ts';
import { paintGraph } from '../paint/paint-graph.ts';
import type { Picture } from '../paint/picture.ts';
import { Projection, type View } from '../paint/projection.ts';

/** Painted beyond each side of the view. Most panning is up and down. */
const SPARE = { across: 48, down: 160 };

interface Painted {
  readonly picture: Picture;
  readonly onPage: ReadonlySet<number>;
  readonly view: View;
  readonly hasSpare: boolean;
}

/** The canvas behind the cards. While a pan stays within what was painted, it is slid and not painted again. */
export class Backdrop {
  private painted: Painted | null = null;

  constructor(private readonly canvas: HTMLCanvasElement) {}

  /** For a change that is not in the picture, such as a font that has arrived. */
  forget(): void {
    this.painted = null;
  }

  show(picture: Picture | null, { view, across }: Projection, onPage: ReadonlySet<number>): void {
    const { canvas, painted } = this;
    if (canvas.hidden !== !picture) canvas.hidden = !picture;
    if (!picture) return this.forget();
    const isSameScale = painted?.view.zoom === view.zoom;
    const isSameSize = painted?.view.width === view.width && painted.view.height === view.height;
    if (isSameScale && isSameSize && painted.hasSpare && painted.picture === picture && painted.onPage === onPage) {
      const [right, down] = [view.x - painted.view.x, view.y - painted.view.y];
      if (Math.abs(right) <= SPARE.across && Math.abs(down) <= SPARE.down) return this.slide(right, down);
    }

    const size = { width: view.width + 2 * SPARE.across, height: view.height + 2 * SPARE.down };
    if (!isSameSize) Object.assign(canvas.style, { width: `${size.width}px`, height: `${size.height}px` });
    const context = prepareCanvas(canvas, size, picture.palette.background);
    // In the middle of a zoom the spare part would never be seen.
    const hasSpare = isSameScale;
    if (!hasSpare) context.translate(SPARE.across, SPARE.down);
    const shown = hasSpare ? { ...view, ...size, x: view.x + SPARE.across, y: view.y + SPARE.down } : view;
    const pen = new CanvasPen(context, picture.palette.font);
    paintGraph({ ...picture, pen, to: new Projection(shown, across) }, onPage);
    this.painted = { picture, onPage, view, hasSpare };
    this.slide(0, 0);
  }

  private slide(right: number, down: number): void {
    const sharp = (offset: number) => Math.round(offset * devicePixelRatio) / devicePixelRatio;
    this.canvas.style.transform = `translate(${sharp(right - SPARE.across)}px, ${sharp(down - SPARE.down)}px)`;
  }
}
