import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readModel } from '../../../app/model/onnx/read-model.ts';
import { writeModel } from '../../../app/model/onnx/write-model.ts';
import { encodeNpy } from '../../../app/runtime/data/npy.ts';
import { sensorModel, sensorReadings } from '../../../app/session/samples/models.ts';
import { runCli } from '../../../e2e/testing/run-cli.ts';
import { scratchFolder } from '../../../e2e/testing/scratch.ts';

async function prepare() {
  const cwd = scratchFolder();
  await writeModel(sensorModel(), join(cwd, 'model.onnx'));
  writeFileSync(join(cwd, 'data.npy'), encodeNpy(sensorReadings()));
  const quantize = (line) =>
    runCli(['quantize', 'model.onnx', '-o', 'out.onnx', ...line.split(' ')], { cwd });
  return { cwd, quantize };
}

test('reports the error and every node as JSON, and obeys --keep-fp32', async () => {
  const { cwd, quantize } = await prepare();
  const { code, stdout } = await quantize(
    '--to bf16 --data data.npy --max-error 5% --keep-fp32 /embed/* --json',
  );
  const report = JSON.parse(stdout);
  expect([code, report]).toMatchObject([
    0,
    {
      verdict: 'holds',
      maxError: 0.05,
      computedBy: 'cpu',
      inputs: { origin: 'user', samples: 8, judged: 4 },
    },
  ]);
  expect(report.error).toBeGreaterThan(0);
  expect(report.nodes.slice(0, 2)).toMatchObject([
    { name: '/embed/MatMul', precision: 'fp32', reason: expect.stringContaining('"/embed/*"') },
    { name: '/block.0/up/MatMul', precision: 'bf16' },
  ]);
  const { model } = await readModel(join(cwd, 'out.onnx'));
  expect(model.graph.initializers.map(({ dtype }) => dtype)).toContain('bfloat16');
});

test('writes nothing when the budget cannot be held, or the request is wrong', async () => {
  const { cwd, quantize } = await prepare();
  expect(await quantize('--to fp16 --max-error 1e-9')).toMatchObject({
    code: 4,
    stdout: expect.stringMatching(/^FP16 exceeds the budget[^]*made-up samples[^]*Nothing was saved/),
  });
  for (const [line, cause] of [
    ['--to int8', 'INT8 needs real inputs'],
    ['--to fp16 --keep-fp32 embed', 'must match the whole name'],
  ])
    expect(await quantize(line)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  expect(readdirSync(cwd)).toEqual(['data.npy', 'model.onnx']);
});
