/** Brackets in the left margin name the groups in view, as an editor's gutter does. A click folds one. */
import { useEffect, useMemo, useRef, useState, type MouseEvent } from 'react';
import { bisect } from '../../layout/queries.ts';
import { formatCount } from '../../text/format.ts';
import { CanvasPen, prepareCanvas } from '../paint/canvas-pen.ts';
import type { Palette } from '../paint/palette.ts';
import type { Projection, View } from '../paint/projection.ts';
import { outlineOf, type Bracket } from '../scene/outline.ts';
import type { Drawing } from '../scene/scene.ts';
import { fitText } from '../scene/text-fit.ts';
import { camera } from '../stage/camera.ts';
import { foldGroup } from '../stage/folding.ts';
import { liveDrawing, useStage } from '../stage/stage.ts';
import styles from './graph-view.module.css';

const COLUMN = 16;
const LABEL_SIZE = 10;
/** In screen pixels. A shorter bracket could not be told from its neighbours. */
const SHORTEST = 7;

interface Shown {
  readonly bracket: Bracket;
  readonly top: number;
  readonly bottom: number;
}

function shownBrackets(brackets: readonly Bracket[], to: Projection): Shown[] {
  const shown: Shown[] = [];
  let i = bisect(0, brackets.length, (index) => brackets[index]!.bottom >= to.area.top);
  for (; i < brackets.length && brackets[i]!.top <= to.area.bottom; i++) {
    const bracket = brackets[i]!;
    if ((bracket.bottom - bracket.top) * to.zoom < SHORTEST) continue;
    const top = Math.max(-COLUMN, to.y(bracket.top));
    shown.push({ bracket, top, bottom: Math.min(to.view.height + COLUMN, to.y(bracket.bottom) - 1) });
  }
  return shown;
}

function paintMargin(
  canvas: HTMLCanvasElement,
  depths: Bracket[][],
  palette: Palette,
  hovered?: Bracket,
): void {
  const to = camera.projection;
  const { height } = to.view;
  const context = prepareCanvas(canvas, { width: depths.length * COLUMN, height }, null);
  // Turned a quarter, so that the labels run up the brackets: x is now up the screen, and y across it.
  context.transform(0, -1, 1, 0, 0, 0);
  const pen = new CanvasPen(context, palette.font);
  depths.forEach((brackets, depth) => {
    for (const { bracket, top, bottom } of shownBrackets(brackets, to)) {
      const isHovered = bracket === hovered;
      const fill = isHovered ? palette.color('var(--accent-line)') : palette.color('var(--text-muted)', 0.08);
      pen.box(-bottom, depth * COLUMN + 2, bottom - top, COLUMN - 2, 3, fill);
      const [from, until] = [Math.max(0, top), Math.min(height, bottom)];
      const label = fitText(bracket.group.label, LABEL_SIZE, until - from - 4);
      if (label.length < 4 && label !== bracket.group.label) continue;
      const color = palette.color(isHovered ? 'var(--text)' : 'var(--text-muted)');
      const style = { size: LABEL_SIZE, weight: 400, color, align: 'center' } as const;
      pen.text(label, -Math.round((from + until) / 2), (depth + 0.5) * COLUMN + 0.5, style);
    }
  });
}

export function OutlineMargin({ drawing }: { readonly drawing: Drawing }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const depths = useMemo(() => outlineOf(drawing), [drawing]);
  const [hovered, setHovered] = useState<Bracket>();
  useEffect(() => {
    let painted: { view: View; palette: Palette } | null = null;
    return camera.onFrame(() => {
      const palette = useStage.getState().picture?.palette;
      if (!palette || (painted?.view === camera.view && painted.palette === palette)) return;
      painted = { view: camera.view, palette };
      paintMargin(canvas.current!, depths, palette, hovered);
    });
  }, [depths, hovered]);

  const bracketAt = ({ nativeEvent: { offsetX, offsetY } }: MouseEvent) =>
    shownBrackets(depths[Math.floor(offsetX / COLUMN)] ?? [], camera.projection).find(
      ({ top, bottom }) => offsetY >= top && offsetY <= bottom,
    )?.bracket;
  return (
    <canvas
      ref={canvas}
      aria-hidden
      className={styles.outline}
      style={{ width: depths.length * COLUMN, cursor: hovered && 'pointer' }}
      title={hovered && `Fold ${hovered.group.path.slice(-300)} (${formatCount(hovered.group.size, 'node')})`}
      onMouseMove={(event) => setHovered(bracketAt(event))}
      onMouseLeave={() => setHovered(undefined)}
      onClick={(event) => {
        const bracket = bracketAt(event);
        if (bracket && liveDrawing() === drawing) foldGroup(drawing.scene, bracket.group, bracket.box);
      }}
    />
  );
}
