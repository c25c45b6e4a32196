import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, truncateSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { makeModel, makeNode, tensorInfo } from '../../../app/model/onnx/make.ts';
import { readModel } from '../../../app/model/onnx/read-model.ts';
import { encodeModel, writeModel } from '../../../app/model/onnx/write-model.ts';
import { defaultInstallation } from '../../../app/runtime/tensorrt/installations/find-installations.ts';
import { quantisedEncoder } from '../../../app/session/samples/models.ts';
import { npyFile, npzFile } from '../../../e2e/testing/data-files.ts';
import { CLI, runCli } from '../../../e2e/testing/run-cli.ts';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';

const gelu = (s) =>
  s.node('com.microsoft.FastGelu', [s.node('MatMul', [s.input(['batch', 64]), s.weights([64, 64])])]);

async function prepare(model, options?) {
  const cwd = scratchFolder();
  await writeModel(model, join(cwd, 'model.onnx'), options);
  const fix = (...flags) => runCli(['fix', 'model.onnx', '--output', 'fixed.onnx', ...flags], { cwd });
  return { cwd, fix, fixed: () => readModel(join(cwd, 'fixed.onnx')) };
}

test('fixes, proves and saves, with metadata and unknown fields kept and the model untouched', async () => {
  // Field 999, which ONNX does not have.
  const extra = [Uint8Array.of(0xb8, 0x3e, 7)];
  const { cwd, fix, fixed } = await prepare({
    ...sketch(gelu),
    extra,
    metadata: [{ key: 'licence', value: 'MIT' }],
  });
  const before = readFileSync(join(cwd, 'model.onnx'));
  const { code, stdout } = await fix('--json', '--shapes=input0:5x64');
  expect([code, JSON.parse(stdout)]).toMatchObject([
    0,
    {
      schemaVersion: 1,
      verdict: 'builds',
      output: { path: join(cwd, 'fixed.onnx') },
      fixes: [
        {
          id: 'expand-fused-operators',
          label: 'exact',
          kept: true,
          proof: {
            outcome: 'proved',
            trials: [{ source: 'supplied', inputs: [{ shape: [5, 64] }] }, { source: 'seeded' }],
          },
        },
      ],
    },
  ]);
  const { model } = await fixed();
  expect([model.metadata, model.extra.map((bytes) => [...bytes])]).toEqual([
    [{ key: 'licence', value: 'MIT' }],
    [[0xb8, 0x3e, 7]],
  ]);
  expect(readFileSync(join(cwd, 'model.onnx')).equals(before)).toBe(true);
});

test('a fix that cannot be proved waits for consent, and what remains gives exit code 1', async () => {
  const { cwd, fix } = await prepare(
    sketch((s) =>
      s.node('com.microsoft.FastGelu', [s.node('Cast', [s.node('acme.Mystery', [s.input([4])])], { to: 1 })]),
    ),
  );
  const strict = await fix();
  expect([strict.code, strict.stdout, existsSync(join(cwd, 'fixed.onnx'))]).toEqual([
    1,
    expect.stringMatching(/Not kept[^]*Cannot be proved[^]*Add --allow-unproved[^]*nothing was saved/),
    false,
  ]);
  expect((await fix('--require-proof')).stdout).toBe(strict.stdout);
  expect((await fix('--require-proof', '--allow-unproved')).code).toBe(2);
  const { code, stdout } = await fix('--allow-unproved');
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/Applied, unproved[^]*Cannot be proved[^]*Blocked[^]*Mystery[^]*Saved/),
  ]);
});

test('a change of the inputs waits for consent', async () => {
  const { fix, fixed } = await prepare(sketch((s) => s.node('Abs', [s.input([4], 'int16')])));
  const refused = await fix('--json');
  expect([refused.code, JSON.parse(refused.stdout)]).toMatchObject([
    1,
    { output: null, offers: [{ id: 'widen-interface' }] },
  ]);
  expect((await fix('--allow-interface-change')).code).toBe(0);
  expect((await fixed()).model.graph.inputs[0].type.dtype).toBe('int32');
});

