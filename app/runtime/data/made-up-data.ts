import type { Model } from '../../model/onnx/model.ts';
import type { DataSet } from './data-set.ts';
import { modelInputs } from './model-inputs.ts';
import { dataSetOf, type SampleSource } from './sample-source.ts';
import { seededInputs, type SeedOptions } from './seeded-inputs.ts';

export interface MadeUpOptions extends SeedOptions {
  /** The number of samples, each a complete set of inputs from the next seed. The default is 1. */
  readonly count?: number;
}

/** Seeded inputs. Those in `given` are the user's, from `place`, and are the same in every sample. */
export function madeUpData(model: Model, options: MadeUpOptions = {}, place = 'the given inputs'): DataSet {
  const { given = [], seed = 1, count = 1 } = options;
  const madeUpInputs = inputsBeyond(given, model);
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

type Named = readonly { readonly name: string }[];

function inputsBeyond(covered: Named, model: Model): string[] {
  return modelInputs(model)
    .map(({ name }) => name)
    .filter((name) => !covered.some((input) => input.name === name));
}

/** For a source that has only the inputs `covered`, and a caller that makes up the others. */
export function withoutMadeUpInputs(source: SampleSource, covered: Named, model: Model): SampleSource {
  return { ...source, madeUpInputs: inputsBeyond(covered, model) };
}

/** For a source that has only the inputs `covered`. The others are made up, to suit the sizes of each sample. */
export function withMadeUpInputs(source: SampleSource, covered: Named, model: Model): SampleSource {
  const madeUpInputs = inputsBeyond(covered, model);
  if (!madeUpInputs.length) return source;
  // They are made for a whole batch, so its size must be known.
  const stacking = source.stacking && { ...source.stacking, fixedSize: source.stacking.fixedSize ?? 1 };
  return {
    ...source,
    madeUpInputs,
    stacking,
    async *read(samples, signal) {
      for await (const own of source.read(samples, signal)) {
        const given = own.map((tensor) =>
          stacking?.inputs.has(tensor.name)
            ? { ...tensor, dims: tensor.dims.with(0, stacking.fixedSize) }
            : tensor,
        );
        yield seededInputs(model, { given }).map(
          (tensor) => own.find(({ name }) => name === tensor.name) ?? tensor,
        );
      }
    },
  };
}
