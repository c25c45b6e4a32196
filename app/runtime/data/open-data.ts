import { basename } from 'node:path';
import type { Model } from '../../model/onnx/model.ts';
import type { DataChoice } from './data-choice.ts';
import type { DataSet } from './data-set.ts';
import { madeUpData, type MadeUpOptions } from './made-up-data.ts';
import { modelInputs } from './model-inputs.ts';
import { openArrayFile } from './named-arrays.ts';
import { readInputFiles } from './run-inputs.ts';
import { dataSetOf } from './sample-source.ts';
import { stackedSamples } from './stacked-samples.ts';

/** Throws an `AppError` when the data does not suit the model. `madeUp` serves the inputs that the user does not give. */
export async function openData(
  model: Model,
  choice: DataChoice | null,
  madeUp: Omit<MadeUpOptions, 'given'> = {},
): Promise<DataSet> {
  if (!choice) return madeUpData(model, madeUp);
  if ('files' in choice) {
    const given = await readInputFiles(model, choice.files);
    return madeUpData(model, { ...madeUp, given }, choice.files.map(({ path }) => basename(path)).join(', '));
  }
  const inputs = modelInputs(model);
  return dataSetOf(stackedSamples(await openArrayFile(choice.path, inputs), inputs, choice.path));
}
