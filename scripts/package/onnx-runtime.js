import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const manifestOf = (folder) =>
  existsSync(join(folder, 'package.json')) ? readFileSync(join(folder, 'package.json'), 'utf8') : null;

/**
 * Puts ONNX Runtime for this platform where the workers find it. As a dependency of the package it would bring
 * 294 MB for all platforms, and an install script that downloads CUDA libraries.
 */
export function copyOnnxRuntime(root) {
  const parts = {
    'onnxruntime-common': ['dist'],
    'onnxruntime-node': ['dist', join('bin', 'napi-v6', process.platform, process.arch)],
  };
  for (const [name, paths] of Object.entries(parts)) {
    const [from, to] = [join(root, 'node_modules', name), join(root, 'dist', 'node_modules', name)];
    if (manifestOf(from) === manifestOf(to)) continue;
    rmSync(to, { recursive: true, force: true });
    // The manifest goes last: it marks the copy as whole. On a platform with no runtime, fixes say "not proved".
    for (const path of [...paths, 'package.json'].filter((part) => existsSync(join(from, part)))) {
      cpSync(join(from, path), join(to, path), { recursive: true });
    }
  }
}
