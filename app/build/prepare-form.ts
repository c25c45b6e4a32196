import { pluginFlag } from '../custom-ops/library-path.ts';
import { findWeightFaults } from '../onnx/external-data.ts';
import { defaultInstallation } from '../tensorrt/find-installations.ts';
import type { TensorRTWorker } from '../tensorrt/worker-client.ts';
import type { ExportFailure, ExportForm, Remembered } from './contract.ts';
import { canTarget } from './engine-targets.ts';
import { errorsOf } from './export-engine.ts';
import { listGpus } from './gpus.ts';
import { modelToBuild } from './model-to-build.ts';
import { profileInputs } from './network-inputs.ts';
import { parserInput } from './parser-input.ts';
import { shellOf } from './shell-words.ts';
import type { Exportable } from './exportable.ts';

export async function prepareForm(
  worker: TensorRTWorker,
  { file, model, title, savedAs, enginePath }: Exportable,
  remembered: Remembered | null,
  signal: AbortSignal,
): Promise<ExportForm | ExportFailure> {
  const { product, version } = await worker.ready(signal);
  const faults = findWeightFaults(model).map(({ explanation, advice }) => `${explanation} ${advice}`);
  if (faults.length) return { status: 'failed', stage: 'file', messages: faults };
  const served = await modelToBuild(worker, model, false, signal);
  using input = await parserInput(served, file.path, signal);
  const outcome = await worker.parse(
    { model: input.model, modelPath: input.modelPath, method: 'parse' },
    { signal },
  );
  if (!outcome.value?.parsed) return { status: 'failed', stage: 'parse', messages: errorsOf(outcome) };

  const { gpus } = await listGpus(worker, signal);
  const { installation, parserFlags, customOps } = worker.toolchain;
  return {
    status: 'ready',
    tensorrt: { product, version },
    title,
    onDisk: model === file.model,
    rewrittenForPlugins: served.graph !== model.graph,
    inputs: profileInputs(outcome.value.inputs),
    gpus: gpus.some((gpu) => canTarget({ product, version }, gpu)) ? gpus : [],
    command: {
      shell: shellOf(process.platform),
      modelPath: savedAs,
      tensorrtFolder: installation!.id === defaultInstallation()?.id ? null : installation!.folder,
      parserFlags,
      pluginFlags: customOps.libraries.map(pluginFlag),
    },
    enginePath: remembered?.enginePath ?? enginePath,
    remembered: remembered?.settings ?? null,
  };
}
