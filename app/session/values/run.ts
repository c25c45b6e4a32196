/** One run of a revision on its data. The screen gets the figures that it sorts and draws, and asks for the rest. */
import { resolveTypedPath } from '../../base/files/typed-path.ts';
import { isFloat } from '../../model/onnx/data-type.ts';
import type { TensorId } from '../../model/onnx/model-index.ts';
import type { DataSet } from '../../runtime/data/data-set.ts';
import { overflowsFp16 } from '../../runtime/measure/statistics.ts';
import type { TensorValues } from '../../tasks/run/values/contract.ts';
import { measureValues } from '../../tasks/run/values/measure-values.ts';
import type { RunOptions } from '../../tasks/run/values/values-run.ts';
import type { Against, RunView, TensorFindings } from '../api/values.ts';
import { chosenData } from '../document/chosen-data.ts';
import type { Revision } from '../document/revision.ts';
import { byTensor, valueColumns } from './columns.ts';
import { compareEngine } from './compare-engine.ts';
import { compare, comparisonView, dataFor, errorsByTensor, type Comparison } from './compare.ts';
import { stampOf } from './file-stamps.ts';

export interface Run {
  readonly view: RunView;
  /** For the open model. */
  readonly data: DataSet;
  readonly comparison: Comparison | null;
  findings(tensor: TensorId): TensorFindings[];
  /** Whether the same data is still chosen, and no file that was read has changed. */
  isCurrent(): Promise<boolean>;
}

const holdsFloats = ({ dtype }: TensorValues) => dtype !== null && isFloat(dtype);

export async function runRevision(
  revision: Revision,
  against: Against | null,
  options: RunOptions,
): Promise<Run> {
  const { model, index, document } = revision;
  const { choice } = chosenData(document);
  const sources = [choice, against].flatMap((source) => {
    if (source && 'files' in source) return source.files.map(({ path }) => path);
    return source && 'path' in source ? resolveTypedPath(source.path) : [];
  });
  const stamp = await stampOf(sources);

  const comparison =
    against &&
    (await (against.kind === 'engine'
      ? compareEngine(revision, against, options)
      : compare(revision, against, options)));
  const own = comparison?.isOpenReference ? comparison : null;
  const data = own?.data ?? (await dataFor(revision, model));
  const { tensors, stops, inputs } = own?.result ?? (await measureValues(model, data, options));

  const calls = byTensor(tensors, index.tensors.length);
  const errors = comparison ? errorsByTensor(comparison, index.tensors.length) : [];
  const idsWhere = (holds: (tensor: TensorValues) => boolean) => [
    ...new Set(tensors.filter(holds).flatMap(({ ids }) => ids)),
  ];
  return {
    data,
    comparison,
    view: {
      revision: revision.revision,
      choice,
      inputs: comparison?.result.inputs ?? inputs,
      columns: valueColumns(calls.map((each) => each.flatMap(({ statistics }) => statistics ?? []))),
      order: idsWhere(({ kind }) => kind !== 'weight'),
      integers: idsWhere((tensor) => tensor.statistics !== null && !holdsFloats(tensor)),
      overflows: idsWhere(
        (tensor) => holdsFloats(tensor) && tensor.statistics !== null && overflowsFp16(tensor.statistics),
      ),
      stops: stops.map(({ place, explanation }) => ({ node: place.id, explanation })),
      comparison: comparison && comparisonView(comparison, errors),
    },
    findings(tensor) {
      const [found = [], compared = []] = [calls[tensor], errors[tensor]];
      // The names are the reference's, which may call a tensor something else.
      const errorOf = (name: string) =>
        found.length === 1 ? compared[0] : compared.find((error) => error.name === name);
      return found.map(({ name, shape, statistics, notComputed }) => {
        return { name, shape, statistics, notComputed, compared: errorOf(name) ?? null };
      });
    },
    isCurrent: async () =>
      JSON.stringify(chosenData(document).choice) === JSON.stringify(choice) &&
      (await stampOf(sources)) === stamp,
  };
}
