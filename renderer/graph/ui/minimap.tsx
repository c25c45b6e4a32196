/** A strip as tall as the view, like an editor's: a model is far too tall for the usual small rectangle. */
import { useEffect, useRef, type PointerEvent } from 'react';
import { rowAt } from '../../layout/queries.ts';
import { CanvasPen, prepareCanvas } from '../paint/canvas-pen.ts';
import { paintBlocks } from '../paint/paint-cards.ts';
import { clustersOf, paintSilhouette } from '../paint/paint-far.ts';
import { visibleVertices } from '../paint/paint-graph.ts';
import type { Painting, Picture } from '../paint/picture.ts';
import { Projection } from '../paint/projection.ts';
import { selectBox } from '../stage/actions.ts';
import { camera } from '../stage/camera.ts';
import { showVertex } from '../stage/reveal.ts';
import { liveDrawing, useStage } from '../stage/stage.ts';
import styles from './graph-view.module.css';

/** As `--minimap` in the style sheet. */
const WIDTH = 56;
const PADDING = 8;
const MOST_SCALE = 0.14;
const LEAST_THUMB = 8;
const TICK = { width: 10_000, height: 3, reach: 4 };

function overviewOf({ layout: { bounds } }: Picture): Projection {
  const { height } = camera.view;
  const zoom = Math.min(MOST_SCALE, (height - 2 * PADDING) / bounds.bottom);
  const across = Math.min(MOST_SCALE, (WIDTH - 2 * PADDING) / (bounds.right - bounds.left));
  const x = WIDTH / 2 - ((bounds.left + bounds.right) / 2) * across;
  return new Projection({ x, y: PADDING, zoom, width: WIDTH, height }, across);
}

function paintOverview(painting: Painting): void {
  const { pen, palette, tints, selected, highlighted } = painting;
  const vertices = visibleVertices(painting);
  paintSilhouette(painting, { withBoxes: !vertices });
  if (vertices) paintBlocks(painting, vertices);
  const ticks = (boxes: readonly number[], left: number, width: number, color: string) => {
    for (const { y } of clustersOf(painting, boxes, TICK)) {
      pen.box(left, Math.round(y) - 1, width, TICK.height, 0, palette.color(color));
    }
  };
  ticks(tints.blocked, WIDTH - 14, 14, 'var(--unsupported)');
  ticks(highlighted?.boxes ?? [], 0, 5, 'var(--accent)');
  ticks(selected?.boxes ?? [], 0, 10, 'var(--accent)');
}

/** A press on a blocker's tick goes to that blocker; any other press, and a drag, scrolls. */
function steer(event: PointerEvent<HTMLElement>): void {
  const { picture } = useStage.getState();
  if (!picture || !liveDrawing() || !(event.buttons & 1)) return;
  const to = overviewOf(picture);
  const { left, top } = event.currentTarget.getBoundingClientRect();
  const [atX, atY] = [event.clientX - left, event.clientY - top];
  if (event.type === 'pointerdown') {
    const ticks = clustersOf({ layout: picture.layout, to }, picture.tints.blocked, TICK);
    const [tick] = ticks.sort((a, b) => Math.abs(a.y - atY) - Math.abs(b.y - atY));
    if (tick && Math.abs(tick.y - atY) <= TICK.reach && atX > WIDTH / 2) {
      selectBox(picture.scene, tick.boxes[0]!);
      return showVertex(picture.drawing, tick.boxes[0]!);
    }
    event.currentTarget.setPointerCapture(event.pointerId);
  } else if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
  const [x, y] = to.invert(Math.max(PADDING, Math.min(WIDTH - PADDING, atX)), atY);
  const { layout } = picture;
  const row = rowAt(layout, y);
  const [first, last] = [layout.rowStart[row]!, layout.rowStart[row + 1]! - 1].map(
    (at) => layout.x[layout.order[at]!]!,
  );
  // A pixel of the strip is too coarse to aim sideways with, unless the row is several screens wide.
  const isWide = (last! - first!) * camera.view.zoom > 2 * camera.view.width;
  const across = Math.max(first!, Math.min(last!, isWide ? x : 0));
  camera.moveTo(camera.placing(across, Math.min(y, layout.bounds.bottom), camera.view.zoom));
}

export function Minimap() {
  const canvas = useRef<HTMLCanvasElement>(null);
  const thumb = useRef<HTMLDivElement>(null);
  useEffect(() => {
    let painted: { picture: Picture; height: number } | null = null;
    return camera.onFrame(() => {
      const { picture } = useStage.getState();
      if (!picture || picture.layout.boxCount === 0) return;
      const to = overviewOf(picture);
      if (painted?.picture !== picture || painted.height !== to.view.height) {
        painted = { picture, height: to.view.height };
        const pen = new CanvasPen(prepareCanvas(canvas.current!, to.view, null), picture.palette.font);
        paintOverview({ ...picture, pen, to });
      }
      const { area } = camera.projection;
      const top = Math.max(0, to.y(area.top));
      const bottom = Math.min(to.view.height, to.y(area.bottom));
      const height = Math.max(LEAST_THUMB, Math.round(bottom - top));
      thumb.current!.style.height = `${height}px`;
      thumb.current!.style.translate = `0 ${Math.round((top + bottom - height) / 2)}px`;
    });
  }, []);
  return (
    <div
      role="img"
      aria-label="Minimap"
      className={styles.minimap}
      onPointerDown={steer}
      onPointerMove={steer}
    >
      <canvas ref={canvas} />
      <div ref={thumb} />
    </div>
  );
}
