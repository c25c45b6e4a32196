/** Builds an engine and runs it before it is saved, so that a wrong one never replaces a good one. */
import type { RunInputs } from '../../runtime/data/run-inputs.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { BuiltEngine } from '../export/contract.ts';
import { exportEngine, type ExportJob, type ExportOutcome, type Watcher } from '../export/export-engine.ts';
import type { RunReport } from './contract.ts';
import { runEngine } from './run-engine.ts';
import { objectionTo } from './run-text.ts';

export type RunOutcome =
  | { readonly status: 'built'; readonly engine: BuiltEngine; readonly run: RunReport }
  | Exclude<ExportOutcome, { status: 'built' }>;

/** Without `inputs` the engine is not run. */
export async function exportAndRun(
  worker: TensorRTWorker,
  job: Omit<ExportJob, 'objectTo'>,
  inputs: RunInputs | null,
  watcher: Watcher = {},
): Promise<RunOutcome> {
  let run: RunReport = {
    status: 'not-run',
    reason: 'The engine was built and not run, as you asked (--skipInference).',
  };
  const objectTo = async (engine: BuiltEngine) => {
    if (inputs) run = await runEngine(worker, { engine, model: job.model, inputs }, watcher);
    return objectionTo(run);
  };
  const outcome = await exportEngine(worker, { ...job, objectTo }, watcher);
  return outcome.status === 'built' ? { ...outcome, run } : outcome;
}
