import type { BuildOptions } from '../../runtime/tensorrt/engine/build-flags.ts';
import { builderFeatures } from '../../runtime/tensorrt/engine/builder-features.ts';
import type { Release } from '../../runtime/tensorrt/installations/installation.ts';
import { FIRST_CAPABILITY } from '../../tasks/candidates/contract.ts';

/** TensorRT-RTX's default targets include GPUs that have no FP8, so an engine in FP8 must name later ones. */
export function withTargetsFor(
  precision: string | undefined,
  release: Release,
  options: BuildOptions,
): BuildOptions {
  if (precision !== 'fp8' || options.useGpu || options.computeCapabilities.length > 0) return options;
  const computeCapabilities = builderFeatures(release).computeCapabilities.filter(
    (each) => each >= FIRST_CAPABILITY.fp8!,
  );
  return { ...options, computeCapabilities };
}
