/** What the first samples look like to the model. */
import { PNG } from 'pngjs';
import { AppError } from '../../base/errors.ts';
import type { Model, Tensor } from '../../model/onnx/model.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import type { DataChoice } from './data-choice.ts';
import type { DataSet } from './data-set.ts';
import type { DataLook, DataSummary, ImageForm } from './data-summary.ts';
import { colourOf, elementAt, findImageInputs, imageInputOf, layoutsOf } from './image-input.ts';
import type { ImageChoices, ImageSettings } from './images/image-settings.ts';
import { modelInputs } from './model-inputs.ts';
import { holdsImages, openData } from './open-data.ts';

const SHOWN_SAMPLES = 6;
/** A larger picture is thinned out to about this many pixels a side. */
const LONGEST_SIDE = 448;

export async function lookAtData(
  model: Model,
  original: Model,
  choice: DataChoice,
  signal: AbortSignal,
): Promise<DataLook> {
  let image: ImageForm | null = null;
  try {
    if ('path' in choice && (await holdsImages(choice.path))) {
      // Settings that are refused leave the defaults in the form.
      image = imageForm(model, {});
      image = imageForm(model, choice.image ?? {});
    }
    const data = await openData(model, image || 'files' in choice ? choice : { path: choice.path }, {
      original,
    });
    return { image, summary: await summarise(model, data, image?.settings ?? null, signal), reason: null };
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    return { image, summary: null, reason: error.message };
  }
}

function imageForm(model: Model, choices: ImageChoices): ImageForm {
  const { input, ...form } = imageInputOf(modelInputs(model), choices);
  return { ...form, layouts: layoutsOf(input.shape) };
}

async function summarise(
  model: Model,
  data: DataSet,
  settings: ImageSettings | null,
  signal: AbortSignal,
): Promise<DataSummary> {
  const pictured = findImageInputs(modelInputs(model)).find(({ name }) => !data.madeUpInputs.includes(name));
  const inputs = new Map<string, DataSummary['inputs'][number]>();
  const pictures = [];
  for await (const batch of data.filter((position) => position < SHOWN_SAMPLES).batches({ signal })) {
    for (const tensor of batch.inputs) {
      const { name, dtype, dims: shape } = tensor;
      const known = inputs.get(name) ?? {
        name,
        dtype,
        shape,
        range: null,
        madeUp: data.madeUpInputs.includes(name),
      };
      const range = rangeOf(readNumbers(tensor), known.range);
      inputs.set(name, { ...known, range });
      for (const [row, sample] of name === pictured?.name && range ? batch.samples.entries() : []) {
        const png = pictureOf(tensor, row, settings, range!);
        if (png) pictures.push({ name: data.sampleName(sample), png });
      }
    }
  }
  return { description: data.description, notes: data.notes, inputs: [...inputs.values()], pictures };
}

function rangeOf(values: Float64Array, known: readonly [number, number] | null): [number, number] | null {
  let [least, most] = known ?? [Infinity, -Infinity];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    least = Math.min(least, value);
    most = Math.max(most, value);
  }
  return least <= most ? [least, most] : null;
}

/** An array's normalisation is not known, so its range is spread from black to white. Null when it is no picture. */
function pictureOf(
  tensor: Tensor,
  row: number,
  settings: ImageSettings | null,
  [least, most]: readonly [number, number],
) {
  const layout = settings?.layout ?? layoutsOf(tensor.dims)[0];
  if (!layout) return null;
  const [channelCount = 0, height = 0, width = 0] = (layout === 'nchw' ? [-3, -2, -1] : [-1, -3, -2]).map(
    (axis) => tensor.dims.at(axis),
  );
  // A batch of one sequence, such as [1, 128, 384], has the shape of a grey picture too.
  if (!settings && ((tensor.dims.length === 3 && channelCount === 1) || Math.min(height, width) < 8))
    return null;
  const values = readNumbers(tensor).subarray(row * channelCount * height * width);
  const at = elementAt(layout, channelCount, height * width);
  const step = Math.ceil(Math.max(height, width) / LONGEST_SIDE);
  const png = new PNG({ width: Math.ceil(width / step), height: Math.ceil(height / step) });
  const pixels = new Uint8ClampedArray(png.data.length).fill(255);
  for (let colour = 0; colour < 3; colour++) {
    const channel = channelCount === 1 ? 0 : colourOf(colour, channelCount, settings?.channels ?? 'rgb');
    const of = (numbers: readonly number[]) => numbers[channel] ?? numbers[0]!;
    const toShare = (value: number) =>
      settings
        ? (value * of(settings.std) + of(settings.mean)) / settings.range
        : (value - least) / (most - least);
    for (let y = 0, to = colour; y < height; y += step)
      for (let x = 0; x < width; x += step, to += 4)
        pixels[to] = 255 * toShare(values[at(y * width + x, channel)]!);
  }
  png.data.set(pixels);
  return PNG.sync.write(png, { filterType: 0, deflateLevel: 1 }).toString('base64');
}
