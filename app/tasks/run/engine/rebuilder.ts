/** Builds throwaway engines with one engine's settings. They share a timing cache, and so most of their kernels. */
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describeFileError } from '../../../base/files/file-error.ts';
import { cacheDir } from '../../../base/paths.ts';
import type { Model } from '../../../model/onnx/model.ts';
import type { Refusal, Runner } from '../../../runtime/runner/runner.ts';
import { EngineRunner } from '../../../runtime/tensorrt/engine-runner.ts';
import { builderFeatures, convertsToFp16 } from '../../../runtime/tensorrt/engine/builder-features.ts';
import type { BuildSettings } from '../../../runtime/tensorrt/engine/settings.ts';
import type { TensorRTWorker } from '../../../runtime/tensorrt/worker-client.ts';
import { exportEngine, type ExportOutcome, type Watcher } from '../../export/export-engine.ts';

export class Rebuilder implements Disposable {
  private folder: string | null = null;

  constructor(
    private readonly worker: TensorRTWorker,
    private readonly settings: BuildSettings,
  ) {}

  /** `model` is past any conversion to FP16. Each build replaces the file of the one before it. */
  async build(model: Model, watcher: Watcher, watched?: readonly string[]): Promise<Runner | Refusal> {
    const features = builderFeatures(await this.worker.info(watcher.signal));
    const { profiles, ...given } = this.settings;
    const folder = (this.folder ??= this.makeFolder());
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
    if (this.folder) rmSync(this.folder, { recursive: true, force: true });
  }

  /** Not in the system's temporary folder, which is often memory itself. */
  private makeFolder(): string {
    const parent = join(cacheDir(), 'rebuilds');
    const { timingCacheFile } = this.settings;
    try {
      mkdirSync(parent, { recursive: true, mode: 0o700 });
      const folder = mkdtempSync(join(parent, 'engine-'));
      // The user's own cache leads to the kernels that the engine has. It is only read.
      if (timingCacheFile && existsSync(timingCacheFile))
        copyFileSync(timingCacheFile, join(folder, 'timing.cache'));
      return folder;
    } catch (error) {
      throw describeFileError(error, 'write', parent);
    }
  }
}

function reasonOf(outcome: Exclude<ExportOutcome, { status: 'built' }>): string {
  if (outcome.status === 'bad-sizes') return outcome.refusal.message;
  if (outcome.status === 'bad-profile') return outcome.problems[0]!.message;
  return outcome.messages[0] ?? 'TensorRT gave no reason.';
}
