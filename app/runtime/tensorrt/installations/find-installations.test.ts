import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { scratchFile, scratchFolder } from '../../../../e2e/testing/scratch.ts';
import {
  defaultInstallation,
  findInstallations,
  installationAt,
  installationNamed,
} from './find-installations.ts';
import { familyOf, whyUnusable } from './installation.ts';

const real = installationNamed('1.7');

/** Finding goes by names, so empty files serve. */
let root;
beforeEach(() => {
  root = scratchFolder();
  vi.stubEnv('TRTSCOPE_CACHE_DIR', join(root, 'cache'));
  return () => vi.unstubAllEnvs();
});

const lay = (folder, ...names) => names.forEach((name) => scratchFile(join(folder, name), '', root));
const layTen = (folder, version = '10') =>
  lay(folder, `libnvinfer.so.${version}`, `libnvonnxparser.so.${version}`);
const layRtx = (folder, version) =>
  lay(folder, `libtensorrt_rtx.so.${version}`, `libtensorrt_onnxparser_rtx.so.${version}`);
const machine = (env = {}, windows = false) => ({
  env,
  root,
  windows,
  home: join(root, 'home'),
  cwd: join(root, 'project'),
});

function layHeaders(folder, version) {
  const defines = version
    .split('.')
    .map(
      (part, at) => `#define NV_TENSORRT_${['MAJOR', 'MINOR', 'PATCH', 'BUILD'][at]} ${part} //!< A part.`,
    );
  scratchFile(join(folder, 'NvInferVersion.h'), defines.join('\r\n'), root);
  lay(folder, 'NvInfer.h');
}

const WHEEL = 'lib/python3.12/site-packages/tensorrt_libs';

test.each([
  ['an active environment', `env/${WHEEL}`, { VIRTUAL_ENV: 'env' }, 'python'],
  ["uv's project environment", `project/.venv/${WHEEL}`, {}, 'python'],
  ['pip install --user', `home/.local/${WHEEL}`, {}, 'python'],
  ['pyenv', `home/.pyenv/versions/3.12.1/${WHEEL}`, {}, 'python'],
  ['the Python on the path', `tools/${WHEEL}`, { PATH: 'tools/bin' }, 'python'],
  ['pip install --target', 'site/tensorrt_libs', { PYTHONPATH: 'site' }, 'python'],
  ["a container's pip", 'usr/local/lib/python3.10/dist-packages/tensorrt_libs', {}, 'python'],
  ['a wheel in conda', `home/miniconda3/envs/ml/${WHEEL}`, {}, 'conda'],
  ["conda's own package", 'somewhere/lib', { CONDA_PREFIX: 'somewhere' }, 'conda'],
  ['a .deb', 'usr/lib/x86_64-linux-gnu', {}, 'system'],
  ['JetPack', 'usr/lib/aarch64-linux-gnu', {}, 'system'],
  ['an RPM', 'usr/lib64', {}, 'system'],
  ['a tarball', 'home/Downloads/TensorRT-10.3.0.26/targets/x86_64-linux-gnu/lib', {}, 'sdk'],
  ['/opt', 'opt/tensorrt/lib', {}, 'sdk'],
  ['the library path', 'mine', { LD_LIBRARY_PATH: 'mine' }, 'library-path'],
  ['TENSORRT_ROOT', 'sdk/lib', { TENSORRT_ROOT: 'sdk' }, 'environment-variable'],
])('finds %s', (_, folder, variables, source) => {
  layTen(folder);
  const env = Object.fromEntries(Object.entries(variables).map(([name, path]) => [name, join(root, path)]));
  expect(findInstallations([], machine(env))).toMatchObject([
    { folder: join(root, folder), source, family: 'trt-10' },
  ]);
});

