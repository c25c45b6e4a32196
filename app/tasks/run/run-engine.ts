/** Runs an engine that was just built: its latency, its layers, and how its results compare with ONNX Runtime's. */
import { AppError } from '../../base/errors.ts';
import { makeTensor, rawTensor } from '../../model/onnx/make.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model, Tensor } from '../../model/onnx/model.ts';
import { readNumbers, readTensorBytes } from '../../model/onnx/tensor-data.ts';
import { chooseInputs, type RunInputs } from '../../runtime/data/run-inputs.ts';
import { toleranceFor } from '../../runtime/measure/compare-outputs.ts';
import { judge } from '../../runtime/measure/judge.ts';
import { OnnxRuntime } from '../../runtime/onnx-runtime/onnx-runtime.ts';
import { median, percentile, readLayers } from '../../runtime/tensorrt/engine/engine-layers.ts';
import { describeGpu } from '../../runtime/tensorrt/engine/engine-targets.ts';
import type { EngineFacts, Gpu } from '../../runtime/tensorrt/engine/engine.ts';
import { engineInputName } from '../../runtime/tensorrt/engine/network-inputs.ts';
import { listGpus, whyNoGpu } from '../../runtime/tensorrt/gpus.ts';
import { describeCrash, type Outcome } from '../../runtime/tensorrt/library/outcome.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { LoadRequest } from '../../runtime/tensorrt/worker/engine-requests.ts';
import type { BuiltEngine } from '../export/contract.ts';
import { announce, type Watcher } from '../export/export-engine.ts';
import type { RunReport } from './contract.ts';

export interface RunJob {
  readonly engine: BuiltEngine;
  /** Before any conversion to FP16, since that is what the engine should agree with. */
  readonly model: Model;
  readonly modelPath: string;
  readonly inputs: RunInputs;
}

/** A Loop may never end on seeded inputs. */
const RUN_HANG_MS = 300_000;

/** Only cancellation throws: an engine that cannot be run is still built. */
export async function runEngine(
  worker: TensorRTWorker,
  job: RunJob,
  watcher: Watcher = {},
): Promise<RunReport> {
  const list = await listGpus(worker, watcher.signal);
  const gpu = list.gpus[job.engine.settings.device ?? 0];
  if (!gpu) return { status: 'not-run', reason: `The engine was built and not run: ${whyNoGpu(list)}.` };
  try {
    return await measure(worker, job, gpu, watcher);
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    if (error.code !== 'engine-unloadable') return { status: 'failed', reason: error.message };
    const reason = `The engine was built and not run: it does not load on this ${describeGpu(gpu)}. ${error.message}`;
    return { status: 'not-run', reason };
  }
}

async function measure(worker: TensorRTWorker, job: RunJob, gpu: Gpu, watcher: Watcher): Promise<RunReport> {
  const { engine, model, inputs } = job;
  const { signal } = watcher;
  const load: LoadRequest = { path: engine.path, device: engine.settings.device ?? 0, trusted: true };
  announce(watcher, 'Running the engine');
  const facts = valueOf(await worker.request('describeEngine', load, { signal, hangMs: RUN_HANG_MS }));
  const { profile, tensors } = chooseInputs(model, facts, inputs);
  const feed = forEngine(tensors, facts);
  const request = {
    ...load,
    profile,
    inputs: feed.map(({ name, dtype, dims }) => ({ name, dtype, dims })),
    inputBytes: feed.map(readTensorBytes),
  };
  const run = valueOf(await worker.request('runEngine', request, { signal, hangMs: RUN_HANG_MS }));

  announce(watcher, 'Comparing with ONNX Runtime');
  using runtime = new OnnxRuntime();
  const reference = (await runtime.run(model, job.modelPath, [tensors], { signal }))[0]!;
  const expected = 'outputs' in reference ? reference.outputs : [];
  const tolerance = toleranceFor(engine.settings, model);
  const outputs = run.outputs.map(({ name, dtype, dims }, index) => {
    const wanted = expected.find((tensor) => tensor.name === name);
    const actual = rawTensor(name, dtype, dims, run.outputBytes[index]!);
    return {
      name,
      dtype,
      shape: dims,
      comparison: wanted ? judge(wanted, actual, { rounding: tolerance }) : null,
    };
  });
  return {
    status: 'ran',
    gpu: gpu.name,
    profile,
    seed: inputs.seed,
    inputs: tensors.map(({ name, dtype, dims }) => {
      const source = inputs.given.some((tensor) => tensor.name === name) ? 'file' : 'seeded';
      return { name, dtype, shape: dims, source };
    }),
    latency: {
      medianMilliseconds: median(run.milliseconds),
      p99Milliseconds: percentile(run.milliseconds, 0.99),
      runs: run.milliseconds.length,
    },
    outputs,
    tolerance,
    notCompared: 'refusal' in reference ? reference.refusal : null,
    layers: readLayers(run.layersJson, run.layerTimes, indexModel(model)),
  };
}

/** Under the engine's names and in its types: TensorRT takes a double as a float. */
function forEngine(tensors: readonly Tensor[], facts: EngineFacts): Tensor[] {
  const ports = facts.tensors.filter((tensor) => tensor.isInput);
  return tensors.flatMap((tensor) => {
    const port = ports.find(({ name }) => name === engineInputName(ports, tensor.name));
    if (!port) return [];
    return port.dtype === tensor.dtype
      ? { ...tensor, name: port.name }
      : makeTensor(port.name, port.dtype, tensor.dims, readNumbers(tensor));
  });
}

function valueOf<T>({ value, crash }: Outcome<T>): T {
  if (!crash) return value;
  const doing = crash.stage === 'run' ? 'ran' : 'loaded';
  throw new AppError('run-failed', `TensorRT ${describeCrash(crash)} while it ${doing} the engine.`);
}
