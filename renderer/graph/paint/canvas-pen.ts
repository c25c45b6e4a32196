import { BASELINE_DROP, DASH, GLYPH_LINE, type Pen, type TextStyle } from './pen.ts';

const glyphs = new Map<string, Path2D>();

/** Setting a canvas's style parses it, so the pen only sets what has changed. */
export class CanvasPen implements Pen {
  private fillColor = '';
  private font = '';
  private align = '';
  private isPathOpen = false;

  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly fontFamily: string,
  ) {}

  opacity(value: number): void {
    this.context.globalAlpha = value;
  }

  moveTo(x: number, y: number): void {
    if (!this.isPathOpen) this.context.beginPath();
    this.isPathOpen = true;
    this.context.moveTo(x, y);
  }

  lineTo(x: number, y: number): void {
    this.context.lineTo(x, y);
  }

  curveTo(x1: number, y1: number, x2: number, y2: number, x: number, y: number): void {
    this.context.bezierCurveTo(x1, y1, x2, y2, x, y);
  }

  stroke(color: string, width: number, dashed = false): void {
    if (!this.isPathOpen) return;
    this.isPathOpen = false;
    this.context.strokeStyle = color;
    this.context.lineWidth = width;
    if (dashed) this.context.setLineDash([DASH, DASH]);
    this.context.stroke();
    if (dashed) this.context.setLineDash([]);
  }

  fill(color: string): void {
    if (!this.isPathOpen) return;
    this.isPathOpen = false;
    this.useFill(color);
    this.context.fill();
  }

  box(x: number, y: number, width: number, height: number, radius: number, color: string): void {
    this.useFill(color);
    // Corners this small cannot be seen, and a plain rectangle is several times as fast.
    if (radius < 2) return this.context.fillRect(x, y, width, height);
    this.context.beginPath();
    this.context.roundRect(x, y, width, height, radius);
    this.context.fill();
  }

  outline(x: number, y: number, width: number, height: number, radius: number, color: string, line: number) {
    this.context.beginPath();
    this.context.roundRect(x, y, width, height, radius);
    this.isPathOpen = true;
    this.stroke(color, line);
  }

  text(text: string, x: number, y: number, { size, weight, color, align }: TextStyle): void {
    // Each size has its own cache of rasterised letters, so zooming must not make a new size every frame.
    const font = `${weight} ${Math.floor(size * 2) / 2}px ${this.fontFamily}`;
    if (font !== this.font) this.context.font = this.font = font;
    if (align !== this.align) this.context.textAlign = this.align = align;
    this.useFill(color);
    this.context.fillText(text, x, y + size * BASELINE_DROP);
  }

  glyph(data: string, x: number, y: number, scale: number, color: string): void {
    if (!glyphs.has(data)) glyphs.set(data, new Path2D(data));
    const { context } = this;
    context.save();
    context.transform(scale, 0, 0, scale, x, y);
    context.strokeStyle = color;
    context.lineWidth = GLYPH_LINE;
    context.lineCap = context.lineJoin = 'round';
    context.stroke(glyphs.get(data)!);
    context.restore();
  }

  private useFill(color: string): void {
    if (color !== this.fillColor) this.context.fillStyle = this.fillColor = color;
  }
}

/** Sizes the canvas, in CSS pixels, and clears it to `background`, or else to nothing. */
export function prepareCanvas(
  canvas: HTMLCanvasElement,
  { width, height }: { readonly width: number; readonly height: number },
  background: string | null,
  ratio = devicePixelRatio,
): CanvasRenderingContext2D {
  const across = Math.max(1, Math.round(width * ratio));
  const down = Math.max(1, Math.round(height * ratio));
  if (canvas.width !== across) canvas.width = across;
  if (canvas.height !== down) canvas.height = down;
  const context = canvas.getContext('2d', { alpha: background === null })!;
  context.resetTransform();
  if (background === null) context.clearRect(0, 0, across, down);
  else {
    context.fillStyle = background;
    context.fillRect(0, 0, across, down);
  }
  context.scale(ratio, ratio);
  return context;
}
