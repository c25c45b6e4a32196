import { useCallback, type MouseEvent } from 'react';
import type { HeatMap, Plane, Rectangle } from '../../../../app/session/api/values.ts';
import { formatValue } from '../../../../app/tasks/run/values/figures.ts';
import { Row } from '../../../components/layout.tsx';
import { pointerShare, useCanvas, type Paint } from '../use-canvas.ts';
import styles from './viewer.module.css';

function paintMap({ cells, width, height }: HeatMap, ...[pen, across, down, palette]: Parameters<Paint>) {
  const image = new OffscreenCanvas(width, height);
  const dots = image.getContext('2d')!;
  cells.forEach((cell, at) => {
    dots.fillStyle =
      cell === null
        ? palette.color('var(--unsupported)')
        : palette.color(cell < 0 ? 'var(--added)' : 'var(--heat-3)', Math.abs(cell) / 100);
    dots.fillRect(at % width, Math.floor(at / width), 1, 1);
  });
  pen.imageSmoothingEnabled = false;
  pen.drawImage(image, 0, 0, across, down);
}

interface HeatMapProps {
  readonly map: HeatMap | null;
  readonly plane: Plane;
  /** What the numbers beside it show. */
  readonly part: Rectangle;
  readonly onPick: (row: number, column: number) => void;
}

export function HeatMapView({ map, plane: { rows, columns }, part, onPick }: HeatMapProps) {
  const canvas = useCanvas(useCallback<Paint>((...args) => void (map && paintMap(map, ...args)), [map]));
  const pick = (event: MouseEvent) => {
    const { x, y } = pointerShare(event);
    if (event.buttons === 1) onPick(Math.floor(y * rows), Math.floor(x * columns));
  };
  const percent = (count: number, of: number) => `${(100 * count) / of}%`;
  return (
    <div>
      <div
        role="img"
        aria-label="Heat map of the slice"
        className={styles.map}
        onMouseDown={pick}
        onMouseMove={pick}
      >
        <canvas ref={canvas} />
        <span
          style={{
            top: percent(part.top, rows),
            left: percent(part.left, columns),
            height: percent(part.height, rows),
            width: percent(part.width, columns),
          }}
        />
      </div>
      {map && (
        <Row gap={6} className={styles.scale}>
          {formatValue(-map.scale)}
          <span className={styles.ramp} />
          {formatValue(map.scale)}
          {map.cells.includes(null) && <span data-non-finite>not finite</span>}
        </Row>
      )}
    </div>
  );
}
