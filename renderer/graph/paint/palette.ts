import { memoize } from '../../../app/base/per-owner.ts';

/** The theme's colours as plain `#rrggbb`, which a canvas and an SVG file both take. */
export interface Palette {
  readonly font: string;
  readonly background: string;
  /** Takes an opaque CSS colour or `var(--token)`. Below full strength it is mixed with the background. */
  color(css: string, strength?: number): string;
}

/** Holds for the theme in force. */
export function readPalette(): Palette {
  const style = getComputedStyle(document.documentElement);
  const resolve = (css: string) =>
    css.replace(/var\((--[\w-]+)\)/g, (_, name: string) => style.getPropertyValue(name));
  const background = resolve('var(--bg-canvas)');
  // A canvas reads any CSS colour, and gives an opaque one back as `#rrggbb`.
  const probe = new OffscreenCanvas(1, 1).getContext('2d')!;
  const valueOf = (css: string) => {
    probe.fillStyle = resolve(css);
    return Number.parseInt(probe.fillStyle.slice(1), 16);
  };
  const behind = valueOf(background);
  const mix = (css: string, strength: number) => {
    const value = valueOf(css);
    const channel = (shift: number) =>
      Math.round(((value >> shift) & 255) * strength + ((behind >> shift) & 255) * (1 - strength)) << shift;
    return `#${(channel(16) | channel(8) | channel(0)).toString(16).padStart(6, '0')}`;
  };

  const mixerOf = memoize((strength: number) => memoize((css: string) => mix(css, strength)));
  return {
    font: resolve('var(--font-ui)'),
    background,
    color: (css, strength = 1) => mixerOf(strength)(css),
  };
}
