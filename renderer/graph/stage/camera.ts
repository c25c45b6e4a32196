/** Where the view stands. It changes every frame of a gesture, so it lives outside React. */
import type { Bounds } from '../../layout/contract.ts';
import { Projection, scaleAcross, type View } from '../paint/projection.ts';

export type Viewport = Pick<View, 'x' | 'y' | 'zoom'>;

export const MOST_ZOOM = 3;
/** What the toolbar, the outline, the legend and the minimap cover. */
const INSETS = { top: 52, bottom: 52, left: 72, right: 72 };
/** So much of the graph stays in view, however far one scrolls. */
const KEPT_IN_VIEW = 120;
const GLIDE = { milliseconds: 200, screens: 2.5, zoomRatio: 4 };

class Camera {
  view: View = { x: 0, y: 0, zoom: 1, width: 0, height: 0 };
  private graph: Bounds = { left: 0, top: 0, right: 0, bottom: 0 };
  private readonly painters = new Set<() => void>();
  private frame = 0;
  private glide: { from: Viewport; to: Viewport; start: number } | null = null;
  private onSized: (() => void)[] = [];

  get projection(): Projection {
    return Projection.of(this.view, this.graph);
  }

  /** Where it will stand once it has stopped. */
  get destination(): View {
    return { ...this.view, ...this.glide?.to };
  }

  /** The part of the graph that nothing will cover once it has stopped. */
  get clearArea(): Bounds {
    const projection = Projection.of(this.destination, this.graph);
    const [left, top] = projection.invert(INSETS.left, INSETS.top);
    const [right, bottom] = projection.invert(
      this.view.width - INSETS.right,
      this.view.height - INSETS.bottom,
    );
    return { left, top, right, bottom };
  }

  /** `paint` runs at the next frame, and in each frame after something has changed. */
  onFrame(paint: () => void): () => void {
    this.painters.add(paint);
    this.repaint();
    return () => this.painters.delete(paint);
  }

  repaint(): void {
    this.frame ||= requestAnimationFrame(() => this.drawFrame());
  }

  async sized(): Promise<void> {
    if (this.view.width === 0) await new Promise<void>((resolve) => this.onSized.push(resolve));
  }

  /** The middle of the top edge stays where it is. */
  resize(width: number, height: number): void {
    if (width === 0 || height === 0) return;
    const shift = Math.round(width / 2) - Math.round(this.view.width / 2);
    this.view = { ...this.view, x: this.view.x + shift, width, height };
    if (this.glide) this.glide.to = { ...this.glide.to, x: this.glide.to.x + shift };
    for (const resolve of this.onSized.splice(0)) resolve();
    // Now, or the browser would show the old picture stretched for a frame.
    this.drawFrame();
  }

  setGraph(bounds: Bounds): void {
    this.graph = bounds;
  }

  /** Takes what a gesture made of the view. */
  follow(next: Viewport): void {
    const { x, y, zoom } = this.view;
    const ratio = next.zoom / zoom;
    if (ratio === 1) return this.moveTo(next);
    // The gesture knows nothing of the far view's width or the zoom's limits, so only its fixed point is used.
    this.moveTo(
      this.zoomedAbout(
        this.view,
        ratio,
        (next.x - x * ratio) / (1 - ratio),
        (next.y - y * ratio) / (1 - ratio),
      ),
    );
  }

  zoomBy(ratio: number): void {
    this.glideTo(this.zoomedAbout(this.destination, ratio, this.view.width / 2, this.view.height / 2));
  }

  /** The viewport that puts a point of the graph at a point on screen, by default the middle. */
  placing(
    x: number,
    y: number,
    zoom: number,
    atX = this.view.width / 2,
    atY = this.view.height / 2,
  ): Viewport {
    return { x: Math.round(atX - x * scaleAcross(zoom, this.graph)), y: Math.round(atY - y * zoom), zoom };
  }

  fitting(area: Bounds = this.graph): Viewport {
    return this.placing((area.left + area.right) / 2, (area.top + area.bottom) / 2, this.zoomToFit(area));
  }

  /** Puts the graph's top at the top. */
  starting(x: number, zoom: number): Viewport {
    return this.placing(x, 0, zoom, undefined, INSETS.top);
  }

  moveTo(viewport: Viewport): void {
    this.glide = null;
    this.view = { ...this.view, ...this.keptInView(viewport) };
    this.repaint();
  }

  /** A long way is jumped: nothing could be seen on it. */
  glideTo(viewport: Viewport): void {
    const { x, y, zoom, width, height } = this.view;
    const ratio = viewport.zoom / zoom;
    const travel = (from: number, to: number, size: number) =>
      Math.abs(to - size / 2 - (from - size / 2) * ratio) / size;
    const isFar =
      Math.max(travel(x, viewport.x, width), travel(y, viewport.y, height)) > GLIDE.screens ||
      Math.max(ratio, 1 / ratio) > GLIDE.zoomRatio;
    if (isFar || matchMedia('(prefers-reduced-motion: reduce)').matches) return this.moveTo(viewport);
    this.glide = { from: this.view, to: this.keptInView(viewport), start: performance.now() };
    this.repaint();
  }

  private zoomToFit({ left, top, right, bottom }: Bounds): number {
    const room = (size: number, covered: number) => Math.max(size / 2, size - covered);
    const across = room(this.view.width, INSETS.left + INSETS.right) / (right - left);
    return Math.min(1, across, room(this.view.height, INSETS.top + INSETS.bottom) / (bottom - top));
  }

  private zoomedAbout(from: View, ratio: number, atX: number, atY: number): Viewport {
    const least = Math.min(from.zoom, 0.25, this.zoomToFit(this.graph));
    const zoom = Math.max(least, Math.min(MOST_ZOOM, from.zoom * ratio));
    const [x, y] = Projection.of(from, this.graph).invert(atX, atY);
    return { x: atX - x * scaleAcross(zoom, this.graph), y: atY - y * zoom, zoom };
  }

  private keptInView({ x, y, zoom }: Viewport): Viewport {
    const { left, top, right, bottom } = this.graph;
    const keep = (offset: number, start: number, end: number, size: number) => {
      const kept = Math.min(KEPT_IN_VIEW, size / 2);
      return Math.max(kept - end, Math.min(size - kept - start, offset));
    };
    const across = scaleAcross(zoom, this.graph);
    return {
      x: keep(x, left * across, right * across, this.view.width),
      y: keep(y, top * zoom, bottom * zoom, this.view.height),
      zoom,
    };
  }

  private drawFrame(): void {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    if (this.glide) {
      const { from, to, start } = this.glide;
      const left = Math.max(0, 1 - (performance.now() - start) / GLIDE.milliseconds) ** 3;
      const between = (key: keyof Viewport) => to[key] + (from[key] - to[key]) * left;
      this.view = { ...this.view, x: between('x'), y: between('y'), zoom: between('zoom') };
      if (left === 0) this.glide = null;
      else this.repaint();
    }
    if (this.view.width > 0) for (const paint of this.painters) paint();
  }
}

export const camera = new Camera();
