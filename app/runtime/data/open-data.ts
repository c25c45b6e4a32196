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
import { madeUpData, type MadeUpOptions, withMadeUpInputs, withoutMadeUpInputs } from './made-up-data.ts';
import { type ModelInput, modelInputs } from './model-inputs.ts';
import { matchArrays, openArrayFile } from './named-arrays.ts';
import { dataSetOf, oneSample, type SampleSource } from './sample-source.ts';
import { separateSamples } from './separate-samples.ts';
import { stackedSamples } from './stacked-samples.ts';
import { openFile, statFile, type StoredBytes } from './stored-bytes.ts';

export interface OpenOptions extends Omit<MadeUpOptions, 'given'> {
  /** The model that the data was saved for, where a fix has added inputs since. Those are made up. */
  readonly original?: Model;
  /** Batches hold only the user's inputs, for a caller that makes up the others to suit an engine or a proof. */
  readonly onlyGiven?: boolean;
}

/** Throws an `AppError` when the data does not suit the model. The options serve the inputs that are made up. */
export async function openData(
  model: Model,
  choice: DataChoice | null,
  options: OpenOptions = {},
): Promise<DataSet> {
  if (!choice) return madeUpData(model, options);
  if ('files' in choice) {
    const given = await readInputFiles(model, choice.files, options.shapes);
    const place = choice.files.map(({ path }) => basename(path)).join(', ');
    return options.onlyGiven
      ? dataSetOf(withoutMadeUpInputs(oneSample(given, place), given, model))
      : madeUpData(model, { ...options, given }, place);
  }
  const known = new Set(modelInputs(options.original ?? model).map(({ name }) => name));
  const inputs = modelInputs(model).filter(({ name }) => known.has(name));
  const { source, covered } = await openPath(inputs, choice.path, choice.image ?? {});
  const data = dataSetOf(
    (options.onlyGiven ? withoutMadeUpInputs : withMadeUpInputs)(source, covered, model),
  );
  // Most faults are in every sample, and should be told before a long job starts.
  for await (const _ of data.filter((position) => position === 0).batches());
  return data;
}

export async function holdsImages(path: string): Promise<boolean> {
  return (await contentsOf(path))?.contents.kind === 'images';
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

async function openPath(
  inputs: readonly ModelInput[],
  path: string,
  choices: ImageChoices,
): Promise<{ source: SampleSource; covered: readonly ModelInput[] }> {
  const found = await contentsOf(path);
  if (!inputs.length) throw new AppError('bad-input', `The model has no inputs, so it cannot use ${path}.`);
  const complete = (source: SampleSource, covered = inputs) => {
    const notes = [...(source.notes ?? []), ...(found?.contents.notes ?? [])];
    return { source: { ...source, notes }, covered };
  };
  if (found?.contents.kind === 'images') {
    const image = imageInputOf(inputs, choices);
    return complete(imageSamples(image, found.folder, found.contents.samples), [image.input]);
  }
  if (Object.values(choices).some((value) => value !== undefined))
    throw new AppError(
      'bad-option',
      `The image settings are for a folder of images, and ${path} holds arrays.`,
    );
  if (!found) return complete(stackedSamples(await openArrayFile(path, inputs), inputs, path));

  const { folder, contents } = found;
  const isFileForEachInput =
    contents.kind === 'npy' && (inputs.length > 1 || contents.samples.includes(`${inputs[0]!.name}.npy`));
  if (!isFileForEachInput) return complete(separateSamples(contents, inputs, folder));
  const files = new Map<string, StoredBytes>();
  for (const name of contents.samples)
    files.set(name.slice(0, -'.npy'.length), await openFile(join(folder, name)));
  return complete(stackedSamples(await matchArrays(files, inputs, path), inputs, folder));
}
