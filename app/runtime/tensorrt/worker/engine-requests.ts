import { AppError } from '../../../base/errors.ts';
import { byteSize, type DataType } from '../../../model/onnx/data-type.ts';
import type { EngineFacts, GpuList, LayerTime } from '../engine/engine.ts';
import type { WorkerContext } from './context.ts';
import { createBuilder } from './create-builder.ts';
import { addonOf, type NativeEngine, type NativeExecution } from './engine-addon.ts';
import { prepareCustomOps } from './plugin-requests.ts';

export interface LoadRequest {
  readonly path: string;
  readonly device: number;
  /** A version-compatible engine holds a runtime of its own, which loading it executes. */
  readonly trusted: boolean;
}

export interface TensorHeader {
  readonly name: string;
  readonly dtype: DataType;
  readonly dims: readonly number[];
}

export interface RunRequest extends LoadRequest {
  readonly profile: number;
  readonly inputs: readonly TensorHeader[];
  readonly inputBytes: readonly Uint8Array[];
}

export interface RunMeasurements {
  readonly outputs: readonly TensorHeader[];
  readonly outputBytes: readonly Uint8Array[];
  /** The GPU's time for each run after the warm-up, without copies to and from the host. */
  readonly milliseconds: readonly number[];
  /** One list per profiled run. */
  readonly layerTimes: readonly (readonly LayerTime[])[];
  readonly layersJson: string;
}

const WARM_UP = { least: 1, most: 1000, milliseconds: 200 };
const TIMED = { least: 10, most: 1000, milliseconds: 1000 };
const PROFILED = { least: 3, most: 21, milliseconds: 500 };

export function listGpus(_: Record<string, never>, context: WorkerContext): GpuList {
  try {
    return { gpus: addonOf(context).listGpus(), fault: null };
  } catch (error) {
    return { gpus: [], fault: (error as Error).message };
  }
}

/** Before the builder exists, since that keeps the GPU that was current when it was made. */
export function selectGpu({ device }: { device: number }, context: WorkerContext): null {
  addonOf(context).selectGpu(device);
  return null;
}

export function diagnosePlan({ header }: { header: Uint8Array }, context: WorkerContext): number {
  return addonOf(context).diagnosePlan(header);
}

export function describeEngine(request: LoadRequest, context: WorkerContext): EngineFacts {
  return load(request, context).describe();
}

export function runEngine(request: RunRequest, context: WorkerContext): RunMeasurements {
  const engine = load(request, context);
  context.stage('run');
  try {
    const execution = new (addonOf(context).Execution)(engine, request.profile);
    context.defer(() => execution.dispose());
    request.inputs.forEach(({ name, dims }, index) =>
      execution.setInput(name, dims, request.inputBytes[index]!),
    );
    const wanted = engine.describe().tensors.filter((tensor) => !tensor.isInput);
    for (const { name, dtype } of wanted) {
      const dims = shapeOf(execution, name);
      execution.reserveOutput(name, dims.includes(-1) ? null : byteSize(dtype, dims));
    }
    execution.run();
    const outputs = wanted.map(({ name, dtype }) => ({ name, dtype, dims: shapeOf(execution, name) }));
    const outputBytes = outputs.map(({ name, dtype, dims }) => {
      const bytes = new Uint8Array(byteSize(dtype, dims));
      execution.readOutput(name, bytes);
      return bytes;
    });
    repeat(WARM_UP, () => execution.run());
    const milliseconds = repeat(TIMED, () => execution.run());
    const layerTimes = repeat(PROFILED, () => execution.timeLayers());
    return { outputs, outputBytes, milliseconds, layerTimes, layersJson: execution.getLayersJson() };
  } catch (error) {
    throw new AppError('run-failed', (error as Error).message.trim());
  }
}

function load({ path, device, trusted }: LoadRequest, context: WorkerContext): NativeEngine {
  const addon = addonOf(context);
  context.stage('load');
  try {
    addon.selectGpu(device);
    // An engine's plugins must be registered before it is loaded.
    if (context.library.capabilities.userPlugins) {
      createBuilder(context);
      prepareCustomOps(context);
    }
    const engine = new addon.Engine(path, trusted);
    context.defer(() => engine.dispose());
    return engine;
  } catch (error) {
    throw new AppError('engine-unloadable', (error as Error).message.trim());
  }
}

function shapeOf(execution: NativeExecution, name: string): number[] {
  const shape = execution.getShape(name);
  if (!shape) throw new Error(`With these inputs TensorRT cannot work out the shape of ${name}.`);
  return shape;
}

function repeat<T>({ least, most, milliseconds }: typeof TIMED, once: () => T): T[] {
  const results: T[] = [];
  const deadline = performance.now() + milliseconds;
  while (results.length < least || (results.length < most && performance.now() < deadline))
    results.push(once());
  return results;
}
