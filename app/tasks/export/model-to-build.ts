import { AppError } from '../../base/errors.ts';
import type { Model } from '../../model/onnx/model.ts';
import { allTensors } from '../../model/onnx/walk.ts';
import { loadPlugins, modelForPlugins } from '../../runtime/tensorrt/load-plugins.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { convertToFp16 } from '../quantize/convert-to-fp16.ts';

/** The model as TensorRT is to get it: in FP16 if asked, and calling the loaded plugins. `findWeightFaults` comes first. */
export async function modelToBuild(
  worker: TensorRTWorker,
  given: Model,
  toFp16: boolean,
  signal?: AbortSignal,
): Promise<Model> {
  const model = toFp16 ? await inFp16(given, signal) : given;
  if (!worker.toolchain.customOps.libraries.length) return model;
  return modelForPlugins(model, await loadPlugins(worker, signal));
}

async function inFp16(model: Model, signal?: AbortSignal): Promise<Model> {
  const converted = await convertToFp16(model, signal);
  if (converted.halfNodes > 0 || holdsFp16(model)) return converted.model;
  throw new AppError(
    'bad-option',
    'No node of this model can be converted to FP16, so the engine would not be in FP16. Leave FP16 out.',
  );
}

function holdsFp16(model: Model): boolean {
  const types = [...model.graph.inputs, ...model.graph.valueInfo].map(({ type }) =>
    type?.kind === 'tensor' ? type : null,
  );
  return [...types, ...allTensors(model)].some((each) => each?.dtype === 'float16');
}
