/** What `trtscope run --json` prints. Released: fields may be added, never changed. */
import { isFloat } from '../../../model/onnx/data-type.ts';
import type { ModelFile } from '../../../model/onnx/model-file.ts';
import { indexModel, type ModelIndex } from '../../../model/onnx/model-index.ts';
import type { DataSet } from '../../../runtime/data/data-set.ts';
import { overflowsFp16 } from '../../../runtime/measure/statistics.ts';
import { nodeReference } from '../../check/report.ts';
import type { ModelComparison, ModelValues, NodePlace, Stop, TensorError, TensorValues } from './contract.ts';

type Source = Pick<ModelFile, 'path' | 'model'>;

function tensorRow({ name, kind, isOutput, dtype, shape, statistics, notComputed }: TensorValues) {
  const {
    min = null,
    max = null,
    mean = null,
    deviation = null,
    histogram = null,
  } = statistics?.finite ?? {};
  return {
    name,
    kind,
    isOutput,
    dtype,
    shape,
    min,
    max,
    mean,
    deviation,
    count: statistics?.count ?? null,
    zeros: statistics?.zeros ?? null,
    nonFinite: statistics && statistics.nans + statistics.infinities,
    nans: statistics?.nans ?? null,
    infinities: statistics?.infinities ?? null,
    overflowsFp16: statistics && isFloat(dtype!) && overflowsFp16(statistics),
    histogram,
    notComputed,
  };
}

function nodeFields(index: ModelIndex, { node, callers }: NodePlace) {
  return { node, calledBy: callers.map((id) => nodeReference(index, id)) };
}

function stopRows({ model }: Source, stops: readonly Stop[], side: 'model' | 'against') {
  return stops.map(({ place, explanation }) => ({
    in: side,
    ...nodeFields(indexModel(model), place),
    explanation,
  }));
}

export function valuesReport(source: Source, { inputs, computedBy, stops, tensors }: ModelValues) {
  return {
    schemaVersion: 1,
    model: source.path,
    inputs,
    computedBy,
    stops: stopRows(source, stops, 'model'),
    tensors: tensors.map(tensorRow),
  };
}

export function comparisonReport(source: Source, other: Source, data: DataSet, comparison: ModelComparison) {
  const { tensors, stops, ...head } = valuesReport(source, comparison);
  const { verdict, maxError, outputs, culprits, errors, otherStops } = comparison;
  const errorFields = (measured: TensorError | null) => ({
    error: measured?.error ?? null,
    worstSample: measured && { ...measured.worst, name: data.sampleName(measured.worst.sample) },
  });
  return {
    ...head,
    against: other.path,
    verdict,
    maxError,
    outputs: outputs.map(({ name, measured, note }) => ({ name, ...errorFields(measured), note })),
    culprits: culprits.map(({ place, referencePlace, tensor, addedError, sample, kind, explanation }) => ({
      ...nodeFields(indexModel(other.model), place),
      referenceNode: referencePlace.node,
      tensor,
      addedError,
      sample,
      kind,
      explanation,
    })),
    stops: [...stops, ...stopRows(other, otherStops, 'against')],
    tensors: tensors.map((row, at) => ({
      ...row,
      ...errorFields(errors[at]!),
      addedError: errors[at]?.addedError ?? null,
    })),
  };
}

export type ValuesReport = ReturnType<typeof valuesReport>;
export type ComparisonReport = ReturnType<typeof comparisonReport>;
