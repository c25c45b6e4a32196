import { pluginFlag } from '../custom-ops/library-path.ts';
import { findWeightFaults } from '../onnx/external-data.ts';
import { defaultInstallation } from '../tensorrt/find-installations.ts';
import type { TensorRTWorker } from '../tensorrt/worker-client.ts';
import type { ExportFailure, ExportForm } from './contract.ts';
import { canTarget } from './engine-targets.ts';
import { errorsOf } from './export-engine.ts';
import { listGpus } from './gpus.ts';
import { parseAsIs } from './parse-as-is.ts';
import type { BuildSettings } from './settings.ts';
import { shellOf } from './shell-words.ts';
import type { Exportable } from './exportable.ts';

export async function prepareForm(
  worker: TensorRTWorker,
  { file, model, title, savedAs, enginePath }: Exportable,
  remembered: BuildSettings | null,
  signal: AbortSignal,
): Promise<ExportForm | ExportFailure> {
  const { product, version } = await worker.ready(signal);
  const faults = findWeightFaults(model).map(({ explanation, advice }) => `${explanation} ${advice}`);
  if (faults.length) return { status: 'failed', stage: 'file', messages: faults };
  const { outcome, inputs, rewrittenForPlugins } = await parseAsIs(worker, model, file.path, signal);
  if (!inputs) return { status: 'failed', stage: 'parse', messages: errorsOf(outcome) };

  const { gpus } = await listGpus(worker, signal);
  const { installation, parserFlags, stronglyTyped, customOps } = worker.toolchain;
  return {
    status: 'ready',
    tensorrt: { product, version },
    title,
    onDisk: model === file.model,
    rewrittenForPlugins,
    stronglyTyped,
    inputs,
    gpus: gpus.some((gpu) => canTarget({ product, version }, gpu)) ? gpus : [],
    command: {
      shell: shellOf(process.platform),
      modelPath: savedAs,
      tensorrtFolder: installation!.id === defaultInstallation()?.id ? null : installation!.folder,
      parserFlags,
      pluginFlags: customOps.libraries.map(pluginFlag),
    },
    enginePath,
    remembered,
  };
}
