/** The small runtime that TensorRT copies into a version-compatible engine. It misses it only after the whole build. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { AppError } from '../../../base/errors.ts';
import { releaseName, type Release } from '../installations/installation.ts';

/**
 * `load` opens a library for good and returns its version. TensorRT asks the loader for the bare name, so it
 * then gets this copy, even from the folder of its own that pip gives it.
 */
export function loadLeanRuntime(release: Release, folder: string, load: (path: string) => string): void {
  const [major] = release.version.split('.');
  const name = process.platform === 'win32' ? `nvinfer_lean_${major}.dll` : `libnvinfer_lean.so.${major}`;
  const path = [join(folder, name), join(folder, '..', 'tensorrt_lean_libs', name)].find(existsSync) ?? name;
  const refuse = (fault: string) =>
    new AppError(
      'bad-option',
      `A version-compatible engine holds the lean runtime of ${releaseName(release)}, and ${fault}. ` +
        `Install it (tensorrt-lean with pip, libnvinfer-lean${major} with apt), or add --excludeLeanRuntime and ship it beside the engine.`,
    );
  let lean: Release;
  try {
    lean = { ...release, version: load(path) };
  } catch (error) {
    throw refuse(
      path === name
        ? `${name} is neither in ${folder} nor on the library path`
        : `that cannot be loaded: ${(error as Error).message}`,
    );
  }
  if (releaseName(lean) !== releaseName(release)) throw refuse(`${path} is that of ${releaseName(lean)}`);
}
