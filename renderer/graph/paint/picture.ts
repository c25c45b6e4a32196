import type { Card } from '../scene/cards.ts';
import type { EdgeLabels } from '../scene/edge-labels.ts';
import type { Emphasis } from '../scene/emphasis.ts';
import type { Drawing } from '../scene/scene.ts';
import type { Tints } from '../scene/tints.ts';
import type { Palette } from './palette.ts';
import type { Pen } from './pen.ts';
import type { Projection } from './projection.ts';

/** All that is painted, apart from where the view stands. */
export interface Picture extends Drawing {
  readonly drawing: Drawing;
  readonly palette: Palette;
  readonly card: (box: number) => Card;
  readonly label: EdgeLabels;
  readonly tints: Tints;
  readonly selected: Emphasis | null;
  /** Whatever it leaves out is faded. */
  readonly highlighted: Emphasis | null;
}

export interface Painting extends Picture {
  readonly pen: Pen;
  readonly to: Projection;
}

export const FADED = 0.25;

/** How much of a tint's colour shows behind nodes, and where there is nothing else to see of them. */
export const STRENGTH = { region: 0.13, alarm: 0.24, far: 0.65, lightest: 0.38 };

/** The least zoom at which each can be made out. */
export const VISIBLE_FROM = { titles: 0.36, details: 0.55, arrows: 0.3, regions: 0.3 };

export function regionColor({ palette, tints }: Picture, tint: number): string | null {
  const css = tints.colors[tint];
  if (!css) return null;
  // Mixed this thinly, the strong green would turn grey.
  if (css === 'var(--supported)' && !tints.isOverlay) return palette.color('var(--supported-line)', 0.42);
  return palette.color(css, STRENGTH.alarm);
}
