import { resolve } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { HeldFile } from '../../base/files/held-file.ts';
import { isSameFile } from '../../base/files/write-whole.ts';
import type { ModelFile } from './model-file.ts';
import type { Model, Tensor } from './model.ts';
import { allTensors } from './walk.ts';

/** Every file that the model's weights are read from. */
export function weightFiles(model: Model): string[] {
  const filesOf = ({ storage }: Tensor): string | string[] => {
    if (storage.kind === 'external') return resolve(storage.folder, storage.location);
    if (storage.kind === 'computed') return storage.sources.flatMap(filesOf);
    return storage.kind === 'file' ? storage.path : [];
  };
  return [...new Set(allTensors(model).flatMap(filesOf))];
}

export async function refuseToReplace(target: string, originals: readonly string[]): Promise<void> {
  for (const original of originals) {
    if (!(await isSameFile(target, original)) && !HeldFile.wasOpenedAs(target, original)) continue;
    throw new AppError(
      'would-overwrite-model',
      `${target} belongs to the original model. Choose another name.`,
    );
  }
}

/** The model's file and its weights: what no output may replace. */
export function modelFiles({ path, model }: Pick<ModelFile, 'path' | 'model'>): string[] {
  return [path, ...weightFiles(model)];
}

/** Call before writing to a path that the user chose: it may be the model, or its weights, under another name. */
export function refuseToReplaceModel(target: string, file: Pick<ModelFile, 'path' | 'model'>): Promise<void> {
  return refuseToReplace(target, modelFiles(file));
}
