import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../../../e2e/testing/scratch.ts';
import { loadLeanRuntime } from './lean-runtime.ts';

const release = { product: 'tensorrt', version: '10.6.0.26' };

/** Lays out pip's folders. Each library's content is its version. Returns the paths that were loaded. */
function loadFrom(libraries) {
  const packages = scratchFolder();
  for (const [folder, version] of Object.entries(libraries)) {
    mkdirSync(join(packages, folder));
    writeFileSync(join(packages, folder, 'libnvinfer_lean.so.10'), version);
  }
  const loaded = [];
  loadLeanRuntime(release, join(packages, 'tensorrt_libs'), (path) => {
    loaded.push(path.replace(packages, ''));
    return readFileSync(path, 'utf8');
  });
  return loaded;
}

it("takes the installation's own lean runtime, or else the one that pip put beside it", () => {
  expect(loadFrom({ tensorrt_libs: '10.6.0.26', tensorrt_lean_libs: '10.7.0.23' })).toEqual([
    '/tensorrt_libs/libnvinfer_lean.so.10',
  ]);
  expect(loadFrom({ tensorrt_lean_libs: '10.6.0.26' })).toEqual([
    '/tensorrt_lean_libs/libnvinfer_lean.so.10',
  ]);
});

it('names the library when it is missing, or of another release', () => {
  expect(() => loadFrom({})).toThrow(/libnvinfer_lean\.so\.10 is neither in .*--excludeLeanRuntime/);
  expect(() => loadFrom({ tensorrt_lean_libs: '10.15.1.29' })).toThrow('is that of TensorRT 10.15.1');
});
