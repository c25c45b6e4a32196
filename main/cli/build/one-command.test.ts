import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeModel } from '../../../app/model/onnx/write-model.ts';
import { findRecord } from '../../../app/tasks/record/read-record.ts';
import { linearLayer } from '../../../e2e/testing/build-models.ts';
import { npyFile } from '../../../e2e/testing/data-files.ts';
import { runCli } from '../../../e2e/testing/run-cli.ts';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';

/** TensorRT lacks FastGelu. */
const blocked = (reach) =>
  sketch((s) => {
    const wide = s.node('MatMul', [
      s.input(['batch', 16], 'float32', 'x'),
      s.weights([16, 16], 'float32', -reach, reach),
    ]);
    return s.node('MatMul', [s.node('com.microsoft.FastGelu', [wide]), s.weights([16, 4])]);
  });

/** The GPU is hidden, so that every machine answers alike. */
async function project(model) {
  const cwd = scratchFolder();
  await writeModel(model, join(cwd, 'model.onnx'));
  const run = (line) => runCli(line.split(' '), { cwd, env: { CUDA_VISIBLE_DEVICES: '' } });
  const text = (name) => readFileSync(join(cwd, name), 'utf8');
  const hash = (name) =>
    createHash('sha256')
      .update(readFileSync(join(cwd, name)))
      .digest('hex');
  return { cwd, run, text, hash };
}

test('one command fixes, converts and builds; its record describes the engine and repeats it on new weights', async () => {
  const { cwd, run, text, hash } = await project(blocked(0.3));
  mkdirSync(join(cwd, 'out'));
  scratchFile(
    'samples.npy',
    npyFile(
      [8, 16],
      Array.from({ length: 128 }, (_, at) => Math.sin(at)),
    ),
    cwd,
  );
  const flags =
    '--fix --precision auto --max-error 2% --data samples.npy --dim batch=1:2:4 --computeCapabilities=89';
  const built = await run(`build model.onnx --saveEngine=out/a.engine ${flags}`);
  expect(built).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Fixed.*FP16 .* chosen.*Speed was not measured.*Built/s),
  });
  const record = JSON.parse(text('out/a.engine.record.json'));
  expect(record).toMatchObject({
    schemaVersion: 1,
    engine: { name: 'a.engine', sha256: hash('out/a.engine') },
    model: { name: 'model.onnx', sha256: hash('model.onnx') },
    inputs: [{ name: 'x', dtype: 'float32', shape: ['batch', 16] }],
    fixes: [{ proof: 'proved' }],
    conversion: { target: 'fp16', maxError: 0.02, error: expect.any(Number) },
    run: null,
    recipe: { data: { path: '../samples.npy' } },
  });
  expect(text('out/a.engine.record.json')).not.toContain(cwd);
  expect((await run('inspect out/a.engine')).stdout).toMatch(
    /x float32 \[batch, 16\]: 1x16 to 4x16.*RTX 40.*FP16.*not run/s,
  );

  await writeModel(blocked(0.2), join(cwd, 'new.onnx'));
  const repeat = 'build new.onnx --saveEngine=out/a.engine --recipe out/a.engine.record.json';
  expect(await run(repeat)).toMatchObject({ code: 0, stderr: '' });
  const { recipe, settings, fixes, conversion, model } = JSON.parse(text('out/a.engine.record.json'));
  expect({ recipe, settings, fixes }).toEqual({
    recipe: record.recipe,
    settings: record.settings,
    fixes: record.fixes,
  });
  expect([conversion.nodes, model.sha256]).toEqual([record.conversion.nodes, hash('new.onnx')]);

  renameSync(join(cwd, 'samples.npy'), join(cwd, 'moved.npy'));
  expect(await run(repeat)).toMatchObject({ code: 2, stderr: expect.stringMatching(/samples.npy.*--data/) });

  const stored = JSON.parse(text('out/a.engine.record.json'));
  for (const [changes, word] of [
    [{ schemaVersion: 2 }, 'is from a newer trtscope'],
    [{ inputs: [{ name: 'x', dtype: 'float32"; system("id")' }] }, 'is damaged at "inputs.0.dtype"'],
  ]) {
    const engine = scratchFile('b.engine', readFileSync(join(cwd, 'out/a.engine')), cwd);
    scratchFile('b.engine.record.json', JSON.stringify({ ...stored, ...changes }), cwd);
    expect(await findRecord(engine)).toEqual({ record: null, ignored: expect.stringContaining(word) });
  }

  const plan = readFileSync(join(cwd, 'out/a.engine'));
  plan[plan.length - 1] ^= 1;
  writeFileSync(join(cwd, 'out/a.engine'), plan);
  const changed = await run('inspect out/a.engine --json');
  expect([JSON.parse(changed.stdout).record, changed.stderr]).toEqual([
    null,
    expect.stringContaining('its hash is that of another engine'),
  ]);
});

