import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../app/base/paths.ts';
import { makeTensor } from '../../app/model/onnx/make.ts';
import { writeModel } from '../../app/model/onnx/write-model.ts';
import { encodeNpy } from '../../app/runtime/data/npy.ts';
import { installationNamed } from '../../app/runtime/tensorrt/installations/find-installations.ts';
import { callerFor } from '../../app/tasks/callers/generate-caller.ts';
import { headersFor } from '../../scripts/setup/headers.js';
import { DEMANDING } from '../testing/engine-record.ts';
import { runCli, runToEnd } from '../testing/run-cli.ts';
import { scratchFolder } from '../testing/scratch.ts';
import { sketch } from '../testing/sketch.ts';

const WITHOUT_CUDA = join(packageRoot(), 'native/callers/test');
const STRICT = ['-Wall', '-Wextra', '-Werror'];
const FINE = { code: 0, stderr: '' };

// The fourth family is compiled and linked below.
test.each([
  ['trt-10', 'tensorrt', '10.16.0'],
  ['trt-11', 'tensorrt', '11.4.0'],
  ['rtx-1.3', 'tensorrt-rtx', '1.4.0'],
])(
  'the C++ caller compiles against the headers of %s, whatever the names',
  async (family, product, version) => {
    const cwd = scratchFolder();
    const { files } = await callerFor({ ...DEMANDING, tensorrt: { product, version } }, 'cpp');
    for (const { name, text } of files) writeFileSync(join(cwd, name), text);
    const includes = [await headersFor(family), WITHOUT_CUDA].flatMap((folder) => ['-isystem', folder]);
    const flags = ['-std=c++17', '-fsyntax-only', ...STRICT, ...includes];
    expect(await runToEnd('c++', [...flags, 'main.cpp'], { cwd })).toMatchObject(FINE);
  },
);

test('the caller of a real engine builds with its CMake file, and reads its inputs', async () => {
  const cwd = scratchFolder();
  const { folder } = installationNamed('1.7');
  await writeModel(
    sketch((s) => s.node('Relu', [s.input(['batch', 2], 'float32', 'x')])),
    join(cwd, 'model.onnx'),
  );
  const build = ['build', 'model.onnx', '--saveEngine=model.engine', '--dim=batch=1:2:4', '--skipInference'];
  expect((await runCli([...build, `--tensorrt=${folder}`], { cwd })).code).toBe(0);
  const generate = (output) => runCli(['caller', 'model.engine', '--for=cpp', `--output=${output}`], { cwd });
  expect(await generate('with a space')).toMatchObject(FINE);
  expect(await generate('with a space')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('already has files'),
  });

  const settings = {
    TENSORRT_ROOT: folder,
    TENSORRT_INCLUDE_DIR: await headersFor('rtx-1.5'),
    CMAKE_MODULE_PATH: WITHOUT_CUDA,
    CMAKE_BUILD_TYPE: 'None',
    CMAKE_CXX_FLAGS: STRICT.join(' '),
  };
  const defines = Object.entries(settings).map(([name, value]) => `-D${name}=${value}`);
  expect(await runToEnd('cmake', ['-S', 'with a space', '-B', 'build', ...defines], { cwd })).toMatchObject(
    FINE,
  );
  expect(await runToEnd('cmake', ['--build', 'build'], { cwd })).toMatchObject(FINE);

  const npy = encodeNpy(makeTensor('x', 'float32', [1, 2], [1, -1]));
  const runOn = async (bytes) => {
    mkdirSync(join(cwd, 'inputs'), { recursive: true });
    writeFileSync(join(cwd, 'inputs/x.npy'), bytes);
    return (await runToEnd(join(cwd, 'build/run_engine'), ['model.engine', 'inputs', 'outputs'], { cwd }))
      .stderr;
  };
  expect(await runOn(npy.subarray(0, -1))).toContain('x.npy does not have the size that its header says');
  expect(await runOn(npy)).toMatch(/^error: (TensorRT could not|CUDA failed)/m);

  writeFileSync(join(cwd, 'model.engine'), 'another engine');
  expect(await generate('stale')).toMatchObject({ code: 2, stderr: expect.stringContaining('hash') });
  expect(readdirSync(cwd)).not.toContain('stale');
});
