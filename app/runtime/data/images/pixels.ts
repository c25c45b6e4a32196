/** Turning, resizing and cropping. Resizing gives the same bytes as Pillow, which most models were trained with. */
import type { ImageSettings } from './image-settings.ts';

/** Rows of RGBA, top to bottom. */
export interface Pixels {
  readonly width: number;
  readonly height: number;
  readonly data: Uint8Array;
}

/** What YOLO's letterbox pads with. */
const PADDING = 114;
/** Pillow's weights are whole numbers with this many bits after the point. */
const WEIGHT_BITS = 22;
const HALF = 1 << (WEIGHT_BITS - 1);

const FILTERS = {
  bilinear: { reach: 1, weight: (distance: number) => Math.max(0, 1 - distance) },
  // Keys' cubic with a = -0.5.
  bicubic: {
    reach: 2,
    weight: (x: number) =>
      x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0,
  },
};

/** Sets a picture upright, by its EXIF orientation from 1 to 8. */
export function orient(pixels: Pixels, orientation: number): Pixels {
  if (!(orientation >= 2 && orientation <= 8)) return pixels;
  const turned = orientation >= 5;
  const [mirrorX, mirrorY] = [[2, 3, 7, 8].includes(orientation), [3, 4, 6, 7].includes(orientation)];
  const [width, height] = turned ? [pixels.height, pixels.width] : [pixels.width, pixels.height];
  const data = new Uint8Array(pixels.data.length);
  for (let y = 0, from = 0; y < pixels.height; y++) {
    for (let x = 0; x < pixels.width; x++) {
      const across = mirrorX ? pixels.width - 1 - x : x;
      const down = mirrorY ? pixels.height - 1 - y : y;
      const to = 4 * (turned ? across * width + down : down * width + across);
      for (let channel = 0; channel < 4; channel++) data[to + channel] = pixels.data[from++]!;
    }
  }
  return { width, height, data };
}

/** Pillow's `convert('L')`: the luma of ITU-R 601. */
export function toGrey({ width, height, data }: Pixels): Pixels {
  const grey = new Uint8Array(data.length);
  for (let at = 0; at < data.length; at += 4)
    grey[at] = (data[at]! * 19595 + data[at + 1]! * 38470 + data[at + 2]! * 7471 + 0x8000) >> 16;
  return { width, height, data: grey };
}

export function fitPixels(pixels: Pixels, settings: ImageSettings): Pixels {
  const { width, height, fit, shorterSide, filter } = settings;
  if (fit === 'none') return pixels;
  if (fit === 'stretch') return resize(pixels, { width, height }, filter);
  if (fit === 'pad') {
    const scale = Math.min(width / pixels.width, height / pixels.height);
    const scaled = (side: number) => Math.max(1, Math.round(side * scale));
    return pad(
      resize(pixels, { width: scaled(pixels.width), height: scaled(pixels.height) }, filter),
      settings,
    );
  }
  // As torchvision's Resize and CenterCrop. A crop that is not square must be covered on both sides.
  const shortest = Math.min(pixels.width, pixels.height);
  const byShorterSide = (side: number) => Math.floor((shorterSide * side) / shortest);
  const cover = Math.max(width / pixels.width, height / pixels.height);
  const covers = byShorterSide(pixels.width) >= width && byShorterSide(pixels.height) >= height;
  const scaled = covers ? byShorterSide : (side: number) => Math.round(side * cover);
  return resize(pixels, { width: scaled(pixels.width), height: scaled(pixels.height) }, filter, settings);
}

type Size = Pick<Pixels, 'width' | 'height'>;

/** With `crop`, only the centre of that size is computed. */
function resize(pixels: Pixels, size: Size, filter: ImageSettings['filter'], crop = size): Pixels {
  const across = resample(pixels, 'width', size.width, crop.width, filter);
  return resample(across, 'height', size.height, crop.height, filter);
}

/** For each pixel that is kept along one axis: the first source pixel that counts, and the weights from there on. */
function kernels(sourceSize: number, size: number, kept: number, filter: ImageSettings['filter']) {
  const { reach, weight } = FILTERS[filter];
  const scale = sourceSize / size;
  // When a picture shrinks, the filter widens so that every pixel counts.
  const spread = Math.max(scale, 1);
  // Python rounds a half to the even number.
  const margin = (size - kept) % 4 === 3 ? (size - kept + 1) / 2 : (size - kept) >> 1;
  return Array.from({ length: kept }, (_, position) => {
    const centre = (position + margin + 0.5) * scale;
    const first = Math.max(0, Math.trunc(centre - reach * spread + 0.5));
    const length = Math.min(sourceSize, Math.trunc(centre + reach * spread + 0.5)) - first;
    const exact = Array.from({ length }, (_, at) => weight(Math.abs((first + at - centre + 0.5) / spread)));
    const total = exact.reduce((sum, value) => sum + value, 0);
    const weights = Int32Array.from(
      exact,
      (value) => (value / total) * 2 ** WEIGHT_BITS + Math.sign(value) / 2,
    );
    return { first, weights };
  });
}

function resample(
  pixels: Pixels,
  axis: keyof Size,
  size: number,
  kept: number,
  filter: ImageSettings['filter'],
): Pixels {
  if (pixels[axis] === size && size === kept) return pixels;
  const across = axis === 'width';
  const [width, height] = across ? [kept, pixels.height] : [pixels.width, kept];
  const along = kernels(pixels[axis], size, kept, filter);
  const data = new Uint8ClampedArray(width * height * 4);
  const { data: source, width: sourceWidth } = pixels;
  const step = across ? 4 : sourceWidth * 4;
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const { first, weights } = along[across ? x : y]!;
      let from = 4 * (across ? y * sourceWidth + first : first * sourceWidth + x);
      let red = HALF,
        green = HALF,
        blue = HALF,
        alpha = HALF;
      for (let at = 0; at < weights.length; at++, from += step) {
        const weight = weights[at]!;
        red += source[from]! * weight;
        green += source[from + 1]! * weight;
        blue += source[from + 2]! * weight;
        alpha += source[from + 3]! * weight;
      }
      data[to++] = red >> WEIGHT_BITS;
      data[to++] = green >> WEIGHT_BITS;
      data[to++] = blue >> WEIGHT_BITS;
      data[to++] = alpha >> WEIGHT_BITS;
    }
  }
  return { width, height, data: new Uint8Array(data.buffer) };
}

function pad(pixels: Pixels, { width, height }: Size): Pixels {
  const data = new Uint8Array(width * height * 4).fill(PADDING);
  const [left, top, rowBytes] = [
    (width - pixels.width) >> 1,
    (height - pixels.height) >> 1,
    pixels.width * 4,
  ];
  for (let y = 0; y < pixels.height; y++)
    data.set(pixels.data.subarray(y * rowBytes, (y + 1) * rowBytes), ((top + y) * width + left) * 4);
  return { width, height, data };
}
