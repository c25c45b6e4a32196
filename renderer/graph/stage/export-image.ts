import { AppError } from '../../../app/base/errors.ts';
import { saveFile } from '../../files/choose-file.tsx';
import { useDocument } from '../../stores/document.ts';
import { replaceExtension } from '../../text/paths.ts';
import { CanvasPen, prepareCanvas } from '../paint/canvas-pen.ts';
import { paintGraph } from '../paint/paint-graph.ts';
import type { Picture } from '../paint/picture.ts';
import { Projection } from '../paint/projection.ts';
import { SvgPen } from '../paint/svg-pen.ts';
import { camera } from './camera.ts';
import { useStage } from './stage.ts';

/** Room for the labels beside the outermost boxes. */
const MARGIN = { across: 250, down: 30 };
const PNG_SCALE = 2;
/** About 20 MB of SVG, which is more than most programs open. */
const MOST_BOXES = 20_000;

function toSvg(picture: Picture, to: Projection): string {
  const pen = new SvgPen();
  paintGraph({ ...picture, pen, to });
  return pen.toDocument(to.view.width, to.view.height, picture.palette.background);
}

function toPngBase64(picture: Picture, to: Projection): string {
  const canvas = document.createElement('canvas');
  const context = prepareCanvas(canvas, to.view, picture.palette.background, PNG_SCALE);
  paintGraph({ ...picture, pen: new CanvasPen(context, picture.palette.font), to });
  return canvas.toDataURL('image/png').split(',')[1]!;
}

function wholeGraph({ layout }: Picture): Projection {
  if (layout.boxCount > MOST_BOXES) {
    throw new AppError(
      'usage',
      'This graph is too large for one picture. Fold some groups, or export the view.',
    );
  }
  const { left, right, bottom } = layout.bounds;
  const size = { width: right - left + 2 * MARGIN.across, height: bottom + 2 * MARGIN.down };
  return new Projection({ x: Math.round(MARGIN.across - left), y: MARGIN.down, zoom: 1, ...size }, 1);
}

export async function exportImage(format: 'svg' | 'png', extent: 'view' | 'graph'): Promise<void> {
  const picture = useStage.getState().picture!;
  const to = extent === 'view' ? camera.projection : wholeGraph(picture);
  const defaultPath = replaceExtension(useDocument.getState().model!.document.visiblePath, `.${format}`);
  const request = { title: `Export ${extent} as ${format.toUpperCase()}`, extensions: [format], defaultPath };
  if (format === 'svg') await saveFile(request, () => toSvg(picture, to));
  else await saveFile(request, () => toPngBase64(picture, to), 'base64');
}
