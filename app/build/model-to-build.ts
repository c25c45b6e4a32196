import { loadPlugins, modelForPlugins } from '../custom-ops/load-plugins.ts';
import { AppError } from '../errors.ts';
import type { Model } from '../onnx/model.ts';
import { allTensors } from '../onnx/walk.ts';
import type { TensorRTWorker } from '../tensorrt/worker-client.ts';

/** The model as TensorRT is to get it: in FP16 if that is asked, and calling the loaded plugins. */
export async function modelToBuild(
  worker: TensorRTWorker,
  given: Model,
  toFp16: boolean,
  signal?: AbortSignal,
): Promise<Model> {
  const model = toFp16 ? await inFp16(given) : given;
  if (!worker.toolchain.customOps.libraries.length) return model;
  return modelForPlugins(model, await loadPlugins(worker, signal));
}

async function inFp16(model: Model): Promise<Model> {
  const { convertToFp16 } = await import('../fix/fp16/convert-to-fp16.ts');
  const converted = convertToFp16(model);
  if (converted !== model || holdsFp16(model)) return converted;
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
