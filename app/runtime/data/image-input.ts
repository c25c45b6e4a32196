/** Which input takes pictures, and in what form. */
import { AppError } from '../../base/errors.ts';
import { isFloat } from '../../model/onnx/data-type.ts';
import type { Dim } from '../../model/onnx/model.ts';
import { roleOfName } from '../profiles/dimension-role.ts';
import { describeShape } from '../profiles/profile.ts';
import {
  type ImageChoices,
  type ImageSettings,
  namedNormalisation,
  type NormalisationName,
} from './images/image-settings.ts';
import type { ModelInput } from './model-inputs.ts';

export interface ImageInput {
  readonly input: ModelInput;
  readonly channelCount: number;
  readonly settings: ImageSettings;
  /** Whether the model fixes the height and the width. */
  readonly fixedSize: boolean;
  readonly normalisation: NormalisationName;
}

const CHANNEL_COUNTS: readonly Dim[] = [1, 3, 4];
/** ImageNet's classifiers see the central 224 pixels of 256. */
const [USUAL_SIDE, USUAL_SHORTER_SIDE] = [224, 256];
const LONGEST_SIDE = 8192;

function refuse(message: string): never {
  throw new AppError('bad-input', message);
}

/** The layouts that a shape admits, the likelier one first. */
export function layoutsOf(shape: readonly Dim[] | null): ImageSettings['layout'][] {
  if (shape && shape.length !== 3 && shape.length !== 4) return [];
  const likelihood = (dim: Dim) => {
    if (typeof dim === 'number') return CHANNEL_COUNTS.includes(dim) ? 2 : 0;
    if (/channel|^c$/i.test(dim ?? '')) return 2;
    return roleOfName(dim ?? '') === 'batch' ? 0 : 1;
  };
  const [first, last] = [likelihood(shape?.at(-3) ?? null), likelihood(shape?.at(-1) ?? null)];
  const layouts = [...(first ? ['nchw' as const] : []), ...(last ? ['nhwc' as const] : [])];
  return last > first ? layouts.toReversed() : layouts;
}

/** The inputs that have the rank, the channels and the type of a picture. */
export function findImageInputs(inputs: readonly ModelInput[]): ModelInput[] {
  const suited = inputs.filter(
    ({ shape, dtype }) =>
      layoutsOf(shape).length > 0 && (dtype === null || dtype === 'uint8' || isFloat(dtype)),
  );
  // A mask or a sequence of features may have the same rank.
  const inColour = suited.filter(({ shape }) => shape?.at(-3) === 3 || shape?.at(-1) === 3);
  const withBatch = suited.filter(({ shape }) => shape?.length === 4);
  return [inColour, withBatch].find((some) => some.length > 0) ?? suited;
}

export function imageInputOf(inputs: readonly ModelInput[], choices: ImageChoices): ImageInput {
  const candidates = findImageInputs(inputs);
  const [input] = candidates;
  if (!input || candidates.length > 1) {
    const listed = (input ? candidates : inputs).map(({ name, shape }) =>
      `${name} ${shape ? describeShape(shape) : ''}`.trim(),
    );
    refuse(
      `A folder of images needs a model with one image input, and this one has ${input ? 'several' : 'none'}. Its inputs are ${listed.join(', ') || 'none'}. Give their values in a .npz file.`,
    );
  }
  const takes = `The input ${input.name} is ${describeShape(input.shape ?? [])}`;
  const layouts = layoutsOf(input.shape);
  const { layout = layouts[0]!, fit = 'crop', filter = 'bilinear', channels = 'rgb' } = choices;
  if (!layouts.includes(layout)) refuse(`${takes}, so its layout cannot be ${layout.toUpperCase()}.`);
  const fixed = (axis: number) => {
    const dim = input.shape?.at(axis);
    return typeof dim === 'number' ? dim : undefined;
  };
  const [channelCount = 3, fixedHeight, fixedWidth] = (layout === 'nchw' ? [-3, -2, -1] : [-1, -3, -2]).map(
    fixed,
  );
  const { height = fixedHeight ?? USUAL_SIDE, width = fixedWidth ?? USUAL_SIDE } = choices;
  if ((fixedHeight ?? height) !== height || (fixedWidth ?? width) !== width)
    refuse(`${takes}, so its images cannot be ${height}x${width}.`);
  const smallest = Math.min(height, width);
  const { shorterSide = height === USUAL_SIDE && width === USUAL_SIDE ? USUAL_SHORTER_SIDE : smallest } =
    choices;
  if (
    ![height, width, shorterSide].every((side) => Number.isInteger(side) && side >= 1 && side <= LONGEST_SIDE)
  )
    refuse(`A side of an image must be a whole number from 1 to ${LONGEST_SIDE}.`);
  if (fit === 'crop' && shorterSide < smallest)
    refuse(
      `An image with a shorter side of ${shorterSide} is too small to be cropped to ${height}x${width}.`,
    );

  const usual = input.dtype === 'uint8' ? '0-255' : channelCount === 3 ? 'imagenet' : '0-1';
  const { normalisation = usual } = choices;
  const named = namedNormalisation(normalisation, channels);
  const { mean = named.mean, std = named.std } = choices;
  for (const [name, { length }] of Object.entries({ mean, std })) {
    if (length !== 1 && length !== channelCount)
      refuse(
        `The ${name} has ${length} numbers. Give one, or one for each of the input's ${channelCount} channels.`,
      );
  }
  if (std.includes(0)) refuse('The std divides the values, so it cannot be 0.');
  return {
    input,
    channelCount,
    normalisation,
    fixedSize: fixedHeight !== undefined && fixedWidth !== undefined,
    settings: { height, width, fit, shorterSide, filter, layout, channels, range: named.range, mean, std },
  };
}

/** Where channel `channel` of pixel `pixel` lies in one image's elements. */
export function elementAt(layout: ImageSettings['layout'], channelCount: number, pixelCount: number) {
  return (pixel: number, channel: number) =>
    layout === 'nchw' ? channel * pixelCount + pixel : pixel * channelCount + channel;
}

/** Which byte of an RGBA pixel a channel of the tensor holds. */
export function colourOf(channel: number, channelCount: number, order: ImageSettings['channels']): number {
  return order === 'bgr' && channelCount >= 3 && channel < 3 ? 2 - channel : channel;
}
