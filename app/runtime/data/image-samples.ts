/** A folder of pictures. */
import { basename, join } from 'node:path';
import { rawTensor } from '../../model/onnx/make.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { colourOf, elementAt, type ImageInput } from './image-input.ts';
import { decodeImage } from './images/decode-image.ts';
import { describeImageSettings } from './images/image-settings.ts';
import { fitPixels, toGrey } from './images/pixels.ts';
import { fitTensor } from './model-inputs.ts';
import type { SampleSource } from './sample-source.ts';
import { openFile, readBytes, unusable } from './stored-bytes.ts';

const MOST_FILE_BYTES = 2 ** 28;

/** `files` are relative to `folder`. */
export function imageSamples(image: ImageInput, folder: string, files: readonly string[]): SampleSource {
  const { input, settings, channelCount } = image;
  const batch = input.shape?.[0];
  const stacking = { inputs: new Set([input.name]), fixedSize: typeof batch === 'number' ? batch : null };
  return {
    place: basename(folder),
    count: files.length,
    notes: [describeImageSettings(settings, channelCount)],
    stacking: input.shape?.length === 3 ? null : stacking,
    name: (sample) => files[sample]!,
    async *read(samples) {
      for (const sample of samples) yield [await readImage(join(folder, files[sample]!), image)];
    },
  };
}

async function readImage(path: string, { input, channelCount, settings }: ImageInput): Promise<Tensor> {
  const file = await openFile(path);
  if (file.size > MOST_FILE_BYTES) throw unusable(path, 'an image may have at most 256 MiB');
  const decoded = await decodeImage(await readBytes(file, 0, file.size));
  if (typeof decoded === 'string') throw unusable(path, decoded);
  const { width, height, data } = fitPixels(channelCount === 1 ? toGrey(decoded) : decoded, settings);
  const { layout, channels, range, mean, std } = settings;
  const values = new Float32Array(width * height * channelCount);
  const at = elementAt(layout, channelCount, width * height);
  for (let channel = 0; channel < channelCount; channel++) {
    const colour = colourOf(channel, channelCount, channels);
    const [shift, scale] = [mean[channel] ?? mean[0]!, std[channel] ?? std[0]!];
    for (let pixel = 0; pixel < width * height; pixel++)
      values[at(pixel, channel)] = ((data[pixel * 4 + colour]! * range) / 255 - shift) / scale;
  }
  const dims = layout === 'nchw' ? [channelCount, height, width] : [height, width, channelCount];
  const tensor = rawTensor(
    '',
    'float32',
    input.shape?.length === 3 ? dims : [1, ...dims],
    new Uint8Array(values.buffer),
  );
  return fitTensor(
    tensor,
    { ...input, shape: input.shape?.length === 4 ? input.shape.with(0, 1) : input.shape },
    path,
  );
}
