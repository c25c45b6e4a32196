import { dirname } from 'node:path';
import { PNG } from 'pngjs';
import { expect, test } from 'vitest';
import { pngFile } from '../../../e2e/testing/data-files.ts';
import { scratchFile } from '../../../e2e/testing/scratch.ts';
import { makeModel, tensorInfo } from '../../model/onnx/make.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { orient } from './images/pixels.ts';
import { lookAtData } from './look-at-data.ts';
import { openData } from './open-data.ts';

const pattern = pngFile(11, 6, (x, y) =>
  [x * 37 + y * 11, x * y * 5, 255 - x * 20 - y * 3].map((value) => value % 256),
);
/** The same pattern, saved by Pillow with the EXIF orientation 6. */
const turnedJpeg = Buffer.from(
  '/9j/4AAQSkZJRgABAQAAAQABAAD/4QAiRXhpZgAATU0AKgAAAAgAAQESAAMAAAABAAYAAAAAAAD/2wBDABALDA4MChAODQ4SERATGCgaGBYWGDEjJR0oOjM9PDkzODdASFxOQERXRTc4UG1RV19iZ2hnPk1xeXBkeFxlZ2P/2wBDARESEhgVGC8aGi9jQjhCY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2P/wAARCAAGAAsDASIAAhEBAxEB/8QAFQABAQAAAAAAAAAAAAAAAAAAAAX/xAAfEAABAwMFAAAAAAAAAAAAAAABAAIDBBEhBQYiUZH/xAAUAQEAAAAAAAAAAAAAAAAAAAAC/8QAHBEAAgICAwAAAAAAAAAAAAAAAgMAAQUhEUHB/9oADAMBAAIRAxEAPwCVp9EyWjeXAG7be4ViHbUDoWnjkdIiGZcwWavuJzTExEb1x7c//9k=',
  'base64',
);
const orange = (alpha = 255) => pngFile(4, 2, () => [255, 102, 0, alpha]);

const modelOf = (dtype, shape) => makeModel({ inputs: [tensorInfo('image', dtype, shape)] });

async function read(bytes, shape, image = {}, dtype = 'uint8') {
  const data = await openData(modelOf(dtype, shape), { path: dirname(scratchFile('a.PNG', bytes)), image });
  for await (const { inputs } of data.batches())
    return { dims: inputs[0].dims, values: [...readNumbers(inputs[0])] };
  throw new Error('There was no batch.');
}

// The expected values are Pillow's and torchvision's.
test.each([
  [
    'Resize and CenterCrop',
    pattern,
    3,
    { shorterSide: 3 },
    [183, 18, 153, 74, 26, 108, 195, 63, 148, 87, 91, 103],
  ],
  [
    'a bicubic resize',
    pattern,
    3,
    { fit: 'stretch', filter: 'bicubic' },
    [108, 14, 202, 116, 43, 102, 128, 48, 193, 119, 145, 93],
  ],
  ['a conversion to grey', pattern, 1, { fit: 'stretch' }, [65, 72, 90, 126]],
  [
    'a turned JPEG',
    turnedJpeg,
    3,
    { fit: 'stretch' },
    [121, 54, 186, 111, 19, 198, 131, 125, 118, 119, 43, 108],
  ],
])('gives the same bytes as Pillow for %s', async (_, bytes, channels, image, expected) => {
  expect((await read(bytes, [1, 2, 2, channels], image)).values).toEqual(expected);
});

test('sets each EXIF orientation upright', () => {
  const data = Uint8Array.from({ length: 24 }, (_, at) => 1 + (at >> 2));
  const turned = [1, 2, 3, 4, 5, 6, 7, 8].map((way) =>
    orient({ width: 3, height: 2, data }, way)
      .data.filter((_, at) => at % 4 === 0)
      .join(''),
  );
  expect(turned).toEqual(['123456', '321654', '654321', '456123', '142536', '415263', '635241', '362514']);
});