test('an approximate fix waits for consent, and is proved on supplied inputs', async () => {
  const { cwd, fix } = await prepare(quantisedEncoder());
  scratchFile('tokens.npy', npyFile([1, 3], [5, 9, 200], '<i8'), cwd);
  const flags = ['--skip=quantised-to-float', '--loadInputs=tokens:tokens.npy', '--json'];
  expect(JSON.parse((await fix(...flags)).stdout).output).toBeNull();
  const { code, stdout } = await fix(...flags, '--allow-approximate');
  const [{ id, proof }] = JSON.parse(stdout).fixes;
  expect([code, id, proof.outcome]).toEqual([0, 'remove-quantisation', 'proved']);
  expect(proof.trials[0]).toMatchObject({ source: 'supplied', inputs: [{ shape: [1, 3] }] });
});

test('is proved on samples from all over a data set, and refuses data that does not suit the model', async () => {
  const { cwd, fix } = await prepare(sketch(gelu));
  const values = Array.from({ length: 20 * 64 }, (_, at) => Math.sin(at));
  scratchFile(
    'data.npz',
    npzFile({ input0: npyFile([20, 64], values, '>f8'), labels: npyFile([0], []) }),
    cwd,
  );
  const { code, stdout, stderr } = await fix('--data', 'data.npz');
  expect([code, stderr]).toEqual([0, expect.stringContaining('not used: labels')]);
  expect(stdout.replace(/\s+/g, ' ')).toContain('on 8 samples of your data and on made-up inputs');

  scratchFile('narrow.npy', npyFile([1, 2], [1, 2]), cwd);
  for (const [flag, cause] of [
    ['--data=narrow.npy', 'narrow.npy for the input input0: its shape is [1, 2]'],
    ['--image-norm=clip', 'need --data'],
  ])
    expect(await fix(flag)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test('relinks, pins and converts in one run', async () => {
  const { cwd, fix, fixed } = await prepare(sketch(gelu), { externalWeights: true });
  renameSync(join(cwd, 'model.onnx.data'), join(cwd, 'moved.bin'));
  const { code, stdout } = await fix('--relink=moved.bin', '--pin-shapes=input0:3x64', '--fp16', '--json');
  const steps = JSON.parse(stdout).fixes.map(({ id, proof }) => `${id} ${proof.outcome}`);
  expect([code, steps]).toEqual([
    0,
    [
      'relink-weights unprovable',
      'pin-shapes proved',
      'expand-fused-operators proved',
      'convert-to-fp16 proved',
    ],
  ]);
  const { graph } = (await fixed()).model;
  expect([graph.outputs[0].type, graph.initializers.find(({ dims }) => dims.length === 2).dtype]).toEqual([
    { kind: 'tensor', dtype: 'float32', shape: [3, 64] },
    'float16',
  ]);
});

test('never writes over the model or its weights, under any name', async () => {
  const { cwd, fix } = await prepare(sketch(gelu), { externalWeights: true });
  symlinkSync('model.onnx', join(cwd, 'link.onnx'));
  for (const target of ['link.onnx', 'model.onnx.data']) {
    expect(await fix('--output', target)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('belongs to the original model'),
    });
  }
});

test.each([
  ['--skip=nothing', 'no fix "nothing"'],
  ['--pin-shapes=input0:3x5', 'does not fit'],
  ['--shapes=nobody:3x64', 'nobody'],
  ['--output=no/such/folder.onnx', 'its folder does not exist'],
])('%s is a usage error', async (flag, cause) => {
  const { fix } = await prepare(sketch(gelu));
  expect(await fix(flag)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
});

test('a file that is no model is blocked', async () => {
  const path = scratchFile('page.onnx', '<!doctype html>');
  const { code, stdout } = await runCli(['fix', path, '--output', `${path}.fixed`, '--json']);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { verdict: 'blocked', output: null, blockers: [{ stage: 'file' }] },
  ]);
});

test.each([
  ['a model that needs no fix', (s, x) => x],
  ['a model that was fixed', (s, x) => s.node('com.microsoft.FastGelu', [x])],
])('a conversion that cannot hold its budget names the node and writes nothing, for %s', async (_, last) => {
  const { cwd, fix } = await prepare(
    sketch((s) =>
      last(
        s,
        s.node('Sin', [
          s.node('Mul', [s.node('MatMul', [s.input([4, 64]), s.weights([64, 4])]), s.constant(1000)]),
        ]),
      ),
    ),
  );
  scratchFile('fixed.onnx', 'earlier', cwd);
  const { code, stdout } = await fix('--fp16');
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/most\s+is\s+"matmul0"[^]*"Convert to FP16" was not kept, so nothing was saved/),
  ]);
  expect(readFileSync(join(cwd, 'fixed.onnx'), 'utf8')).toBe('earlier');
});

