/** Folders in which each file, or each `test_data_set_N`, is one complete set of inputs. */
import { basename, join } from 'node:path';
import { AppError } from '../../base/errors.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { type FolderContents, listFolder, TEST_INPUT_FILE } from './folder-contents.ts';
import { readTensorFile } from './input-files.ts';
import { fitTensor, type ModelInput } from './model-inputs.ts';
import { openArrayFile } from './named-arrays.ts';
import type { SampleSource } from './sample-source.ts';
import { readComplete } from './stacked-samples.ts';

export function separateSamples(
  { kind, samples: names }: FolderContents,
  inputs: readonly ModelInput[],
  folder: string,
): SampleSource {
  const readSample = kind === 'test-sets' ? readTestSet : readArrays;
  return {
    place: basename(folder),
    count: names.length,
    stacking: null,
    name: (sample) => (names[sample] === '.' ? basename(folder) : names[sample]!),
    async *read(samples) {
      for (const sample of samples) yield await readSample(join(folder, names[sample]!), inputs);
    },
  };
}

async function readArrays(path: string, inputs: readonly ModelInput[]): Promise<Tensor[]> {
  const { arrays } = await openArrayFile(path, inputs);
  return Promise.all(arrays.map((array, at) => readComplete(array, inputs[at]!)));
}

/** A tensor goes to the input of its name. One with no such name goes by the number of its file. */
async function readTestSet(folder: string, inputs: readonly ModelInput[]): Promise<Tensor[]> {
  const { files } = await listFolder(folder);
  const stored = await Promise.all(
    files
      .filter((name) => TEST_INPUT_FILE.test(name))
      .map(async (name) => ({ name, tensor: await readTensorFile(join(folder, name)) })),
  );
  const unnamed = stored.filter(({ tensor }) => !inputs.some(({ name }) => name === tensor.name));
  return inputs.map((input, at) => {
    const found =
      stored.find(({ tensor }) => tensor.name === input.name) ??
      unnamed.find(({ name }) => name === `input_${at}.pb`);
    if (!found) throw new AppError('bad-input', `${folder} has no input_N.pb for the input ${input.name}.`);
    return fitTensor(found.tensor, input, join(folder, found.name));
  });
}
