/** Runs an engine that was just built: its latency, its layers, and how its results compare with ONNX Runtime's. */
import { formatCount, formatNumber } from '../../base/counts.ts';
import { AppError } from '../../base/errors.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { budgetFor } from '../../runtime/agreement/budget.ts';
import { judgeBatches } from '../../runtime/agreement/judge-batches.ts';
import type { Batch } from '../../runtime/data/data-set.ts';
import { engineBatches, type RunInputs } from '../../runtime/data/run-inputs.ts';
import { OnnxRuntime } from '../../runtime/onnx-runtime/onnx-runtime.ts';
import { EngineRunner } from '../../runtime/tensorrt/engine-runner.ts';
import { median, percentile, readLayers } from '../../runtime/tensorrt/engine/engine-layers.ts';
import { describeGpu } from '../../runtime/tensorrt/engine/engine-targets.ts';
import type { Gpu } from '../../runtime/tensorrt/engine/engine.ts';
import { listGpus, whyNoGpu } from '../../runtime/tensorrt/gpus.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { BuiltEngine } from '../export/contract.ts';
import { announce, type Watcher } from '../export/export-engine.ts';
import type { CompletedRun, RunReport } from './contract.ts';

export interface RunJob {
  readonly engine: BuiltEngine;
  /** What was exported. The layers' nodes are ids in it. */
  readonly model: Model;
  /** What the engine should agree with, where `model` is a conversion of it. */
  readonly reference?: Model;
  /** The default follows from the engine's coarsest type. */
  readonly maxError?: number;
  readonly inputs: RunInputs;
}

export type TimedRunner = Pick<EngineRunner, 'describe' | 'run' | 'time' | typeof Symbol.dispose>;

/** Only cancellation throws: an engine that cannot be run is still built. */
export async function runEngine(
  worker: TensorRTWorker,
  job: RunJob,
  watcher: Watcher = {},
): Promise<RunReport> {
  const list = await listGpus(worker, watcher.signal);
  const gpu = list.gpus[job.engine.settings.device ?? 0];
  if (!gpu) return { status: 'not-run', reason: `The engine was built and not run: ${whyNoGpu(list)}.` };
  const { path, settings } = job.engine;
  using runner = new EngineRunner(worker, { path, device: settings.device ?? 0, trusted: true });
  return await runLoaded(runner, job, gpu, watcher);
}

/** The same, for an engine that the caller holds. */
export async function runLoaded(
  runner: TimedRunner,
  job: RunJob,
  gpu: Gpu,
  watcher: Watcher,
): Promise<RunReport> {
  try {
    return await measure(runner, job, gpu, watcher);
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    if (error.code === 'input-unknown')
      return { status: 'not-run', reason: `The engine was built and not run. ${error.message}` };
    if (error.code !== 'engine-unloadable') return { status: 'failed', reason: error.message };
    const reason = `The engine was built and not run: it does not load on this ${describeGpu(gpu)}. ${error.message}`;
    return { status: 'not-run', reason };
  }
}

async function measure(runner: TimedRunner, job: RunJob, gpu: Gpu, watcher: Watcher): Promise<RunReport> {
  const { engine, model, reference = model, inputs } = job;
  const { signal } = watcher;
  announce(watcher, 'Running the engine');
  const { data } = inputs;
  const batches = engineBatches(reference, await runner.describe(signal), inputs, signal);
  const first = (await batches.next()).value as Batch & { profile: number };
  const { profile, inputs: tensors } = first;
  async function* announced(): AsyncIterable<Batch> {
    announce(watcher, 'Comparing with ONNX Runtime');
    yield first;
    for await (const batch of batches) {
      const [done, count] = [batch.samples[0]!, data!.count];
      const text = `Comparing with ONNX Runtime: ${formatNumber(done)} of ${formatCount(count, 'sample')}`;
      watcher.onProgress?.({ text, fraction: done / count, phases: [] });
      yield batch;
    }
  }

  using runtime = new OnnxRuntime();
  const budget = job.maxError ?? budgetFor(engine.settings, model);
  const trial = { model: reference, engine: runner, batches: announced(), budget };
  const judgement = await judgeBatches(runtime, trial, signal).finally(() => batches.return(undefined));
  if ('refusal' in judgement) return { status: 'failed', reason: judgement.refusal };
  announce(watcher, 'Timing the engine');
  const run = await runner.time(tensors, signal);
  return {
    status: 'ran',
    gpu: gpu.name,
    profile,
    seed: inputs.seed,
    data: data && { description: data.description, samples: data.count },
    inputs: tensors.map(({ name, dtype, dims }) => {
      const source = data && !data.madeUpInputs.includes(name) ? 'file' : 'seeded';
      return { name, dtype, shape: dims, source };
    }),
    latency: latencyOf(run.milliseconds),
    notCompared: judgement.notCompared,
    outputs: judgement.outputs.map(({ worst, ...output }) => ({
      ...output,
      worst: worst && data && data.count > 1 ? { ...worst, name: data.sampleName(worst.sample) } : worst,
    })),
    tolerance: budget,
    layers: readLayers(run.layersJson, run.layerTimes, indexModel(model)),
  };
}

export function latencyOf(milliseconds: readonly number[]): CompletedRun['latency'] {
  return {
    medianMilliseconds: median(milliseconds),
    p99Milliseconds: percentile(milliseconds, 0.99),
    runs: milliseconds.length,
  };
}
