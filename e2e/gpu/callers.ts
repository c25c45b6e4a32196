/**
 * The generated Python and C++ callers, on a real GPU, against ONNX Runtime.
 * Needs CMake, the CUDA Toolkit, and a Python with numpy, cuda-bindings and this TensorRT's bindings.
 *   npm run test:gpu:callers -- --tensorrt DIR [--include DIR] [--python PROGRAM] [--jobs N]
 */
import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { after, describe, it } from 'node:test';
import { parseArgs } from 'node:util';
import { packageRoot } from '../../app/base/paths.ts';
import { rawTensor } from '../../app/model/onnx/make.ts';
import { readNumbers } from '../../app/model/onnx/tensor-data.ts';
import { writeModel } from '../../app/model/onnx/write-model.ts';
import { encodeNpy, openNpy, readNpy } from '../../app/runtime/data/npy.ts';
import { openFile } from '../../app/runtime/data/stored-bytes.ts';
import { OnnxRuntime } from '../../app/runtime/onnx-runtime/onnx-runtime.ts';
import {
  defaultInstallation,
  installationAt,
} from '../../app/runtime/tensorrt/installations/find-installations.ts';
import { headersFor } from '../../app/runtime/tensorrt/installations/headers.ts';
import { releaseName } from '../../app/runtime/tensorrt/installations/installation.ts';
import { plainName } from '../../app/tasks/callers/engine-interface.ts';
import { CLI, runToEnd } from '../testing/run-cli.ts';
import { CASES, CASES_BEYOND_RTX } from './callers/cases.ts';

const { values: options } = parseArgs({
  options: {
    tensorrt: { type: 'string' },
    include: { type: 'string' },
    python: { type: 'string', default: 'python3' },
    jobs: { type: 'string', default: '1' },
  },
});
const installation = options.tensorrt ? installationAt(options.tensorrt) : defaultInstallation();
const scratch = mkdtempSync(join(tmpdir(), 'trtscope-callers-'));
const DRIVERS = join(packageRoot(), 'native/callers/test');
const searchPath = (name, first) => ({ [name]: [first, process.env[name]].filter(Boolean).join(delimiter) });

function run(cwd, program, ...args) {
  const env = {
    ...searchPath('LD_LIBRARY_PATH', installation.folder),
    ...searchPath('PYTHONPATH', 'python'),
  };
  return runToEnd(program, args, { cwd, env });
}

async function succeeds(...command) {
  const { code, stdout, stderr } = await run(...command);
  assert.equal(code, 0, `${command.join(' ')}\n${stderr}${stdout}`);
  return stdout.trim();
}

const trtscope = (cwd, ...args) => succeeds(cwd, process.execPath, CLI, ...args);

/** Each returns the commands for one folder of inputs, and for many in one process. */
const CALLERS = {
  async python() {
    return {
      once: [options.python, 'python/run_engine.py'],
      many: [options.python, join(DRIVERS, 'run-many.py')],
    };
  },
  async cpp(cwd) {
    const include = options.include ?? headersFor(installation);
    const places = [`-DTENSORRT_ROOT=${installation.folder}`, `-DTENSORRT_INCLUDE_DIR=${include}`];
    await succeeds(cwd, 'cmake', '-S', 'cpp', '-B', 'build', ...places);
    await succeeds(cwd, 'cmake', '--build', 'build');
    copyFileSync(join(cwd, 'build/run_engine'), join(cwd, 'run_once'));
    copyFileSync(join(DRIVERS, 'run-many.cpp'), join(cwd, 'cpp/main.cpp'));
    await succeeds(cwd, 'cmake', '--build', 'build', '--clean-first');
    return { once: [join(cwd, 'run_once')], many: [join(cwd, 'build/run_engine')] };
  },
};

async function buildEngine(cwd, { model, flags = [], needsLibrary }) {
  await writeModel(model, join(cwd, 'model.onnx'));
  const all = [...flags, '--noTF32', '--builderOptimizationLevel=0', `--tensorrt=${installation.folder}`];
  if (needsLibrary) {
    const library = await trtscope(cwd, 'plugin', 'roi', `--tensorrt=${installation.folder}`);
    copyFileSync(library, join(cwd, basename(library)));
    all.push(`--dynamicPlugins=${library}`);
  }
  await trtscope(cwd, 'build', 'model.onnx', '--saveEngine=model.engine', '--skipInference', ...all);
}

function saved(folder, feed) {
  mkdirSync(folder);
  for (const tensor of feed) writeFileSync(join(folder, `${plainName(tensor.name)}.npy`), encodeNpy(tensor));
  return folder;
}

async function assertOutputs(folder, model, expected) {
  for (const [at, { name }] of model.graph.outputs.entries()) {
    const array = await openNpy(await openFile(join(folder, `${plainName(name)}.npy`)));
    const actual = rawTensor(name, array.dtype, array.dims, await readNpy(array));
    assert.deepEqual([name, actual.dtype, actual.dims], [name, expected[at].dtype, expected[at].dims]);
    const [ours, theirs] = [actual, expected[at]].map((tensor) => [...readNumbers(tensor)]);
    assert.ok(
      ours.every((value, position) => Math.abs(value - theirs[position]) <= 1e-4),
      `${name} in ${basename(folder)}: ${ours} against ${theirs}`,
    );
  }
}

describe(`callers on ${releaseName(installation)}`, { concurrency: Number(options.jobs) }, () => {
  after(() => rmSync(scratch, { recursive: true }));
  for (const each of installation.product === 'tensorrt' ? [...CASES_BEYOND_RTX, ...CASES] : CASES) {
    it(each.name, { concurrency: true }, async (test) => {
      const cwd = mkdtempSync(join(scratch, 'case-'));
      using runtime = new OnnxRuntime();
      const expected = await runtime.run(each.reference ?? each.model, each.feeds);
      for (const result of expected) assert.equal(result.refusal, undefined);
      await buildEngine(cwd, each);
      const check = async (kind) => {
        await trtscope(cwd, 'caller', 'model.engine', `--for=${kind}`, `--output=${kind}`);
        const { once, many } = await CALLERS[kind](cwd);
        const folders = each.feeds.map((feed, at) => saved(join(cwd, `${kind}-${at}`), feed));
        await succeeds(cwd, ...once, 'model.engine', folders[0], `${kind}-outputs`);
        await assertOutputs(join(cwd, `${kind}-outputs`), each.model, expected[0].outputs);
        await succeeds(cwd, ...many, 'model.engine', ...folders);
        for (const [at, folder] of folders.entries())
          await assertOutputs(folder, each.model, expected[at].outputs);
        if (!each.misfit) return;
        const refused = await run(
          cwd,
          ...once,
          'model.engine',
          saved(join(cwd, `${kind}-misfit`), each.misfit),
          'none',
        );
        assert.equal(refused.code, 1);
        assert.match(refused.stderr, /error: Profile 0 takes .* Profile 1 takes/);
      };
      await Promise.all(Object.keys(CALLERS).map((kind) => test.test(kind, () => check(kind))));
    });
  }
});
