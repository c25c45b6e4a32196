import { CanvasPen, prepareCanvas } from '../paint/canvas-pen.ts';
import { paintGraph } from '../paint/paint-graph.ts';
import type { Picture } from '../paint/picture.ts';
import { Projection, type View } from '../paint/projection.ts';

/** Painted beyond each side of the view. Most panning is up and down. */
const SPARE = { across: 48, down: 160 };

const AHEAD = SPARE.down - 20;
/** In the middle of a zoom, the eye misses a blur or a bare rim of this much. */
const MOST_STRETCH = 1.16;

interface Frame {
  readonly picture: Picture;
  readonly onPage: ReadonlySet<number>;
  readonly isMoving: boolean;
}

interface Painted extends Frame {
  readonly view: View;
  readonly across: number;
  readonly hasSpare: boolean;
  readonly isDraft: boolean;
}

/** The canvas behind the cards. While a gesture stays near what was painted, it is moved and not painted again. */
export class Backdrop {
  private painted: Painted | null = null;

  constructor(private readonly canvas: HTMLCanvasElement) {}

  get showsDraft(): boolean {
    return this.painted?.isDraft ?? false;
  }

  /** For a change that is not in the picture, such as a font that has arrived. */
  forget(): void {
    this.painted = null;
  }

  show(frame: Frame, to: Projection): void {
    const { canvas, painted } = this;
    const { picture, isMoving } = frame;
    const { view, across } = to;
    const isSameScale = painted?.view.zoom === view.zoom;
    const isSameSize = painted?.view.width === view.width && painted.view.height === view.height;
    if (isSameSize && stillServes(painted, frame, view)) return this.place(painted, to);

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
    this.painted = { ...frame, view: centred, across, hasSpare, isDraft };
    this.place(this.painted, to);
  }

  private place(painted: Painted, { view, across }: Projection): void {
    const sharp = (offset: number) => Math.round(offset * devicePixelRatio) / devicePixelRatio;
    const [wider, taller] = [across / painted.across, view.zoom / painted.view.zoom];
    const left = sharp(view.x - (painted.view.x + SPARE.across) * wider);
    const top = sharp(view.y - (painted.view.y + SPARE.down) * taller);
    this.canvas.style.transform = `matrix(${wider}, 0, 0, ${taller}, ${left}, ${top})`;
  }
}

function stillServes(painted: Painted, { picture, onPage, isMoving }: Frame, view: View): boolean {
  if (painted.picture !== picture || painted.onPage !== onPage || (painted.isDraft && !isMoving))
    return false;
  const stretch = view.zoom / painted.view.zoom;
  if (stretch === 1) {
    const spare = painted.hasSpare ? SPARE : { across: 0, down: 0 };
    return (
      Math.abs(view.x - painted.view.x) <= spare.across && Math.abs(view.y - painted.view.y) <= spare.down
    );
  }
  // A zoom keeps one point of the view in place. Any further shift is a pan, which would bare a whole side.
  const shift = (axis: 'x' | 'y') => Math.abs(view[axis] - painted.view[axis] * stretch);
  const isZoomOnly = Math.max(shift('x') / view.width, shift('y') / view.height) <= MOST_STRETCH - 1;
  return isMoving && isZoomOnly && Math.max(stretch, 1 / stretch) <= MOST_STRETCH;
}
