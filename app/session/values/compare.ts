/** Runs the open model against another, and puts what is found into the open model's ids. */
import { basename } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { resolveTypedPath } from '../../base/files/typed-path.ts';
import { matchModels } from '../../model/match/match-models.ts';
import type { TensorId } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { DataSet } from '../../runtime/data/data-set.ts';
import { openData } from '../../runtime/data/open-data.ts';
import { readOtherModel } from '../../tasks/diff/diff-models.ts';
import { plainHalf } from '../../tasks/quantize/half/plain-half.ts';
import type { Culprit, ModelComparison, Stop } from '../../tasks/run/values/contract.ts';
import { compareModels, reproduceCulprit, type Repro } from '../../tasks/run/values/measure-values.ts';
import type { RunOptions } from '../../tasks/run/values/values-run.ts';
import type { AgainstModel, ComparisonView, TensorFindings } from '../api/values.ts';
import { chosenData } from '../document/chosen-data.ts';
import type { Revision } from '../document/revision.ts';
import { byTensor, columnOf } from './columns.ts';

export interface Comparison {
  readonly result: ModelComparison;
  readonly data: DataSet;
  readonly isOpenReference: boolean;
  readonly names: Pick<ComparisonView, 'reference' | 'other' | 'gpu'>;
  readonly notes: readonly string[];
  /** The open model's tensors for those of the reference. */
  openIds(ids: readonly TensorId[]): readonly TensorId[];
  reproduce(culprit: Culprit, options: RunOptions): Promise<Repro>;
}

interface Side {
  readonly name: string;
  readonly model: Model;
}

/** The chosen data, or else made-up inputs, in the types of this model. */
export function dataFor({ document, file }: Revision, model: Model): Promise<DataSet> {
  return openData(model, chosenData(document).choice, { original: file.model });
}

export function openName({ model, file }: Revision): string {
  return model === file.model ? file.name : 'The working copy';
}

async function sidesOf(
  revision: Revision,
  against: AgainstModel,
  { signal, onProgress }: RunOptions,
): Promise<[reference: Side, other: Side]> {
  const { model, file } = revision;
  const open = { name: openName(revision), model };
  if (against.kind === 'original') return [{ name: file.name, model: file.model }, open];
  if (against.kind === 'model') {
    const path = resolveTypedPath(against.path);
    const name = basename(path) === open.name ? path : basename(path);
    const other = { name, model: (await readOtherModel(path)).model };
    return against.isReference ? [other, open] : [open, other];
  }
  onProgress?.({ text: 'Converting a copy to FP16', fraction: 0 });
  const half = await plainHalf(model, signal);
  if (!half) throw new AppError('nothing-to-convert', 'The model has no FP32 layer that could run in FP16.');
  return [open, { name: 'Its FP16 form', model: half }];
}

export async function compare(
  revision: Revision,
  against: AgainstModel,
  options: RunOptions,
): Promise<Comparison> {
  const [reference, other] = await sidesOf(revision, against, options);
  const data = await dataFor(revision, reference.model);
  const result = await compareModels(reference.model, other.model, data, options);
  const isOpenReference = reference.model === revision.model;
  const paired = isOpenReference ? null : matchModels(reference.model, other.model).tensors.forward;
  const [side, stops] = isOpenReference ? [other, result.otherStops] : [reference, result.stops];
  const tell = ({ place: { node }, explanation }: Stop) =>
    `${side.name} stops at the ${node.op} "${node.name}". ${explanation}`;
  return {
    result,
    data,
    isOpenReference,
    names: { reference: reference.name, other: other.name, gpu: null },
    notes: stops.map(tell),
    openIds: (ids) => (paired ? ids.map((id) => paired[id]!).filter((id) => id >= 0) : ids),
    reproduce: (culprit, run) => reproduceCulprit(reference.model, other.model, data, culprit, run),
  };
}

export type NamedError = NonNullable<TensorFindings['compared']> & { readonly name: string };

export function errorsByTensor({ result, data, openIds }: Comparison, tensorCount: number): NamedError[][] {
  const measured = result.tensors.flatMap(({ name, ids }, at) => {
    const error = result.errors[at];
    return error ? { ...error, name, ids: openIds(ids), worstName: data.sampleName(error.worst.sample) } : [];
  });
  return byTensor(measured, tensorCount);
}

export function comparisonView(
  { result, data, isOpenReference, names, notes }: Comparison,
  errors: readonly (readonly NamedError[])[],
): ComparisonView {
  const largest = (figures: readonly number[]) => Math.max(...figures);
  const column = (figure: 'error' | 'addedError') =>
    columnOf(
      errors.map((calls) => calls.flatMap((call) => call[figure] ?? [])),
      largest,
    );
  return {
    ...names,
    notes,
    verdict: result.verdict,
    maxError: result.maxError,
    outputs: result.outputs.map(({ name, measured, note }) => ({
      name,
      note,
      error: measured?.error ?? null,
      worst: measured && { error: measured.worst.error, sampleName: data.sampleName(measured.worst.sample) },
    })),
    errors: column('error'),
    addedErrors: column('addedError'),
    culprits: result.culprits.map(({ place, referencePlace, addedError, sample, explanation }) => {
      const { callers, id } = isOpenReference ? referencePlace : place;
      return { path: [...callers, id], addedError, sampleName: data.sampleName(sample), explanation };
    }),
  };
}
