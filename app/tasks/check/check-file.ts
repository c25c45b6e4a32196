import { customOutputsOf } from '../../model/declarations/declared-shapes.ts';
import { makeModel } from '../../model/onnx/make.ts';
import { indexModel, type ModelIndex } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { readModelOrFault } from '../../model/onnx/read-model.ts';
import { inferShapes, type Shapes } from '../../model/shapes/infer.ts';
import { checkModel, faultyFileResult, type CheckOptions } from './check-model.ts';
import { checkReport, type CheckReport } from './report.ts';
import type { CheckResult } from './result/contract.ts';

export interface CheckFileOptions extends Omit<CheckOptions, 'modelPath' | 'shapes'> {
  readonly listNodes?: boolean;
  /** Adds to the advice what only the fixes know. */
  readonly advise?: (model: Model, result: CheckResult, shapes: () => Shapes) => Promise<CheckResult>;
  /** For a caller that needs more than the report. */
  readonly onChecked?: (checked: { index: ModelIndex; result: CheckResult; shapes: () => Shapes }) => void;
}

/** A file that holds no model gets a report too, with a `file` blocker. A path that cannot be read is thrown. */
export async function checkFile(path: string, options: CheckFileOptions): Promise<CheckReport> {
  const { toolchain, listNodes, worker, signal } = options;
  const file = await readModelOrFault(path);
  const isFault = 'rule' in file;
  const model = isFault ? makeModel({}) : file.model;
  let inferred: Shapes | undefined;
  const shapes = () =>
    (inferred ??= inferShapes(indexModel(model), {
      customOutputs: customOutputsOf(toolchain.customOps.declarations),
    }));
  const checked = isFault
    ? faultyFileResult(file, (await worker?.info(signal).catch(() => null)) ?? null)
    : await checkModel(model, { ...options, modelPath: file.path, shapes });
  const result = (await options.advise?.(model, checked, shapes)) ?? checked;
  const index = indexModel(model);
  options.onChecked?.({ index, result, shapes });
  return checkReport(path, index, result, listNodes ? shapes() : undefined);
}