test('finds the Windows names, and takes the version from the headers', () => {
  lay(
    'Program Files/TensorRT-10.9.0.34/lib',
    'nvinfer_10.dll',
    'nvonnxparser_10.dll',
    'nvinfer_plugin_10.dll',
    'nvinfer_lean_10.dll',
  );
  layHeaders('Program Files/TensorRT-10.9.0.34/include', '10.9.0.34');
  lay('env/Lib/site-packages/tensorrt_rtx_libs', 'tensorrt_rtx_1_4.dll', 'tensorrt_onnxparser_rtx_1_4.dll');
  const env = { ProgramFiles: join(root, 'Program Files'), VIRTUAL_ENV: join(root, 'env') };
  expect(findInstallations([], machine(env, true))).toMatchObject([
    { product: 'tensorrt-rtx', version: '1.4', family: 'rtx-1.3' },
    { version: '10.9.0.34', libraries: { plugins: expect.stringMatching(/nvinfer_plugin_10\.dll$/) } },
  ]);
});

test('tells the releases of one folder apart, and counts links once', () => {
  const folder = 'usr/lib/x86_64-linux-gnu';
  layTen(folder, '10.3.0');
  lay(folder, 'libnvinfer.so.8.6.1', 'libnvinfer.so.11.0.0');
  symlinkSync('libnvinfer.so.10.3.0', join(root, folder, 'libnvinfer.so.10'));
  symlinkSync('gone', join(root, folder, 'libnvinfer.so.7'));
  symlinkSync(join(root, folder), join(root, 'linked'));
  layHeaders('usr/include/x86_64-linux-gnu', '10.3.0.26');
  const found = findInstallations([join(root, 'linked')], machine());
  expect(found.map(({ version }) => version)).toEqual(['11.0.0', '10.3.0.26', '8.6.1']);
  expect(found.map(whyUnusable)).toEqual([
    expect.stringContaining('no ONNX parser'),
    null,
    expect.stringContaining('does not know'),
  ]);
  expect(relative(root, found[1].includeDir)).toBe('usr/include/x86_64-linux-gnu');
  expect(installationAt(join(root, 'usr')).version).toBe('10.3.0.26');
  expect(installationAt(join(root, folder, 'libnvinfer.so.8.6.1')).version).toBe('8.6.1');
});

test('reads the whole version from a real library, whose name gives only the major', () => {
  expect(real).toMatchObject({
    version: expect.stringMatching(/^1\.7\.\d+\.\d+$/),
    libraries: { core: expect.stringMatching(/\.so\.1$/) },
  });
});

test('says why a folder is none', () => {
  expect(() => installationAt(root)).toThrow(expect.objectContaining({ code: 'no-tensorrt' }));
  expect(() => installationAt(join(root, 'absent'))).toThrow('does not exist');
});

test("the default is the newest TensorRT-RTX, or with a GPU the user's own TensorRT", () => {
  layTen('usr/lib64');
  expect(defaultInstallation(machine())).toBeNull();
  layRtx('cache/tensorrt-rtx/1.4.0/tensorrt_rtx_libs', '1.4.0');
  layRtx('cache/tensorrt-rtx/1.10.0/tensorrt_rtx_libs', '1.10.0');
  layRtx('cache/tensorrt-rtx/.draft-1/tensorrt_rtx_libs', '1.11.0');
  expect(defaultInstallation(machine()).version).toBe('1.10.0');
  lay('dev', 'nvidiactl');
  expect(defaultInstallation(machine()).version).toBe('10');
  expect(
    defaultInstallation(machine({ TRTSCOPE_TENSORRT: join(root, 'cache/tensorrt-rtx/1.4.0') })).version,
  ).toBe('1.4.0');
});

test.each([
  ['tensorrt', { '8.6.1': null, '10.0.1': 'trt-10', '10.16': 'trt-10', '11.4': 'trt-11', '12.0': null }],
  [
    'tensorrt-rtx',
    { '1.2': null, '1.3': 'rtx-1.3', '1.4.0': 'rtx-1.3', '1.5': 'rtx-1.5', '1.10': 'rtx-1.5', '2.0': null },
  ],
])('knows the families of %s', (product, families) => {
  for (const [version, family] of Object.entries(families))
    expect(familyOf({ product, version }), version).toBe(family);
});
