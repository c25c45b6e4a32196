/** Says where an engine runs and at what precision, from how it was built. */
import { releaseName, type Release } from '../installations/installation.ts';
import type { BuildOptions } from './build-flags.ts';
import { builderFeatures, convertsToFp16 } from './builder-features.ts';
import type { Gpu } from './engine.ts';

/** The compute capabilities that TensorRT-RTX can be told to build for. */
export const GPU_FAMILIES: Readonly<Record<number, string>> = {
  75: 'RTX 20 series',
  80: 'A100',
  86: 'RTX 30 series',
  89: 'RTX 40 series',
  120: 'RTX 50 series',
  121: 'DGX Spark',
};

/** TensorRT-RTX passes over data-centre GPUs such as the H100. Asked to, it builds one an engine that runs nowhere. */
export function canTarget(
  { product }: Release,
  { computeCapability }: Pick<Gpu, 'computeCapability'>,
): boolean {
  return product !== 'tensorrt-rtx' || computeCapability in GPU_FAMILIES || computeCapability >= 120;
}

export function formatCapability(capability: number): string {
  return (capability / 10).toFixed(1);
}

export function describeGpu({ name, computeCapability }: Gpu): string {
  return `${name} (compute capability ${formatCapability(computeCapability)})`;
}

export function describeTargets({ product }: Release, options: BuildOptions, gpu: Gpu | null): string {
  if (product === 'tensorrt-rtx' && !options.useGpu) {
    if (!options.computeCapabilities.length) {
      return 'RTX 30 series and later (compute capability 8.0, 8.6, 8.9, 12.0 and up)';
    }
    return options.computeCapabilities
      .map((each) => `${GPU_FAMILIES[each]} (${formatCapability(each)})`)
      .join(', ');
  }
  if (options.hardwareCompatibility === 'ampere+')
    return 'Ampere and later GPUs (compute capability 8.0 and up)';
  if (!gpu) return 'The kind of GPU that built it';
  if (options.hardwareCompatibility === 'none') return describeGpu(gpu);
  return `GPUs of compute capability ${formatCapability(gpu.computeCapability)}`;
}

export function describeRuntime(release: Release, options: BuildOptions): string {
  const name = releaseName(release);
  if (!options.versionCompatible) return name;
  const later = `${name}, or a later ${release.version.split('.')[0]}.x`;
  return options.excludeLeanRuntime ? `${later} that is given this release’s lean runtime` : later;
}

export function describePrecision(release: Release, options: BuildOptions): string {
  if (convertsToFp16(builderFeatures(release), options)) return 'FP16, by converting the model';
  const lower = [options.fp16 && 'FP16', options.bf16 && 'BF16'].filter(Boolean).join(' or ');
  if (lower) return `${lower}, in each layer where the builder found it faster`;
  return options.tf32 ? 'The model’s own types, with TF32 allowed' : 'The model’s own types';
}