test('normalises as for ImageNet, in the order of the channels, and drops alpha', async () => {
  const rgb = [(1 - 0.485) / 0.229, (0.4 - 0.456) / 0.224, -0.406 / 0.225].map(Math.fround);
  expect((await read(orange(0), ['n', 3, 1, 1], {}, 'float32')).values).toEqual(rgb);
  expect((await read(orange(), ['n', 3, 1, 1], { channels: 'bgr' }, 'float32')).values).toEqual(
    rgb.toReversed(),
  );
  const caffe = { channels: 'bgr', normalisation: '0-255', mean: [104, 117, 123] };
  expect(await read(orange(), [3, 1, 1], caffe, 'float16')).toEqual({
    dims: [3, 1, 1],
    values: [-104, -15, 132],
  });
});

test('pads to a fixed size, and chooses or keeps an open one', async () => {
  const grey = pngFile(4, 2, () => [9, 9, 9], 0);
  const padded = await read(grey, [1, 1, 4, 4], { fit: 'pad' });
  expect(padded.values).toEqual([114, 9, 9, 114].flatMap((value) => Array(4).fill(value)));
  expect((await read(grey, ['n', 'channels', 'h', 'w'])).dims).toEqual([1, 3, 224, 224]);
  expect((await read(turnedJpeg, ['n', 'h', 'w', 3], { fit: 'none' })).dims).toEqual([1, 11, 6, 3]);
});

test('finds images in subfolders, passes over other files, and batches only those of one size', async () => {
  const path = dirname(scratchFile('labels.npy', 'stray'));
  for (const name of ['cats/1.png', 'cats/2.JPG']) scratchFile(name, orange(), path);
  scratchFile('dogs/1.jpeg', turnedJpeg, path);
  scratchFile('dogs/._1.jpeg', 'macOS', path);
  const data = await openData(modelOf('float32', ['n', 3, 'h', 'w']), { path, image: { fit: 'none' } });
  const batches = [];
  for await (const { samples } of data.batches({ batchSize: 8 })) batches.push(samples.map(data.sampleName));
  expect(batches).toEqual([['cats/1.png', 'cats/2.JPG'], ['dogs/1.jpeg']]);
  expect(data.notes[1]).toBe('1 other file is not used: labels.npy.');
});

const huge = Buffer.from(orange()).fill(0x7f, 16, 24);
test.each([
  [turnedJpeg.subarray(0, -20), {}, /a\.PNG as an input: the image is cut short/],
  [turnedJpeg.subarray(0, 100), {}, 'the image is damaged'],
  [pattern.subarray(0, -20), {}, 'cut short'],
  [huge, {}, 'the limit is 67,108,864 pixels'],
  [Buffer.from('<html>'), {}, 'neither a JPEG nor a PNG'],
  [pattern, { height: 4, width: 4 }, 'is [1, 3, 2, 2], so its images cannot be 4x4'],
  [pattern, { layout: 'nhwc' }, 'its layout cannot be NHWC'],
  [pattern, { mean: [1, 2] }, 'The mean has 2 numbers'],
  [pattern, { std: [0] }, 'cannot be 0'],
  [pattern, { normalisation: '0-1' }, 'is not a whole number, and the model takes uint8'],
])(
  'says what is wrong with an image or a setting, and reads the next one (%#)',
  async (bytes, image, message) => {
    await expect(read(bytes, [1, 3, 2, 2], image)).rejects.toThrow(message);
    expect((await read(turnedJpeg, [1, 3, 2, 2])).values).toHaveLength(12);
  },
);

test('needs a model that takes an image', async () => {
  await expect(read(pattern, ['n', 128], {}, 'int64')).rejects.toThrow(
    'this one has none. Its inputs are image [n, 128]',
  );
  await expect(read(pattern, ['batch', 48, 8])).rejects.toThrow('this one has none');
});

test('shows an image from the tensor that the model gets', async () => {
  const model = modelOf('float32', [2, 3, 2, 2]);
  const choice = { path: scratchFile('a.png', orange()), image: { channels: 'bgr' } };
  const { summary } = await lookAtData(model, model, choice, new AbortController().signal);
  const shown = summary.pictures.map(({ png }) => PNG.sync.read(Buffer.from(png, 'base64')));
  expect(shown.map(({ width, data }) => [width, ...data.subarray(0, 4)])).toEqual([[2, 255, 102, 0, 255]]);
});
