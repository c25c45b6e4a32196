import type { Model } from '../../model/onnx/model.ts';
import { stageModel } from '../../runtime/runner/stage-model.ts';
import { profileInputs } from '../../runtime/tensorrt/engine/network-inputs.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { modelToBuild } from './model-to-build.ts';

/** Parses what an export without FP16 would. Only TensorRT can tell which inputs are shape tensors. */
export async function parseAsIs(
  worker: TensorRTWorker,
  model: Model,
  signal?: AbortSignal,
  stronglyTyped = worker.toolchain.stronglyTyped,
) {
  const served = await modelToBuild(worker, model, null, signal);
  using staged = await stageModel(served, signal);
  const outcome = await worker.parse({ ...staged.source, method: 'parse', stronglyTyped }, { signal });
  return {
    outcome,
    /** Null when the parser refuses the model. */
    inputs: outcome.value?.parsed ? profileInputs(outcome.value.inputs) : null,
    rewrittenForPlugins: served.graph !== model.graph,
  };
}
