import type { Model } from '../../model/onnx/model.ts';
import type { DataSet } from './data-set.ts';
import { modelInputs } from './model-inputs.ts';
import { dataSetOf } from './sample-source.ts';
import { seededInputs, type SeedOptions } from './seeded-inputs.ts';

export interface MadeUpOptions extends SeedOptions {
  /** The number of samples, each a complete set of inputs from the next seed. The default is 1. */
  readonly count?: number;
}

/** Seeded inputs. Those in `given` are the user's, from `place`, and are the same in every sample. */
export function madeUpData(model: Model, options: MadeUpOptions = {}, place = 'the given inputs'): DataSet {
  const { given = [], seed = 1, count = 1 } = options;
  const madeUpInputs = modelInputs(model)
    .map(({ name }) => name)
    .filter((name) => !given.some((tensor) => tensor.name === name));
  return dataSetOf({
    place: given.length ? place : null,
    count: madeUpInputs.length ? count : 1,
    madeUpInputs,
    stacking: null,
    async *read(samples) {
      for (const sample of samples) yield seededInputs(model, { ...options, seed: seed + sample });
    },
  });
}
