import { realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { AppError } from '../../../base/errors.ts';
import { describeFileError } from '../../../base/files/file-error.ts';
import { wholeModelChange } from '../../../model/edit/change.ts';
import { findWeightFaults } from '../../../model/onnx/external-data.ts';
import type { Model } from '../../../model/onnx/model.ts';
import { Opening } from '../../../model/onnx/opening.ts';
import { mapTensors } from '../../../model/onnx/walk.ts';
import type { FixInfo } from '../definition/fix-info.ts';
import { proofOf } from '../proof/proof.ts';
import { attemptOf, type Attempt } from '../try-change.ts';

const INFO: FixInfo = {
  id: 'relink-weights',
  title: 'Relink the weights',
  description: 'Reads the weights from the file that was moved or renamed.',
  label: 'exact',
};

const PROOF = proofOf(
  'unprovable',
  "Every tensor lies within the file, but without the old weights nothing shows that they are this model's.",
);

/** The weights files, as the model names them, that cannot be read. */
export function lostWeights(model: Model): string[] {
  return [...new Set(findWeightFaults(model).flatMap(({ location }) => location ?? []))];
}

/** Reads from `path` whatever the model looks for at `location`. */
export function relinkWeights(before: Model, location: string, path: string): Attempt {
  if (!lostWeights(before).includes(location)) {
    throw new AppError('weights-not-lost', `The model misses no weights file called "${location}".`);
  }
  const file = existing(path);
  // A new opening, since the model's own may hold an earlier file of the same name.
  const place = { folder: dirname(file), location: basename(file), opening: new Opening().id };
  const model = mapTensors(before, (tensor) => {
    const { storage } = tensor;
    return storage.kind === 'external' && storage.location === location
      ? { ...tensor, storage: { ...storage, ...place } }
      : tensor;
  });
  const fault = findWeightFaults(model).find((found) => found.location === place.location);
  if (fault)
    throw new AppError('wrong-weights', `${path} cannot be the weights of this model. ${fault.explanation}`);
  // No relinking can ever be proved, so choosing the file is the consent.
  return attemptOf(INFO, wholeModelChange(model), PROOF, { allowUnproved: true });
}

function existing(path: string): string {
  try {
    return realpathSync(path);
  } catch (error) {
    throw describeFileError(error, 'read', path);
  }
}
