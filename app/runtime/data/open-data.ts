import { basename, dirname, join, resolve } from 'node:path';
import { AppError } from '../../base/errors.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { DataChoice } from './data-choice.ts';
import type { DataSet } from './data-set.ts';
import { type FolderContents, folderContents, IMAGE_FILE } from './folder-contents.ts';
import { imageInputOf } from './image-input.ts';
import { imageSamples } from './image-samples.ts';
import type { ImageChoices } from './images/image-settings.ts';
import { readInputFiles } from './input-files.ts';
import { madeUpData, type MadeUpOptions } from './made-up-data.ts';
import { modelInputs } from './model-inputs.ts';
import { matchArrays, openArrayFile } from './named-arrays.ts';
import { dataSetOf, type SampleSource } from './sample-source.ts';
import { separateSamples } from './separate-samples.ts';
import { stackedSamples } from './stacked-samples.ts';
import { openFile, statFile } from './stored-bytes.ts';

/** Throws an `AppError` when the data does not suit the model. `madeUp` serves the inputs that the user does not give. */
export async function openData(
  model: Model,
  choice: DataChoice | null,
  madeUp: Omit<MadeUpOptions, 'given'> = {},
): Promise<DataSet> {
  if (!choice) return madeUpData(model, madeUp);
  if ('files' in choice) {
    const given = await readInputFiles(model, choice.files, madeUp.shapes);
    return madeUpData(model, { ...madeUp, given }, choice.files.map(({ path }) => basename(path)).join(', '));
  }
  const data = dataSetOf(await openPath(model, choice.path, choice.image ?? {}));
  // Most faults are in every sample, and should be told before a long job starts.
  for await (const _ of data.filter((position) => position === 0).batches());
  return data;
}

/** The images that a path stands for. Null when it holds other data. */
export async function imagesAt(path: string): Promise<{ folder: string; contents: FolderContents } | null> {
  const found = await contentsOf(path);
  return found?.contents.kind === 'images' ? found : null;
}

/** Null for a file of arrays. One image counts as a folder of one. */
async function contentsOf(path: string): Promise<{ folder: string; contents: FolderContents } | null> {
  if ((await statFile(path)).isDirectory())
    return { folder: resolve(path), contents: await folderContents(path) };
  if (!IMAGE_FILE.test(path)) return null;
  return {
    folder: dirname(resolve(path)),
    contents: { kind: 'images', samples: [basename(path)], notes: [] },
  };
}

async function openPath(model: Model, path: string, choices: ImageChoices): Promise<SampleSource> {
  const inputs = modelInputs(model);
  const found = await contentsOf(path);
  if (!inputs.length) throw new AppError('bad-input', `The model has no inputs, so it cannot use ${path}.`);
  if (found?.contents.kind !== 'images' && Object.values(choices).some((value) => value !== undefined))
    throw new AppError(
      'bad-option',
      `The image settings are for a folder of images, and ${path} holds arrays.`,
    );
  if (!found) return stackedSamples(await openArrayFile(path, inputs), inputs, path);

  const { folder, contents } = found;
  const withNotes = (source: SampleSource) => ({
    ...source,
    notes: [...(source.notes ?? []), ...contents.notes],
  });
  if (contents.kind === 'images')
    return withNotes(imageSamples(model, imageInputOf(inputs, choices), folder, contents.samples));
  const isFileForEachInput =
    contents.kind === 'npy' && (inputs.length > 1 || contents.samples.includes(`${inputs[0]!.name}.npy`));
  if (!isFileForEachInput) return withNotes(separateSamples(contents, inputs, folder));
  const files = await Promise.all(
    contents.samples.map(
      async (name) => [name.slice(0, -'.npy'.length), await openFile(join(folder, name))] as const,
    ),
  );
  return withNotes(stackedSamples(await matchArrays(new Map(files), inputs, path), inputs, folder));
}
