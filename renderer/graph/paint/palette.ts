/** The theme's colours as plain `#rrggbb`, which a canvas and an SVG file both take. */
export interface Palette {
  readonly font: string;
  readonly background: string;
  /** Takes a CSS colour or `var(--token)`. Below full strength it is mixed with the background. */
  color(css: string, strength?: number): string;
}

/** Holds for the theme in force. */
export function readPalette(): Palette {
  const style = getComputedStyle(document.documentElement);
  const resolve = (css: string) =>
    css.replace(/var\((--[\w-]+)\)/g, (_, name: string) => style.getPropertyValue(name));
  const background = resolve('var(--bg-canvas)');
  const probe = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })!;
  const mix = (css: string, strength: number) => {
    probe.globalAlpha = 1;
    probe.fillStyle = background;
    probe.fillRect(0, 0, 1, 1);
    probe.globalAlpha = strength;
    probe.fillStyle = resolve(css);
    probe.fillRect(0, 0, 1, 1);
    const [red, green, blue] = probe.getImageData(0, 0, 1, 1).data;
    return `#${((red! << 16) | (green! << 8) | blue!).toString(16).padStart(6, '0')}`;
  };

  const mixed = new Map<number, Map<string, string>>();
  return {
    font: resolve('var(--font-ui)'),
    background,
    color(css, strength = 1) {
      let colors = mixed.get(strength);
      if (!colors) mixed.set(strength, (colors = new Map()));
      let color = colors.get(css);
      if (!color) colors.set(css, (color = mix(css, strength)));
      return color;
    },
  };
}
