import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { linkSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { makeModel, makeNode, tensorInfo } from '../../../app/model/onnx/make.ts';
import { writeModel } from '../../../app/model/onnx/write-model.ts';
import { holdsHostCode, readPlanHeader } from '../../../app/runtime/tensorrt/engine/engine-header.ts';
import recorded from '../../../app/runtime/tensorrt/engine/fixtures/classifier-fp16.json';
import { DEFAULT_SETTINGS } from '../../../app/runtime/tensorrt/engine/settings.ts';
import { STAND_IN_OP } from '../../../app/runtime/tensorrt/plugins/stand-in.ts';
import { trtscopeCommand } from '../../../app/tasks/export/command-line.ts';
import { workersOf } from '../../../e2e/support/processes.ts';
import {
  linearLayer,
  slowToBuild,
  unbuildable,
  withPositions,
  withShapeTensor,
} from '../../../e2e/testing/build-models.ts';
import { CLI, runCli, runToEnd } from '../../../e2e/testing/run-cli.ts';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';

/** A folder with `model.onnx` and an earlier `out.engine`. The GPU is hidden, so that every machine answers alike. */
async function folderWith(model, options) {
  const cwd = scratchFolder();
  await writeModel(model, join(cwd, 'model.onnx'), options);
  const engine = scratchFile('out.engine', 'earlier', cwd);
  const snapshot = () => readdirSync(cwd).map((name) => [name, readFileSync(join(cwd, name), 'latin1')]);
  const run = (...args) => runCli(args, { cwd, env: { CUDA_VISIBLE_DEVICES: '' } });
  const build = (...flags) => run('build', 'model.onnx', '--saveEngine=out.engine', ...flags);
  return { cwd, engine, snapshot, before: snapshot(), run, build };
}

const unary = (op, input = 'x', outputs = ['y'], dim = 'batch') =>
  makeModel({
    nodes: [makeNode(op, [input], ['y'], {}, { name: 'only' })],
    inputs: [tensorInfo(input, 'float32', [dim, 2])],
    outputs: outputs.map((name) => tensorInfo(name, 'float32', [dim, 2])),
  });

describe('trtscope build', () => {
  it('writes the engine, and reports it as one line of JSON', async () => {
    const { engine, build } = await folderWith(withShapeTensor());
    const shapes = ['--minShapes=x:1x2,size:2x1', '--optShapes=x:2x2,size:2x2', '--maxShapes=x:3x2,size:2x3'];
    const { code, stdout } = await build(...shapes, '--computeCapabilities=8.9', '--json');
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      schemaVersion: 1,
      verdict: 'builds',
      engine: { path: engine, bytes: statSync(engine).size, runsOn: 'RTX 40 series (8.9)' },
      run: { status: 'not-run', reason: expect.stringContaining('built and not run') },
    });
  });

  it('guesses no profile, and shows the flags to add', async () => {
    const { build, snapshot, before } = await folderWith(withShapeTensor());
    const { code, stdout, stderr } = await build();
    expect([code, stdout]).toEqual([2, '']);
    expect(stderr).toContain('--dim rows=MIN:OPT:MAX --dim size=MINxMIN:OPTxOPT:MAXxMAX');
    expect(snapshot()).toEqual(before);
  });

  it('refuses sizes that the model cannot run, and builds with those that it offers', async () => {
    const { build, snapshot, before } = await folderWith(withPositions());
    expect((await build()).stderr).toContain('--dim batch=1:1:8 --dim tokens=1:64:100');
    const { code, stderr } = await build('--dim', 'batch=1:2:4', '--dim=tokens=1:8:101');
    expect(code).toBe(2);
    expect(stderr).toMatch(
      /cannot run at the max, where tokens = 101.* node embed, Gather reads index 100.*tokens from 1 to 100/s,
    );
    expect(snapshot()).toEqual(before);
    const offered = await build(...stderr.match(/--dim.*/)[0].split(' '));
    expect([offered.code, offered.stdout]).toEqual([
      0,
      expect.stringMatching(
        /^Built out\.engine.*batch = 1 to 4, tuned for 2\s+tokens = 1 to 100, tuned for 8/s,
      ),
    ]);
  });

  it.each([
    ['--dim=batch=1:2:4 --shapes=x:9x2', 'x is 9x2, and the engine takes 1x2 to 4x2.'],
    ['--dim=batch=1:2:4 --shapes=x:2x3 --fp16', 'x is 2x3, and the engine takes 1x2 to 4x2.'],
    [
      '--dim=batch=1:2:4,8 --shapes=x:6x2 --precision=auto',
      'x is 6x2, and the engine takes 1x2 to 4x2 or 8x2 to 8x2.',
    ],
  ])('refuses to run outside the profile, before it builds: %s', async (flags, message) => {
    const { build, snapshot, before } = await folderWith(unary('Relu'));
    expect(await build(...flags.split(' '))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
    expect(snapshot()).toEqual(before);
  });

  it.each(['--dim=batch=1:2:4,8 --shapes=x:8x2', '--dim=batch=1:2:4 --shapes=x:9x2 --skipInference'])(
    'takes sizes that a profile admits, or that are not run: %s',
    async (flags) => {
      const { build } = await folderWith(unary('Relu'));
      expect(await build(...flags.split(' '))).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/^Built/),
      });
    },
  );

  it('gives no verdict when its worker is killed', async () => {
    const { cwd, snapshot, before } = await folderWith(slowToBuild());
    const flags = ['--saveEngine=out.engine', '--logLevel=info'];
    const child = spawn(process.execPath, [CLI, 'build', 'model.onnx', ...flags], { cwd });
    let [said, isKilled] = ['', false];
    child.stdout.on('data', (text) => (said += text));
    child.stderr.on('data', (text) => {
      said += text;
      if (isKilled || !/profiler|compil|timing cache/i.test(text)) return;
      isKilled = true;
      for (const pid of workersOf(child.pid)) process.kill(pid, 'SIGKILL');
    });
    expect(await once(child, 'close')).toEqual([3, null]);
    expect(said).toContain('stopped from outside (SIGKILL)');
    expect(said).not.toContain('Blocked');
    expect(snapshot()).toEqual(before);
  });

  it('takes the name of an input that TensorRT renames', async () => {
    const { build } = await folderWith(unary('Relu', 'x', ['y', 'x']));
    const { engine } = JSON.parse((await build('--shapes=x:1x2', '--json')).stdout);
    expect(engine.settings.profiles).toMatchObject([[{ name: '__x', opt: [1, 2] }]]);
  });

  it.each([
    ['parse', unary('NoSuchOp'), 'only'],
    ['parse', unary(STAND_IN_OP), 'only'],
    ['build', unbuildable(), 'best'],
  ])('explains a failure to %s, and leaves the earlier engine', async (stage, model, name) => {
    const { build, snapshot, before } = await folderWith(model);
    const { code, stdout } = await build('--json');
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      verdict: 'blocked',
      engine: null,
      blockers: [{ stage, node: { name } }],
    });
    expect(snapshot()).toEqual(before);
  });

  it.each([
    ['model.onnx', '<html>'],
    ['model.onnx.data', 'short'],
  ])('is blocked by a bad %s', async (file, content) => {
    const { cwd, build } = await folderWith(linearLayer(), { externalWeights: true });
    writeFileSync(join(cwd, file), content);
    const { code, stdout } = await build('--json');
    expect([code, JSON.parse(stdout).blockers[0].stage]).toEqual([1, 'file']);
  });

  it.each([
    ['--saveEngine=./model.onnx', 'belongs to the original model'],
    ['--saveEngine=weights-link', 'belongs to the original model'],
    ['--saveEngine=other.onnx', 'the name of an ONNX model'],
    ['--saveEngine=missing/out.engine', 'its folder does not exist'],
    ['--saveEngine=.', 'it is a folder'],
    ['--bf16', 'has no --bf16'],
    ['--useGpu', 'needs a GPU'],
    ['--shapes=z:1', 'no input called z'],
    ['--loadInputs=x:nothing.npy', 'does not exist'],
  ])('refuses %s and changes nothing', async (flag, message) => {
    const { cwd, build, snapshot } = await folderWith(linearLayer(), { externalWeights: true });
    linkSync(join(cwd, 'model.onnx.data'), join(cwd, 'weights-link'));
    const before = snapshot();
    expect(await build(flag)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(snapshot()).toEqual(before);
  });

  it('leaves nothing after Ctrl+C', async () => {
    const { cwd, snapshot, before } = await folderWith(slowToBuild());
    const child = spawn(
      process.execPath,
      [CLI, 'build', 'model.onnx', '--saveEngine=out.engine', '--logLevel=info'],
      { cwd },
    );
    child.stderr.on(
      'data',
      (text) => /profiler|compil|timing cache/i.test(text) && !child.killed && child.kill('SIGINT'),
    );
    expect(await once(child, 'exit')).toEqual([130, null]);
    expect(snapshot()).toEqual(before);
  });

  it('is what the equivalent command line runs, whatever the names', async () => {
    const [name, dim] = ['in:0', "n=1, it's $(here)"];
    const { cwd } = await folderWith(unary('Relu', name, ['y'], dim));
    const context = {
      shell: 'posix',
      modelPath: 'model.onnx',
      inputs: [{ name, dtype: 'float32', shape: [dim, 2], isShapeTensor: false }],
      tensorrtFolder: null,
      parserFlags: {},
      pluginFlags: [],
    };
    const settings = {
      ...DEFAULT_SETTINGS,
      tf32: false,
      profiles: [[{ name, min: [1, 2], opt: [2, 2], max: [3, 2] }]],
    };
    const script = `node=$0 cli=$1; trtscope() { "$node" "$cli" "$@" --json; }\n${trtscopeCommand(context, settings, 'a b;c.engine')}`;
    const { stdout } = await runToEnd('sh', ['-c', script, process.execPath, CLI], { cwd });
    expect(JSON.parse(stdout).engine).toMatchObject({ path: join(cwd, 'a b;c.engine'), settings });
  });
});

