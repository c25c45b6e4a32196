/** `--data` and trtexec's `--loadInputs`, for every command that runs a model. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { AppError } from '../../app/base/errors.ts';
import { resolveTypedPath } from '../../app/base/files/typed-path.ts';
import type { DataChoice } from '../../app/runtime/data/data-choice.ts';
import {
  CHANNEL_ORDERS,
  IMAGE_FILTERS,
  IMAGE_FITS,
  IMAGE_LAYOUTS,
  type ImageChoices,
  NORMALISATION_NAMES,
  parseChannelNumbers,
  parseImageSize,
} from '../../app/runtime/data/images/image-settings.ts';
import { parseInputFiles, parseWholeNumber } from '../../app/runtime/profiles/shape-flags.ts';

interface Options {
  readonly data?: string;
  readonly loadInputs?: string;
  readonly imageSize?: Pick<ImageChoices, 'height' | 'width'>;
  readonly imageFit?: ImageChoices['fit'];
  readonly imageResize?: number;
  readonly imageFilter?: ImageChoices['filter'];
  readonly imageLayout?: ImageChoices['layout'];
  readonly imageChannels?: ImageChoices['channels'];
  readonly imageNorm?: ImageChoices['normalisation'];
  readonly imageMean?: number[];
  readonly imageStd?: number[];
}

function parsed<T>(parse: (text: string) => T | null, example: string) {
  return (text: string): T => {
    const value = parse(text);
    if (value === null) throw new InvalidArgumentError(`Write it as ${example}.`);
    return value;
  };
}

export function addDataOptions(command: Command): Command {
  const numbers = parsed(parseChannelNumbers, '0.5 or 0.485,0.456,0.406');
  const forImages = [
    new Option('--image-size <HxW>', 'where the model leaves it open (default: 224x224)').argParser(
      parsed(parseImageSize, '224 or 480x640'),
    ),
    new Option('--image-fit <how>', 'how an image gets that size (default: crop)').choices(IMAGE_FITS),
    new Option(
      '--image-resize <side>',
      'the shorter side before the crop (default: 256 for 224x224)',
    ).argParser(parsed(parseWholeNumber, '256')),
    new Option('--image-filter <name>', 'for resizing (default: bilinear)').choices(IMAGE_FILTERS),
    new Option('--image-layout <order>', 'where the shape of the input admits both').choices(IMAGE_LAYOUTS),
    new Option('--image-channels <order>', 'the order of the colours (default: rgb)').choices(CHANNEL_ORDERS),
    new Option('--image-norm <name>', 'the normalisation (default: imagenet)').choices(NORMALISATION_NAMES),
    new Option('--image-mean <list>', "in place of the normalisation's mean").argParser(numbers),
    new Option('--image-std <list>', "in place of the normalisation's standard deviation").argParser(numbers),
  ];
  command
    .option(
      '--data <path>',
      'real inputs: a .npz or .npy file, or a folder of them, of ONNX test sets or of images',
    )
    .addOption(
      new Option(
        '--loadInputs <list>',
        'a .npy, .pb or raw file for each input, as image:cat.npy,mask:mask.bin',
      ).conflicts('data'),
    );
  for (const option of forImages) command.addOption(option.helpGroup('For --data with a folder of images:'));
  return command;
}

export function readDataOptions(command: Command): DataChoice | null {
  const options = command.opts<Options>();
  const image: ImageChoices = {
    ...options.imageSize,
    fit: options.imageFit,
    shorterSide: options.imageResize,
    filter: options.imageFilter,
    layout: options.imageLayout,
    channels: options.imageChannels,
    normalisation: options.imageNorm,
    mean: options.imageMean,
    std: options.imageStd,
  };
  if (options.data !== undefined) return { path: resolveTypedPath(options.data), image };
  if (Object.values(image).some((value) => value !== undefined))
    throw new AppError('bad-option', 'The --image options need --data with a folder of images.');
  if (options.loadInputs === undefined) return null;
  return {
    files: parseInputFiles(options.loadInputs).map(({ name, path }) => ({
      name,
      path: resolveTypedPath(path),
    })),
  };
}
