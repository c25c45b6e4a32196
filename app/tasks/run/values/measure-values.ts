/** Runs a model in ONNX Runtime and looks at every tensor. docs/values.md says what the figures mean. */
import { AppError } from '../../../base/errors.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { decodeModel } from '../../../model/onnx/read-model.ts';
import type { DataSet } from '../../../runtime/data/data-set.ts';
import { madeUpData } from '../../../runtime/data/made-up-data.ts';
import { unpackTensors } from '../../../runtime/runner/packed-tensors.ts';
import type { Culprit, ModelComparison, ModelValues, Provenance } from './contract.ts';
import type { CulpritPieces } from './cut-culprit.ts';
import type { Requests } from './requests.ts';
import { ValuesRun, type RunOptions } from './values-run.ts';

export interface CompareOptions extends RunOptions {
  /** The largest error of an output that is still a match. The default follows the models' precision. */
  readonly maxError?: number;
}

export interface Repro extends CulpritPieces {
  /** What the two pieces give when they are compared. Null if ONNX Runtime cannot run them. */
  readonly error: number | null;
  /** For an engine's culprit: the error shows in an engine of `other` that is built with these flags. */
  readonly buildFlags?: readonly string[];
}

export function provenanceOf({ origin, description, count, madeUpInputs, notes }: DataSet): Provenance {
  return { inputs: { origin, description, samples: count, madeUpInputs, notes }, computedBy: 'cpu' };
}

export function measureValues(model: Model, data: DataSet, options: RunOptions = {}): Promise<ModelValues> {
  return ValuesRun.of([model], data, options, async (run) => ({
    ...(await run.ask('values', {}, await run.addAll())),
    ...provenanceOf(data),
  }));
}

/** `data` is for the reference. The other model gets the same values in its own types. */
export function compareModels(
  reference: Model,
  other: Model,
  data: DataSet,
  options: CompareOptions = {},
): Promise<ModelComparison> {
  return ValuesRun.of([reference, other], data, options, async (run) => ({
    ...(await run.ask('comparison', { maxError: options.maxError ?? null }, await run.addAll())),
    ...provenanceOf(data),
  }));
}

async function askOfSample<Name extends 'tensor' | 'culprit'>(
  request: Name,
  models: readonly Model[],
  data: DataSet,
  { sample, ...what }: { name: string; inside?: readonly string[]; sample: number },
  options: RunOptions,
): Promise<ReturnType<Requests[Name]>> {
  return ValuesRun.of(
    models,
    data.filter((position) => position === sample),
    options,
    async (run) => {
      for await (const feed of run.feeds())
        return run.ask(request, { ...feed, ...what }, { text: `Running ${feed.label}`, from: 0, to: 1 });
      throw new AppError(
        'bad-option',
        `There is no sample ${sample}: the data has ${data.count}, counted from 0.`,
      );
    },
  );
}

/** One tensor on one sample. `name` is as in `TensorValues`, and `sample` is a position in `data`. */
export async function readTensor(
  model: Model,
  data: DataSet,
  chosen: { name: string; sample: number },
  options: RunOptions = {},
): Promise<Tensor> {
  return unpackTensors(await askOfSample('tensor', [model], data, chosen, options))[0]!;
}

/** The culprit as two small models and their inputs. `data` is the whole set that found it. */
export async function reproduceCulprit(
  reference: Model,
  other: Model,
  data: DataSet,
  { tensor, inside, sample }: Pick<Culprit, 'tensor' | 'inside' | 'sample'>,
  options: RunOptions = {},
): Promise<Repro> {
  const cut = await askOfSample(
    'culprit',
    [reference, other],
    data,
    { name: tensor, inside, sample },
    options,
  );
  const pieces = {
    reference: decodeModel(cut.reference),
    other: decodeModel(cut.other),
    inputs: unpackTensors(cut),
  };
  const inputs = madeUpData(pieces.reference, { given: pieces.inputs });
  const { outputs } = await compareModels(pieces.reference, pieces.other, inputs, options);
  return { ...pieces, error: outputs[0]?.measured?.error ?? null };
}
