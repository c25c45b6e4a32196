import { loadPlugins, modelForPlugins } from '../custom-ops/load-plugins.ts';
import { AppError } from '../errors.ts';
import type { Model } from '../onnx/model.ts';
import type { TensorRTWorker } from '../tensorrt/worker-client.ts';

export async function modelToBuild(
  worker: TensorRTWorker,
  model: Model,
  toFp16: boolean,
  signal?: AbortSignal,
): Promise<Model> {
  if (toFp16) throw new AppError('bad-option', 'This TensorRT takes its precision from the model.');
  if (!worker.toolchain.customOps.libraries.length) return model;
  return modelForPlugins(model, await loadPlugins(worker, signal));
}
