import { AppError } from '../../../base/errors.ts';
import { byteSize } from '../../../model/onnx/data-type.ts';
import type { PackedTensors } from '../../runner/packed-tensors.ts';
import type { EngineFacts, GpuList, LayerTime } from '../engine/engine.ts';
import type { WorkerContext } from './context.ts';
import { createBuilder } from './create-builder.ts';
import { addonOf, type NativeEngine, type NativeExecution, type WatchedTensor } from './engine-addon.ts';
import { prepareCustomOps } from './plugin-requests.ts';

export interface LoadRequest {
  readonly path: string;
  readonly device: number;
  /** A version-compatible engine holds a runtime of its own, which loading it executes. */
  readonly trusted: boolean;
  /** Keeps the engine loaded for later requests with this key, until `releaseEngine`. */
  readonly keepAs?: string;
  /** A run also returns those of these tensors that no fusion hides. The build must have marked them. */
  readonly watched?: readonly string[];
}

export interface RunRequest extends LoadRequest, PackedTensors {
  readonly profile: number;
}

export interface EngineTimes {
  /** The GPU's time for each run after the warm-up, without copies to and from the host. */
  readonly milliseconds: readonly number[];
  /** One list per profiled run. */
  readonly layerTimes: readonly (readonly LayerTime[])[];
  readonly layersJson: string;
}

const WARM_UP = { least: 1, most: 1000, milliseconds: 200 };
const TIMED = { least: 10, most: 1000, milliseconds: 1000 };
const PROFILED = { least: 3, most: 21, milliseconds: 500 };

const keptEngines = new Map<string | undefined, NativeEngine>();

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

export function runEngine(request: RunRequest, context: WorkerContext): PackedTensors {
  return afterOneRun(request, context, (execution, wanted) => {
    const tensors: Omit<WatchedTensor, 'bytes'>[] = wanted.map(({ name, dtype }) => ({
      name,
      dtype,
      dims: shapeOf(execution, name),
    }));
    const bytes: Uint8Array[] = tensors.map(({ dtype, dims }) => new Uint8Array(byteSize(dtype, dims)));
    tensors.forEach(({ name }, at) => execution.readOutput(name, bytes[at]!));
    for (const { bytes: copy, ...tensor } of execution.getWatched()) {
      tensors.push(tensor);
      bytes.push(copy);
    }
    return { tensors, bytes };
  });
}

export function timeEngine(request: RunRequest, context: WorkerContext): EngineTimes {
  return afterOneRun(request, context, (execution) => {
    repeat(WARM_UP, () => execution.run());
    const milliseconds = repeat(TIMED, () => execution.run());
    const layerTimes = repeat(PROFILED, () => execution.timeLayers());
    return { milliseconds, layerTimes, layersJson: execution.getLayersJson() };
  });
}

export function releaseEngine({ keepAs }: LoadRequest): void {
  keptEngines.get(keepAs)?.dispose();
  keptEngines.delete(keepAs);
}

function afterOneRun<T>(
  request: RunRequest,
  context: WorkerContext,
  read: (execution: NativeExecution, outputs: EngineFacts['tensors']) => T,
): T {
  const engine = load(request, context);
  context.stage('run');
  try {
    const execution = new (addonOf(context).Execution)(engine, request.profile);
    context.defer(() => execution.dispose());
    request.tensors.forEach(({ name, dims }, at) => execution.setInput(name, dims, request.bytes[at]!));
    const outputs = engine.describe().tensors.filter((tensor) => !tensor.isInput);
    for (const { name, dtype } of outputs) {
      const dims = shapeOf(execution, name);
      execution.reserveOutput(name, dims.includes(-1) ? null : byteSize(dtype, dims));
    }
    if (request.watched) execution.watchUnfused(request.watched);
    execution.run();
    return read(execution, outputs);
  } catch (error) {
    throw new AppError('run-failed', (error as Error).message.trim());
  }
}

function load({ path, device, trusted, keepAs }: LoadRequest, context: WorkerContext): NativeEngine {
  const addon = addonOf(context);
  context.stage('load');
  try {
    addon.selectGpu(device);
    if (keptEngines.has(keepAs)) return keptEngines.get(keepAs)!;
    // An engine's plugins must be registered before it is loaded.
    if (context.library.capabilities.userPlugins) {
      createBuilder(context);
      prepareCustomOps(context);
    }
    const engine = new addon.Engine(path, trusted);
    if (keepAs) keptEngines.set(keepAs, engine);
    else context.defer(() => engine.dispose());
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
