import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeTensor } from '../../../app/model/onnx/make.ts';
import { encodeModel } from '../../../app/model/onnx/write-model.ts';
import { encodeNpy } from '../../../app/runtime/data/npy.ts';
import { runCli } from '../../../e2e/testing/run-cli.ts';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';

function workplace() {
  const cwd = scratchFolder();
  const save = (name, factor, op = 'Relu') =>
    scratchFile(
      name,
      encodeModel(sketch((s) => s.node(op, [s.node('Mul', [s.input(['batch', 2]), s.constant(factor)])]))),
      cwd,
    );
  save('a.onnx', 40_000);
  save('b.onnx', 41_000);
  save('custom.onnx', 1, 'acme.Warp');
  scratchFile('x.npy', encodeNpy(makeTensor('', 'float32', [2, 2], [1, -1, 0, 2])), cwd);
  return {
    cwd,
    run: (words, folder = '') => runCli(['run', ...words.split(' ')], { cwd: join(cwd, folder) }),
  };
}

test('lists every tensor, and says whose inputs they were and what computed them', async () => {
  const { run } = workplace();
  const json = await run('a.onnx --data x.npy --json');
  expect(JSON.parse(json.stdout)).toMatchObject({
    inputs: { origin: 'user', samples: 2 },
    computedBy: 'cpu',
  });
  expect(JSON.parse(json.stdout).tensors[2]).toMatchObject({
    name: 'mul0_out0',
    dtype: 'float32',
    shape: [1, 2],
    min: -40_000,
    max: 80_000,
    mean: 20_000,
    nonFinite: 0,
    overflowsFp16: true,
  });
  const text = await run('a.onnx --data x.npy');
  expect([json.code, text.code]).toEqual([0, 0]);
  expect(text.stdout).toContain('on the CPU, for 2 samples from x.npy.');
  expect(text.stdout).toContain(
    'Too large for FP16, which ends at 65,504: 2 tensors\n   mul0_out0: reaches 80,000',
  );
});

test('a node that cannot run is no full answer', async () => {
  const { code, stdout } = await workplace().run('custom.onnx');
  expect(code).toBe(3);
  expect(stdout).toContain('values of 3 of 4 tensors');
  expect(stdout).toContain('made-up sample');
  expect(stdout).toContain('Not run: warp1 (Warp)\n   ONNX Runtime has no operator acme.Warp.');
});

test('exits with 4 on a mismatch, and saves a repro whose command shows it', async () => {
  const { run } = workplace();
  const { code, stdout } = await run('a.onnx --against b.onnx --data x.npy --json --repro small');
  const report = JSON.parse(stdout);
  expect([code, report.verdict]).toEqual([4, 'mismatch']);
  expect(report.culprits).toMatchObject([
    { node: { name: 'mul0', op: 'Mul', scope: [], index: 0 }, addedError: expect.closeTo(0.025, 6) },
  ]);
  expect(report.tensors.at(-1)).toMatchObject({ error: expect.closeTo(0.025, 6), addedError: 0 });

  const again = await run(report.repro.command.replace('trtscope run ', ''), 'small');
  expect(again.code).toBe(4);
  expect(again.stdout).toContain(
    '1. mul0 (Mul): 2.5%\n   Its weight "weights0" is 41000 here, and 40000 in the reference.',
  );
  expect((await run('a.onnx --against b.onnx --max-error 3%')).code).toBe(0);
});

test('saves one tensor of one sample, but never over the model or the data', async () => {
  const { run, cwd } = workplace();
  const save = (output) => run(`a.onnx --data x.npy --tensor mul0_out0 --sample 1 --output ${output}`);
  expect((await save('t.npy')).code).toBe(0);
  expect(readFileSync(join(cwd, 't.npy'))).toEqual(
    Buffer.from(encodeNpy(makeTensor('', 'float32', [1, 2], [0, 80_000]))),
  );
  expect([(await save('a.onnx')).code, (await save('x.npy')).code]).toEqual([2, 2]);
});

test.each([
  ['--tensor x', '--tensor needs --output.'],
  ['--max-error 0.1', '--max-error needs --against.'],
  ['--against b.onnx --max-error much', 'It takes a number such as 0.01, or 1%.'],
  ['--against none.onnx', 'none.onnx'],
  ['--shapes nothing:1x2', 'nothing'],
  ['--against b.onnx --fp16', '--fp16 needs --against with an engine.'],
])('%s is wrong usage', async (words, message) => {
  const { code, stderr } = await workplace().run(`a.onnx ${words}`);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test('an engine that no GPU can run gives no verdict, and says why', async () => {
  const { cwd } = workplace();
  await runCli(['build', 'a.onnx', '--saveEngine=a.bin', '--shapes=input0:1x2', '--skipInference'], { cwd });
  const env = { CUDA_VISIBLE_DEVICES: '' };
  const { code, stdout, stderr } = await runCli(['run', 'a.onnx', '--against=a.bin'], { cwd, env });
  expect([code, stdout, stderr]).toEqual([3, '', expect.stringContaining('An engine loads only on a GPU')]);
});
