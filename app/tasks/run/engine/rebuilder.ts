/** Builds throwaway engines with one engine's settings. They share a timing cache, and so most of their kernels. */
import { copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { describeFileError } from '../../../base/files/file-error.ts';
import type { Model } from '../../../model/onnx/model.ts';
import type { Refusal, Runner } from '../../../runtime/runner/runner.ts';
import { EngineRunner } from '../../../runtime/tensorrt/engine-runner.ts';
import { builderFeatures, convertsToFp16 } from '../../../runtime/tensorrt/engine/builder-features.ts';
import type { BuildSettings } from '../../../runtime/tensorrt/engine/settings.ts';
import type { TensorRTWorker } from '../../../runtime/tensorrt/worker-client.ts';
import { exportEngine, type ExportOutcome, type Watcher } from '../../export/export-engine.ts';
import { BuildFolder } from './build-folder.ts';

export class Rebuilder implements Disposable {
  private folder: BuildFolder | null = null;

  constructor(
    private readonly worker: TensorRTWorker,
    private readonly settings: BuildSettings,
  ) {}

  /** `model` is past any conversion to FP16. Each build replaces the file of the one before it. */
  async build(model: Model, watcher: Watcher, watched?: readonly string[]): Promise<Runner | Refusal> {
    const features = builderFeatures(await this.worker.info(watcher.signal));
    const { profiles, ...given } = this.settings;
    const folder = (this.folder ?? this.makeFolder()).path;
    const options = {
      ...given,
      fp16: given.fp16 && !convertsToFp16(features, given),
      timingCacheFile: features.options.includes('timingCacheFile') ? join(folder, 'timing.cache') : null,
    };
    const path = join(folder, 'rebuilt.engine');
    const job = { file: { path: join(folder, 'source'), model }, model, enginePath: path, options, profiles };
    const outcome = await exportEngine(this.worker, { ...job, marksUnfused: !!watched }, watcher);
    if (outcome.status !== 'built') return { stage: 'load', refusal: reasonOf(outcome) };
    return new EngineRunner(this.worker, { path, device: given.device ?? 0, trusted: true, watched });
  }

  [Symbol.dispose](): void {
    this.folder?.[Symbol.dispose]();
  }

  private makeFolder(): BuildFolder {
    const folder = (this.folder = new BuildFolder());
    const { timingCacheFile } = this.settings;
    try {
      // The user's own cache leads to the kernels that the engine has. It is only read.
      if (timingCacheFile && existsSync(timingCacheFile))
        copyFileSync(timingCacheFile, join(folder.path, 'timing.cache'));
      return folder;
    } catch (error) {
      throw describeFileError(error, 'write', folder.path);
    }
  }
}

export function reasonOf(outcome: Exclude<ExportOutcome, { status: 'built' }>): string {
  if (outcome.status === 'bad-sizes') return outcome.refusal.message;
  if (outcome.status === 'bad-profile') return outcome.problems[0]!.message;
  return outcome.messages[0] ?? 'TensorRT gave no reason.';
}