test('flags change a recipe, and what they do not name stays', async () => {
  const { cwd, run, text } = await project(
    sketch((s) => s.node('Tanh', [s.node('MatMul', [s.input(['batch', 'rows', 16]), s.weights([16, 4])])])),
  );
  const flags = '--precision fp16 --max-error 2% --keep-fp32 Tanh --dim batch=1:2:4 --dim rows=3:5:7';
  expect((await run(`build model.onnx --saveEngine=a.engine ${flags}`)).code).toBe(0);
  const repeat = (more) => run(`build model.onnx --saveEngine=b.engine --recipe ${more}`);
  expect(await repeat('a.engine.record.json --precision bf16 --dim batch=9')).toMatchObject({ code: 0 });
  expect(JSON.parse(text('b.engine.record.json'))).toMatchObject({
    recipe: { precision: { target: 'bf16', maxError: 0.02, keepFp32: ['Tanh'] } },
    settings: { profiles: [[{ min: [9, 3, 16], opt: [9, 5, 16], max: [9, 7, 16] }]] },
  });
  expect((await repeat('a.engine.record.json --fp16')).stderr).toContain('Write --precision fp16');
  expect((await repeat('a.engine')).stderr).toMatch(/Its recipe is .*a\.engine\.record\.json/);
  symlinkSync('a.engine', join(cwd, 'latest.engine'));
  expect((await findRecord(join(cwd, 'latest.engine'))).record.engine.name).toBe('a.engine');
});

test('a budget that cannot be held exits 4, a blocker that remains exits 1, and neither writes a file', async () => {
  const { cwd, run } = await project(blocked(0.3));
  const build = (flags) => run(`build model.onnx --saveEngine=a.engine --dim batch=2 --json ${flags}`);
  const missed = await build('--fix --precision bf16 --max-error 1e-12');
  expect([missed.code, JSON.parse(missed.stdout)]).toMatchObject([
    4,
    { verdict: 'wrong', engine: null, precision: { chosen: 'bf16' } },
  ]);
  const unfixed = await build('--precision fp16');
  expect([unfixed.code, JSON.parse(unfixed.stdout).verdict]).toEqual([1, 'blocked']);
  expect(readdirSync(cwd)).toEqual(['model.onnx']);
});

test.each([
  ['--precision int8', 'needs real inputs'],
  ['--max-error 1% --fp16', 'needs --precision in place of --fp16'],
  ['--recipe model.onnx', 'model.onnx is not'],
  ['--precision fp16 --max-error 2', 'Write 2% if you mean percent'],
  ['--saveEngine=b.engine.record.json', "is the name of an engine's record"],
  ['--saveEngine=mine', 'which is not a record'],
])('refuses %s at once', async (flags, message) => {
  const { cwd, run, text } = await project(linearLayer());
  scratchFile('mine.record.json', '{ "my": "notes" }', cwd);
  expect(await run(`build model.onnx --saveEngine=a.engine ${flags}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
  expect([readdirSync(cwd), text('mine.record.json')]).toEqual([
    ['mine.record.json', 'model.onnx'],
    '{ "my": "notes" }',
  ]);
});
