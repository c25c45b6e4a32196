import type { Bounds } from '../../layout/contract.ts';

/** A point of the graph at (0, 0) is on screen at (x, y). */
export interface View {
  readonly x: number;
  readonly y: number;
  readonly zoom: number;
  readonly width: number;
  readonly height: number;
}

/** A model is thousands of times as tall as wide. From far away it would be a hair, so its width stops shrinking. */
const FAR_WIDTH = { pixels: 380, mostScale: 0.16 };

export function scaleAcross(zoom: number, { left, right }: Bounds): number {
  return Math.max(zoom, Math.min(FAR_WIDTH.mostScale, FAR_WIDTH.pixels / (right - left)));
}

export class Projection {
  readonly zoom: number;
  /** The part of the graph that is in view. */
  readonly area: Bounds;

  constructor(
    readonly view: View,
    readonly across: number,
  ) {
    this.zoom = view.zoom;
    const [left, top] = this.invert(0, 0);
    const [right, bottom] = this.invert(view.width, view.height);
    this.area = { left, top, right, bottom };
  }

  static of(view: View, graph: Bounds): Projection {
    return new Projection(view, scaleAcross(view.zoom, graph));
  }

  x(x: number): number {
    return this.view.x + x * this.across;
  }

  y(y: number): number {
    return this.view.y + y * this.zoom;
  }

  invert(x: number, y: number): [x: number, y: number] {
    return [(x - this.view.x) / this.across, (y - this.view.y) / this.view.zoom];
  }
}
