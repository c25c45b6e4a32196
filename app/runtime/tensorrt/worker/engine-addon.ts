/** The addon's builder and runtime: native/src/engine-build.cpp, engine.cpp, execution.cpp and cuda-driver.cpp. */
import type { Tensor } from '../../../model/onnx/model.ts';
import type { EngineFacts, Gpu, LayerTime } from '../engine/engine.ts';
import type { BuildSettings } from '../engine/settings.ts';
import type { Addon, NativeParser } from './addon.ts';
import type { WorkerContext } from './context.ts';

/** An `IBuilderConfig` for one parsed network. */
export interface NativeBuild {
  /** Empty bytes start a new cache. False when TensorRT cannot use these. */
  setTimingCache(bytes: Uint8Array): boolean;
  /** Makes debug tensors of those that the engine keeps in memory. It changes no fusion. */
  markUnfusedTensors(): void;
  serializeTimingCache(): Uint8Array | null;
  /** The plan in pieces, valid until `dispose`. Null when the build failed, with the reasons in the log. */
  buildSerializedNetwork(): Uint8Array[] | null;
  dispose(): void;
}

export interface NativeEngine {
  describe(): EngineFacts;
  dispose(): void;
}

export interface WatchedTensor extends Pick<Tensor, 'name' | 'dtype' | 'dims'> {
  readonly bytes: Uint8Array;
}

export interface NativeExecution {
  setInput(name: string, dims: readonly number[], bytes: Uint8Array): void;
  /** A size that the data decides is -1 until the engine has run. Null when the inputs' shapes conflict. */
  getShape(name: string): number[] | null;
  /** Null leaves the size to TensorRT. */
  reserveOutput(name: string, bytes: number | null): void;
  /** For an engine whose unfused tensors were marked: the next run keeps those that have one of these names. */
  watchUnfused(names: readonly string[]): void;
  getWatched(): WatchedTensor[];
  /** Returns the milliseconds that the GPU took. */
  run(): number;
  /** Runs with `IProfiler`, which stays attached and slows every later run. */
  timeLayers(): LayerTime[];
  readOutput(name: string, target: Uint8Array): void;
  getLayersJson(): string;
  dispose(): void;
}

interface BuildAddon extends Addon {
  listGpus(): Gpu[];
  selectGpu(device: number): void;
  /** The bits of TensorRT-RTX's `EngineInvalidityDiagnostics`; zero for other products. */
  diagnosePlan(header: Uint8Array): number;
  readonly EngineBuild: new (parser: NativeParser, settings: BuildSettings) => NativeBuild;
  readonly Engine: new (path: string, allowHostCode: boolean) => NativeEngine;
  readonly Execution: new (engine: NativeEngine, profile: number) => NativeExecution;
}

export function addonOf(context: WorkerContext): BuildAddon {
  return context.addon as BuildAddon;
}
