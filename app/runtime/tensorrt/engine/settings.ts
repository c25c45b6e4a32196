import type { Profile } from '../../profiles/profile.ts';

export const HARDWARE_LEVELS = ['none', 'ampere+', 'sameComputeCapability'] as const;
export type HardwareLevel = (typeof HARDWARE_LEVELS)[number];

/** Everything that the builder is told. Null leaves the choice to TensorRT. */
export interface BuildSettings {
  /** Empty for a model whose sizes are all fixed. */
  readonly profiles: readonly Profile[];
  /** 0 to 5. */
  readonly optimizationLevel: number | null;
  readonly workspaceBytes: number | null;
  /** TensorRT-RTX only: 86 is compute capability 8.6. Empty takes the library's default set. */
  readonly computeCapabilities: readonly number[];
  /** TensorRT-RTX only: build for the GPU in this machine and no other. */
  readonly useGpu: boolean;
  /** A builder flag on 10.x. Where networks are strongly typed, the model is converted first. */
  readonly fp16: boolean;
  readonly bf16: boolean;
  readonly tf32: boolean;
  /** Asked for on 10.x. Later releases and TensorRT-RTX are strongly typed whatever this says. */
  readonly stronglyTyped: boolean;
  readonly sparsity: boolean;
  readonly refit: boolean;
  readonly versionCompatible: boolean;
  /** The application that loads the engine in a later release then supplies this release's lean runtime. */
  readonly excludeLeanRuntime: boolean;
  readonly hardwareCompatibility: HardwareLevel;
  readonly device: number | null;
  /** Read before the build if it exists, and written after it. */
  readonly timingCacheFile: string | null;
  /** Keeps each layer's types and ONNX nodes in the engine, for the inspector. */
  readonly detailedLayers: boolean;
}

/** No engine is written under such a name, since it could replace a model that is not the open one. */
export function isModelName(path: string): boolean {
  return /\.onnx(\.data|_data)?$/i.test(path);
}

export const DEFAULT_SETTINGS: BuildSettings = {
  profiles: [],
  optimizationLevel: null,
  workspaceBytes: null,
  computeCapabilities: [],
  useGpu: false,
  fp16: false,
  bf16: false,
  tf32: true,
  stronglyTyped: false,
  sparsity: false,
  refit: false,
  versionCompatible: false,
  excludeLeanRuntime: false,
  hardwareCompatibility: 'none',
  device: null,
  timingCacheFile: null,
  detailedLayers: false,
};
