import { AppError } from '../errors.ts';
import type { Model } from '../onnx/model.ts';
import type { TensorRTWorker } from '../tensorrt/worker-client.ts';

export async function modelToBuild(
  _worker: TensorRTWorker,
  model: Model,
  toFp16: boolean,
  _signal?: AbortSignal,
): Promise<Model> {
  if (toFp16) throw new AppError('bad-option', 'This TensorRT takes its precision from the model.');
  return model;
}
