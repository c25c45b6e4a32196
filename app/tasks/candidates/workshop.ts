/** Where the candidates' engines are built and loaded. All that needs a GPU goes through here. */
import { join } from 'node:path';
import type { Model } from '../../model/onnx/model.ts';
import type { Refusal } from '../../runtime/runner/runner.ts';
import { EngineRunner } from '../../runtime/tensorrt/engine-runner.ts';
import type { Gpu } from '../../runtime/tensorrt/engine/engine.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { BuiltEngine } from '../export/contract.ts';
import { exportEngine, type ExportJob, type Watcher } from '../export/export-engine.ts';
import type { Precision } from '../quantize/result/contract.ts';
import { BuildFolder } from '../run/engine/build-folder.ts';
import { reasonOf, Rebuilder } from '../run/engine/rebuilder.ts';
import type { TimedRunner } from '../run/run-engine.ts';

export interface Workshop extends Disposable {
  readonly gpu: Gpu;
  /** Replaces the earlier engine of that precision. The file lasts until the workshop is disposed of. */
  build(model: Model, precision: Precision, watcher: Watcher): Promise<BuiltEngine | Refusal>;
  load(engine: BuiltEngine): TimedRunner;
  /** After an engine has failed. A fault in one kernel makes every later CUDA call of that process fail too. */
  recover(signal?: AbortSignal): Promise<void>;
  /** For the search inside a wrong engine. */
  rebuilder(engine: BuiltEngine): Pick<Rebuilder, 'build'> & Disposable;
}

/** Where the library has a timing cache, all builds share one: the user's, or else a new one. */
export function openWorkshop(
  worker: TensorRTWorker,
  job: Pick<ExportJob, 'file' | 'options' | 'profiles'>,
  gpu: Gpu,
  hasTimingCache: boolean,
): Workshop {
  const folder = new BuildFolder();
  const ownCache = hasTimingCache ? join(folder.path, 'timing.cache') : null;
  // Only an engine with layer details tells which nodes a reformat serves.
  const options = {
    ...job.options,
    detailedLayers: true,
    timingCacheFile: job.options.timingCacheFile ?? ownCache,
  };
  return {
    gpu,
    async build(model, precision, watcher) {
      const enginePath = join(folder.path, `${precision}.engine`);
      const { file, profiles } = job;
      const outcome = await exportEngine(worker, { file, model, enginePath, options, profiles }, watcher);
      return outcome.status === 'built' ? outcome.engine : { stage: 'load', refusal: reasonOf(outcome) };
    },
    load: ({ path }) => new EngineRunner(worker, { path, device: options.device ?? 0, trusted: true }),
    recover: (signal) => worker.restart(signal),
    rebuilder: ({ settings }) => new Rebuilder(worker, settings),
    [Symbol.dispose]: () => folder[Symbol.dispose](),
  };
}