describe('trtscope inspect', () => {
  const fromTen = Buffer.from(recorded.header, 'hex');

  it('reads the header of a plan from TensorRT 10.6', () => {
    expect(readPlanHeader(fromTen)).toEqual({
      builtWith: { product: 'tensorrt', version: '10.6.0.26' },
      declaredBytes: 461_764,
    });
  });

  it('sees the code that TensorRT 10.6 put into a plan', () => {
    const [lean, plugins] = [
      '66747274000000000300000000000000447b1b06000000000a06001a727472744e41454c00000000680000000000000088341b06000000004e474e4500000000',
      '667472740000000003000000000000008c8a0e00000000000a06001a727472744e474c5000000000680000000000000000720e00000000004e474e4500000000',
    ].map((hex) => Buffer.from(hex, 'hex'));
    expect([fromTen, lean, plugins].map(holdsHostCode)).toEqual([false, true, true]);
  });

  it('says why an engine does not load', async () => {
    const { cwd, engine, build, run } = await folderWith(linearLayer());
    const { tensorrt } = JSON.parse((await build('--json')).stdout);
    const plan = readFileSync(engine);
    const inspect = async (bytes) => {
      const { code, stdout } = await run('inspect', scratchFile('file', bytes, cwd), '--json');
      const { builtWith, faults } = JSON.parse(stdout);
      return [code, builtWith.version, ...faults.map(({ rule }) => rule)];
    };
    const wrapped = Buffer.concat([Buffer.from('\x02\0\0\0{}'), plan]);
    expect(await inspect(plan)).toEqual([3, tensorrt.version, 'no-gpu']);
    expect(await inspect(plan.subarray(0, 999))).toEqual([1, tensorrt.version, 'truncated', 'no-gpu']);
    expect(await inspect(wrapped)).toEqual([1, tensorrt.version, 'wrapped', 'no-gpu']);
    expect(await inspect(fromTen)).toEqual([1, '10.6.0.26', 'truncated', 'other-product', 'no-gpu']);
    expect(await run('inspect', 'model.onnx')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('not a TensorRT engine'),
    });
  });
});
