export interface PaneLimits {
  readonly label: string;
  readonly preference: string;
  /** The pane's edge that the splitter lies on. */
  readonly edge: 'left' | 'right' | 'top';
  readonly initial: number;
  /** A small window starts it narrower than `initial`, at this part of its own width. */
  readonly share?: number;
  readonly min: number;
  readonly max: number;
}

export const PANES = {
  side: {
    label: 'Width of the side panel',
    preference: 'side.width',
    edge: 'right',
    initial: 300,
    share: 0.195,
    min: 220,
    max: 720,
  },
  bottom: {
    label: 'Height of the bottom panel',
    preference: 'bottom.height',
    edge: 'top',
    initial: 250,
    min: 120,
    max: 900,
  },
  inspector: {
    label: 'Width of the inspector',
    preference: 'inspector.width',
    edge: 'left',
    initial: 350,
    share: 0.22,
    min: 260,
    max: 800,
  },
} satisfies Record<string, PaneLimits>;

export const SHOWS_INSPECTOR = 'inspector.shown';

export function allowedSize({ min, max }: PaneLimits, size: number): number {
  return Math.round(Math.min(Math.max(size, min), max));
}
