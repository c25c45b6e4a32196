import { shellOf } from '../../base/shell-words.ts';
import { findWeightFaults } from '../../model/onnx/external-data.ts';
import { canTarget } from '../../runtime/tensorrt/engine/engine-targets.ts';
import type { BuildSettings } from '../../runtime/tensorrt/engine/settings.ts';
import { listGpus } from '../../runtime/tensorrt/gpus.ts';
import { defaultInstallation } from '../../runtime/tensorrt/installations/find-installations.ts';
import { pluginFlag } from '../../runtime/tensorrt/plugins/library-path.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { ExportFailure, ExportForm } from './contract.ts';
import { errorsOf } from './export-engine.ts';
import type { Exportable } from './exportable.ts';
import { parseAsIs } from './parse-as-is.ts';
import { suggestProfiles } from './suggest-sizes.ts';

export async function prepareForm(
  worker: TensorRTWorker,
  { file, model, title, savedAs, enginePath }: Exportable,
  remembered: BuildSettings | null,
  signal: AbortSignal,
  stronglyTyped: boolean,
): Promise<ExportForm | ExportFailure> {
  const { product, version } = await worker.ready(signal);
  const faults = findWeightFaults(model).map(({ explanation, advice }) => `${explanation} ${advice}`);
  if (faults.length) return { status: 'failed', stage: 'file', messages: faults };
  const { outcome, inputs, rewrittenForPlugins } = await parseAsIs(worker, model, signal, stronglyTyped);
  if (!inputs) return { status: 'failed', stage: 'parse', messages: errorsOf(outcome) };

  const { gpus } = await listGpus(worker, signal);
  const { installation, parserFlags, customOps } = worker.toolchain;
  return {
    status: 'ready',
    tensorrt: { product, version },
    title,
    onDisk: model === file.model,
    rewrittenForPlugins,
    stronglyTyped,
    inputs,
    suggested: suggestProfiles(model, inputs),
    gpus: gpus.some((gpu) => canTarget({ product, version }, gpu)) ? gpus : [],
    command: {
      shell: shellOf(process.platform),
      modelPath: savedAs,
      inputs,
      tensorrtFolder: installation!.id === defaultInstallation()?.id ? null : installation!.folder,
      parserFlags,
      pluginFlags: customOps.libraries.map(pluginFlag),
    },
    enginePath,
    remembered,
  };
}