test('a model that stays wholly in FP32 is not saved as the FP16 one', async () => {
  const { cwd, fix } = await prepare(
    sketch((s) => s.node('MatMul', [s.input([4, 64]), s.weights([64, 4], 'float32', 1e5, 1e6)])),
  );
  const { code, stdout } = await fix('--fp16');
  expect([code, stdout]).toEqual([1, expect.stringMatching(/FP16\s+ends\s+at[^]*nothing was saved/)]);
  expect(readdirSync(cwd)).toEqual(['model.onnx']);
});

test('proves a model that is a link into another folder', async () => {
  const { cwd } = await prepare(sketch(gelu));
  const link = join(scratchFolder(), 'link.onnx');
  symlinkSync(join(cwd, 'model.onnx'), link);
  const { code, stdout } = await runCli(['fix', link, '--output', join(cwd, 'fixed.onnx'), '--json']);
  expect([code, JSON.parse(stdout).fixes]).toMatchObject([0, [{ proof: { outcome: 'proved' } }]]);
});

/** A user who has never run anything. */
function newUser() {
  const home = scratchFolder();
  const own = Object.keys(process.env).filter((name) => /^(XDG_|ORT_|TRTSCOPE_C|CI$)/.test(name));
  const env = { ...Object.fromEntries(own.map((name) => [name, undefined])), HOME: home, TMPDIR: home };
  const files = () =>
    readdirSync(home, { recursive: true, withFileTypes: true }).flatMap((entry) =>
      entry.isFile() ? join(entry.parentPath, entry.name) : [],
    );
  return { env, files, flags: ['--tensorrt', defaultInstallation().folder] };
}

test('writes its output and nothing else: no telemetry, and no converted weights', async () => {
  const { cwd } = await prepare(
    sketch((s) => s.node('MatMul', [s.input([1, 3000]), s.weights([3000, 3000])])),
  );
  const { env, files, flags } = newUser();
  const { code, stderr } = await runCli(['fix', 'model.onnx', '--fp16', '--output', 'half.onnx', ...flags], {
    cwd,
    env,
  });
  expect([code, stderr, files(), readdirSync(cwd).sort()]).toEqual([0, '', [], ['half.onnx', 'model.onnx']]);
});

test.each(['SIGINT', 'SIGTERM'])(
  '%s stops a conversion of more weights than it could ever finish',
  async (signal) => {
    const [side, folder] = [2 ** 18, scratchFolder()];
    const storage = { kind: 'external', folder, location: 'zeros', offset: 0, length: side * side * 4 };
    truncateSync(scratchFile('zeros', '', folder), storage.length);
    const model = makeModel({
      nodes: [makeNode('MatMul', ['x', 'w'], ['y'])],
      inputs: [tensorInfo('x', 'float32', [1, side])],
      outputs: [tensorInfo('y', 'float32', [1, side])],
      initializers: [{ name: 'w', dtype: 'float32', dims: [side, side], storage }],
    });
    const path = scratchFile('model.onnx', encodeModel(model), folder);
    const child = spawn(process.execPath, [CLI, 'fix', path, '--fp16', '--output', `${path}.half`]);
    onTestFinished(() => void child.kill('SIGKILL'));
    const bytesRead = () => Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${child.pid}/io`, 'utf8'))[1]);
    await expect.poll(bytesRead).toBeGreaterThan(2 ** 26);
    child.kill(signal);
    expect([await once(child, 'exit'), readdirSync(folder).sort()]).toEqual([
      [130, null],
      ['model.onnx', 'zeros'],
    ]);
  },
);

test('check and fix build for the GPUs that are named, and FP16 gets a Gemm onto Turing', async () => {
  const { cwd, fix } = await prepare(sketch((s) => s.node('Gemm', [s.input([2, 64]), s.weights([64, 32])])));
  const check = (...flags) => runCli(['check', 'model.onnx', ...flags], { cwd });
  const turing = '--computeCapabilities=7.5';
  expect(await check('--build', turing)).toMatchObject({ code: 1, stdout: expect.stringContaining('FP16') });
  expect(await check(turing)).toMatchObject({ code: 2, stderr: expect.stringContaining('Add --build') });
  expect(await fix('--computeCapabilities=61')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not 61'),
  });
  expect([(await fix(turing)).code, (await fix(turing, '--fp16')).code]).toEqual([1, 0]);
});
