export interface TextStyle {
  readonly size: number;
  readonly weight: number;
  readonly color: string;
  readonly align: 'start' | 'center' | 'end';
}

export type RoundedBox = [x: number, y: number, width: number, height: number, radius: number, color: string];

/** What the graph is painted with, in screen pixels, so that one painter serves the canvas and an SVG file. */
export interface Pen {
  opacity(value: number): void;
  /** These four add to a path that `stroke` or `fill` then draws and empties. */
  moveTo(x: number, y: number): void;
  lineTo(x: number, y: number): void;
  curveTo(x1: number, y1: number, x2: number, y2: number, x: number, y: number): void;
  stroke(color: string, width: number, dashed?: boolean): void;
  fill(color: string): void;
  box(...shape: RoundedBox): void;
  outline(...shape: [...RoundedBox, line: number]): void;
  /** `y` is the middle of the capitals. */
  text(text: string, x: number, y: number, style: TextStyle): void;
  /** Strokes SVG path data that is drawn around the origin. */
  glyph(data: string, x: number, y: number, scale: number, color: string): void;
}

/** From the middle of Inter's capitals down to its baseline, in em. */
export const BASELINE_DROP = 0.364;
export const GLYPH_LINE = 1.5;
export const DASH = 5;
