/** How a picture becomes a tensor. Plain data and pure functions, shared with the screen. */
export const IMAGE_FITS = ['crop', 'stretch', 'pad', 'none'] as const;
export const IMAGE_FILTERS = ['bilinear', 'bicubic'] as const;
export const IMAGE_LAYOUTS = ['nchw', 'nhwc'] as const;
export const CHANNEL_ORDERS = ['rgb', 'bgr'] as const;

/** A value is `(pixel × range / 255 − mean) / std`. A list has one number, or one for each of the tensor's channels. */
export interface Normalisation {
  readonly range: 1 | 255;
  readonly mean: readonly number[];
  readonly std: readonly number[];
}

export interface ImageSettings extends Normalisation {
  readonly height: number;
  readonly width: number;
  readonly fit: (typeof IMAGE_FITS)[number];
  /** For `crop`: what the picture's shorter side is resized to, before its centre is cut out. */
  readonly shorterSide: number;
  readonly filter: (typeof IMAGE_FILTERS)[number];
  readonly layout: (typeof IMAGE_LAYOUTS)[number];
  readonly channels: (typeof CHANNEL_ORDERS)[number];
}

/** In RGB order. ImageNet's are torchvision's, and CLIP's are those of OpenAI's release. */
const NORMALISATIONS = {
  imagenet: { range: 1, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] },
  clip: { range: 1, mean: [0.48145466, 0.4578275, 0.40821073], std: [0.26862954, 0.26130258, 0.27577711] },
  '0-1': { range: 1, mean: [0], std: [1] },
  signed: { range: 1, mean: [0.5], std: [0.5] },
  '0-255': { range: 255, mean: [0], std: [1] },
} as const satisfies Record<string, Normalisation>;

export type NormalisationName = keyof typeof NORMALISATIONS;
export const NORMALISATION_NAMES = Object.keys(NORMALISATIONS) as NormalisationName[];

export function namedNormalisation(
  name: NormalisationName,
  channels: ImageSettings['channels'],
): Normalisation {
  const { range, mean, std }: Normalisation = NORMALISATIONS[name];
  return channels === 'bgr'
    ? { range, mean: mean.toReversed(), std: std.toReversed() }
    : { range, mean, std };
}

/** What the user set. The rest follows from the model. `mean` and `std` override those of the named normalisation. */
export interface ImageChoices extends Partial<Omit<ImageSettings, 'range'>> {
  readonly normalisation?: NormalisationName;
}

/** `0.5` or `0.485, 0.456, 0.406`. Null for anything else. */
export function parseChannelNumbers(text: string): number[] | null {
  const numbers = text
    .replace(/^\s*[[(]|[\])]\s*$/g, '')
    .split(',')
    .map((part) => (part.trim() ? Number(part) : NaN));
  return numbers.every(Number.isFinite) ? numbers : null;
}

export function describeImageSettings(settings: ImageSettings, channelCount: number): string {
  const { height, width, fit, shorterSide, filter, layout, channels, range, mean, std } = settings;
  const size = `${height}x${width}`;
  const fitting = {
    crop: `resized to a shorter side of ${shorterSide} (${filter}) and cropped to ${size}`,
    stretch: `stretched to ${size} (${filter})`,
    pad: `resized to fit ${size} (${filter}) and padded with grey`,
    none: 'kept at its own size',
  }[fit];
  const order = channelCount === 1 ? 'grey' : channels.toUpperCase() + (channelCount === 4 ? 'A' : '');
  const plain = mean.every((value) => value === 0) && std.every((value) => value === 1);
  const normalised = plain
    ? ''
    : `, normalised with the mean ${mean.join(', ')} and the std ${std.join(', ')}`;
  return `Each image is ${fitting}. It is ${layout.toUpperCase()} and ${order}, with values from 0 to ${range}${normalised}.`;
}

/** `224`, or the height and the width as `480x640`. Null for anything else. */
export function parseImageSize(text: string): Pick<ImageSettings, 'height' | 'width'> | null {
  const [, height, width = height] = /^\s*(\d+)(?:\s*[x×,]\s*(\d+))?\s*$/i.exec(text) ?? [];
  return height ? { height: Number(height), width: Number(width) } : null;
}
