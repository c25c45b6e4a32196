import { useLayoutEffect, useRef, useState } from 'react';
import { readPalette, type Palette } from '../../graph/paint/palette.ts';
import { useTheme } from '../../theme/theme.ts';

export type Paint = (pen: CanvasRenderingContext2D, width: number, height: number, palette: Palette) => void;

/** Paints a canvas in CSS pixels, and again when `paint`, its size or the theme changes. */
export function useCanvas(paint: Paint) {
  const ref = useRef<HTMLCanvasElement>(null);
  const theme = useTheme((state) => state.theme);
  const [size, setSize] = useState<DOMRectReadOnly | null>(null);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setSize(entry!.contentRect));
    observer.observe(ref.current!);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (!size || !theme) return;
    const canvas = ref.current!;
    canvas.width = Math.round(size.width * devicePixelRatio);
    canvas.height = Math.round(size.height * devicePixelRatio);
    const pen = canvas.getContext('2d')!;
    pen.scale(devicePixelRatio, devicePixelRatio);
    paint(pen, size.width, size.height, readPalette());
  }, [paint, size, theme]);
  return ref;
}

/** Where the pointer is in its element, from 0 to just under 1 in each direction. */
export function pointerShare({ currentTarget, clientX, clientY }: React.MouseEvent): {
  x: number;
  y: number;
} {
  const { left, top, width, height } = currentTarget.getBoundingClientRect();
  const within = (share: number) => Math.min(Math.max(share, 0), 1 - 1e-9);
  return { x: within((clientX - left) / width), y: within((clientY - top) / height) };
}
