/** Builds an engine and runs it before it is saved, so that a wrong one never replaces a good one. */
import { resolve } from 'node:path';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import type { RunInputs } from '../../runtime/data/run-inputs.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { BuiltEngine } from '../export/contract.ts';
import { exportEngine, type ExportJob, type ExportOutcome, type Watcher } from '../export/export-engine.ts';
import { copyOf, namedAfter, saveEngine } from '../export/save-engine.ts';
import { PRECISION_NAMES, TARGETS } from '../quantize/result/contract.ts';
import type { EngineRecord } from '../record/contract.ts';
import { hashModel } from '../record/hashes.ts';
import type { RunReport } from './contract.ts';
import { makeRecord, unknownOrigin, type Origin } from './make-record.ts';
import { runEngine, type RunJob } from './run-engine.ts';
import { objectionTo } from './run-text.ts';

export interface RecordedJob extends Omit<ExportJob, 'review'>, Pick<RunJob, 'reference' | 'maxError'> {
  readonly file: ModelFile;
  readonly origin?: Origin;
}

export interface SavedEngine {
  readonly status: 'built';
  readonly engine: BuiltEngine;
  readonly run: RunReport;
  readonly record: EngineRecord;
}

export type RunOutcome = SavedEngine | Exclude<ExportOutcome, { status: 'built' }>;

/** Without `inputs` the engine is not run. */
export async function exportAndRun(
  worker: TensorRTWorker,
  job: RecordedJob,
  inputs: RunInputs | null,
  watcher: Watcher & { readonly onRun?: () => void } = {},
): Promise<RunOutcome> {
  const reason = 'The engine was built and not run, as you asked (--skipInference).';
  using recorder = startRecord(worker, job, watcher.signal, async (engine) => {
    if (!inputs) return { status: 'not-run', reason };
    watcher.onRun?.();
    return runEngine(worker, { ...job, engine, inputs }, watcher);
  });
  const outcome = await exportEngine(worker, { ...job, review: recorder.review }, watcher);
  return outcome.status === 'built' ? recorder.saved(outcome.engine) : outcome;
}

/** Saves an engine of `job.model` that was built and run elsewhere. Another build might get other kernels. */
export async function saveMeasured(
  worker: TensorRTWorker,
  job: RecordedJob,
  { engine, run }: Pick<SavedEngine, 'engine' | 'run'>,
  signal?: AbortSignal,
): Promise<SavedEngine> {
  using recorder = startRecord(worker, job, signal, async () => run);
  const settings = { ...engine.settings, timingCacheFile: job.options.timingCacheFile };
  const moved = { ...engine, settings, path: resolve(job.enginePath) };
  return recorder.saved(await saveEngine(moved, copyOf(engine.path), recorder.review, signal));
}

/** The model is hashed while the engine is built. */
function startRecord(
  { toolchain }: TensorRTWorker,
  { file, model, enginePath, origin = unknownOrigin(file.model !== model) }: RecordedJob,
  signal: AbortSignal | undefined,
  measure: (draft: BuiltEngine) => Promise<RunReport>,
) {
  const hashing = new AbortController();
  const source = { enginePath, toolchain, model, origin, source: hashModel(file, hashing.signal) };
  const lowered = TARGETS.filter((target) => origin.conversion?.nodes[target]).reverse();
  const precision = `${lowered.map((target) => PRECISION_NAMES[target]).join(' and ')}, by converting the model`;
  const described = (engine: BuiltEngine) => (lowered.length ? { ...engine, precision } : engine);
  let found: Pick<SavedEngine, 'run' | 'record'>;
  return {
    async review(draft: BuiltEngine) {
      const run = await measure(draft);
      found = { run, record: await makeRecord(source, described(draft), run, signal) };
      return { objection: objectionTo(run), record: found.record };
    },
    saved: (engine: BuiltEngine): SavedEngine => ({
      status: 'built',
      engine: described(engine),
      run: found.run,
      record: namedAfter(engine.path, found.record),
    }),
    [Symbol.dispose]: () => hashing.abort(),
  };
}
