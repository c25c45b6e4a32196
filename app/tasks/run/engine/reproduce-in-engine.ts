/** Cuts an engine's culprit out, and tries whether an engine of that piece alone has the fault. */
import type { Model } from '../../../model/onnx/model.ts';
import { judgeOutputs } from '../../../runtime/agreement/judge-outputs.ts';
import type { DataSet } from '../../../runtime/data/data-set.ts';
import { OnnxRuntime } from '../../../runtime/onnx-runtime/onnx-runtime.ts';
import { formatBuildFlags } from '../../../runtime/tensorrt/engine/build-flags.ts';
import { builderFeatures, convertsToFp16 } from '../../../runtime/tensorrt/engine/builder-features.ts';
import type { BuildSettings } from '../../../runtime/tensorrt/engine/settings.ts';
import type { TensorRTWorker } from '../../../runtime/tensorrt/worker-client.ts';
import { INFINITE_ERROR, type Culprit } from '../values/contract.ts';
import { reproduceCulprit, type Repro } from '../values/measure-values.ts';
import type { RunOptions } from '../values/values-run.ts';
import { Rebuilder } from './rebuilder.ts';

interface Job {
  readonly reference: Model;
  readonly built: Model;
  readonly data: DataSet;
  readonly culprit: Culprit;
  readonly settings: BuildSettings;
}

export async function reproduceInEngine(
  worker: TensorRTWorker,
  job: Job,
  options: RunOptions,
): Promise<Repro> {
  const { signal, onProgress } = options;
  const pieces = await reproduceCulprit(job.reference, job.built, job.data, job.culprit, options);
  // The piece has fixed sizes, and is past any conversion.
  const converts = convertsToFp16(builderFeatures(await worker.info(signal)), job.settings);
  const settings = { ...job.settings, fp16: job.settings.fp16 && !converts, profiles: [] };
  const repro = { ...pieces, buildFlags: formatBuildFlags({ ...settings, timingCacheFile: null }) };

  onProgress?.({ text: 'Building an engine of the small model', fraction: 0 });
  using rebuilder = new Rebuilder(worker, settings);
  const built = await rebuilder.build(pieces.other, { signal });
  if (!('run' in built)) return { ...repro, error: null };
  using runner = built;
  const result = await runner.run(pieces.inputs, signal);
  if ('refusal' in result) return { ...repro, error: null };
  using runtime = new OnnxRuntime();
  const outputs = [{ ...result.outputs[0]!, name: pieces.reference.graph.outputs[0]!.name }];
  const trial = { model: pieces.reference, inputs: pieces.inputs, outputs, budget: 0 };
  const { comparison } = (await judgeOutputs(runtime, trial, signal)).outputs[0]!;
  return { ...repro, error: comparison && (comparison.error ?? INFINITE_ERROR) };
}
