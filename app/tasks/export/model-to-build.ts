import { AppError } from '../../base/errors.ts';
import type { Model } from '../../model/onnx/model.ts';
import { allTensors } from '../../model/onnx/walk.ts';
import { OnnxRuntime } from '../../runtime/onnx-runtime/onnx-runtime.ts';
import { DEFAULT_SETTINGS } from '../../runtime/tensorrt/engine/settings.ts';
import { loadPlugins, modelForPlugins } from '../../runtime/tensorrt/load-plugins.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { checkModel } from '../check/check-model.ts';
import { quantize, type QuantizeOptions } from '../quantize/quantize.ts';

/** The model as TensorRT is to get it: in FP16 if asked, and calling the loaded plugins. `findWeightFaults` comes first. */
export async function modelToBuild(
  worker: TensorRTWorker,
  given: Model,
  toFp16: Pick<QuantizeOptions, 'profiles'> | null,
  signal?: AbortSignal,
): Promise<Model> {
  const model = toFp16 ? await inFp16(worker, given, toFp16, signal) : given;
  if (!worker.toolchain.customOps.libraries.length) return model;
  return modelForPlugins(model, await loadPlugins(worker, signal));
}

async function inFp16(
  worker: TensorRTWorker,
  given: Model,
  { profiles }: Pick<QuantizeOptions, 'profiles'>,
  signal?: AbortSignal,
): Promise<Model> {
  using runtime = new OnnxRuntime();
  const settings = { ...DEFAULT_SETTINGS, stronglyTyped: true };
  // Only the parser is asked, since a build follows. The weights have been found, so the path does not matter.
  const check = (model: Model) =>
    checkModel(model, { modelPath: 'model.onnx', toolchain: worker.toolchain, worker, settings, signal });
  try {
    const { model, report } = await quantize(given, { target: 'fp16', profiles }, { runtime, check, signal });
    if (report.verdict === 'exceeds') throw new AppError('exceeds-budget', report.reason);
    return model;
  } catch (error) {
    if (!(error instanceof AppError) || error.code !== 'nothing-to-convert') throw error;
    if (holdsFp16(given)) return given;
    throw new AppError(
      'bad-option',
      'No node of this model can be converted to FP16, so the engine would not be in FP16. Leave FP16 out.',
    );
  }
}

function holdsFp16(model: Model): boolean {
  const types = [...model.graph.inputs, ...model.graph.valueInfo].map(({ type }) =>
    type?.kind === 'tensor' ? type : null,
  );
  return [...types, ...allTensors(model)].some((each) => each?.dtype === 'float16');
}
