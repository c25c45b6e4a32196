import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { linearLayer, slowToBuild, unbuildable } from '../../../e2e/testing/build-models.ts';
import { PageClient } from '../../../e2e/testing/page-client.ts';
import { scratchFolder } from '../../../e2e/testing/scratch.ts';
import { configDir } from '../../base/paths.ts';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { writeModel } from '../../model/onnx/write-model.ts';
import { DEFAULT_SETTINGS } from '../../runtime/tensorrt/engine/settings.ts';
import { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { profileFields } from '../../tasks/export/profile-fields.ts';
import * as running from '../../tasks/run/run-engine.ts';
import { checkOf } from '../document/revision-check.ts';

async function open(model) {
  const folder = scratchFolder();
  const { path } = await writeModel(model, join(folder, 'model.onnx'));
  const page = new PageClient();
  const revision = await page.open(path);
  const enginePath = join(folder, 'out.engine');
  const build = (changes, subject = { revision }) =>
    page.call('build.export', { ...subject, enginePath, settings: { ...DEFAULT_SETTINGS, ...changes } });
  return { page, folder, path, revision, enginePath, build };
}

it('exports the working copy, and not the file', async () => {
  const { page, revision, folder, build } = await open(unbuildable());
  expect(await build({})).toMatchObject({ status: 'failed', stage: 'build' });
  expect(await page.call('build.explain', {})).toMatchObject([{ nodes: [{ id: 1, label: 'best' }] }]);

  const edited = {
    revision: page.connection.workspace.require(revision).append([
      {
        step: { kept: true, title: 'Edit', label: 'exact', proof: {}, interfaceChanges: [] },
        model: linearLayer(),
      },
    ]).revision,
  };
  expect(await page.call('build.prepare', edited)).toMatchObject({
    onDisk: false,
    recipe: null,
    enginePath: join(folder, 'model.fixed.engine'),
  });
  expect(await build({}, edited)).toMatchObject({ status: 'built' });
});

it('checks, and starts the form, strongly typed when the window is set to that', async () => {
  const { page, revision } = await open(linearLayer());
  await page.next('check.updated', ({ result }) => result.verdict === 'builds');
  const parse = vi.spyOn(TensorRTWorker.prototype, 'parse');
  onTestFinished(() => {
    parse.mockRestore();
    return page.call('tensorrt.setOptions', { stronglyTyped: false });
  });
  await page.call('tensorrt.setOptions', { stronglyTyped: true });
  await checkOf(page.connection.workspace.current).settled();
  expect(await page.call('build.prepare', { revision })).toMatchObject({ stronglyTyped: true });
  expect(parse.mock.calls.length).toBeGreaterThan(1);
  expect(parse.mock.calls.every(([{ stronglyTyped }]) => stronglyTyped)).toBe(true);
});

it('keeps the earlier engine, and does not say that the model builds, when the results are wrong', async () => {
  const { page, folder, enginePath, build } = await open(linearLayer());
  const verdict = async () => (await checkOf(page.connection.workspace.current).settled()).verdict;
  expect(await verdict()).toBe('parses');
  checkOf(page.connection.workspace.current).cancel();
  writeFileSync(enginePath, 'earlier');
  // No engine runs without a GPU, so the report of its run is given.
  const run = vi.spyOn(running, 'runEngine');
  onTestFinished(() => run.mockRestore());
  const ran = { status: 'ran', inputs: [], latency: {}, layers: [] };
  for (const [report, name] of [
    [{ ...ran, outputs: [{ comparison: null }, { comparison: { matches: false } }] }, 'out.wrong.engine'],
    [{ status: 'failed' }, 'out.unchecked.engine'],
  ]) {
    run.mockResolvedValue(report);
    expect(await build({})).toMatchObject({ engine: { path: join(folder, name) } });
    expect([readFileSync(enginePath, 'utf8'), await verdict()]).toEqual(['earlier', 'parses']);
  }
  run.mockResolvedValue({ ...ran, outputs: [{ comparison: { matches: true } }] });
  expect([(await build({})).engine.bytes, await verdict()]).toEqual([statSync(enginePath).size, 'builds']);
});

it('takes back "Build fails" when an export with other sizes works, and "Builds" never', async () => {
  const [x, y] = ['x', 'y'].map((name) => tensorInfo(name, 'float32', ['n', 'n', 'n']));
  const { page, revision, build } = await open(
    makeModel({ nodes: [makeNode('Softmax', ['x'], ['y'])], inputs: [x], outputs: [y] }),
  );
  const check = checkOf(page.connection.workspace.current);
  const sized = (size) => [{ name: 'x', min: [1, 1, 1], opt: [size, size, size], max: [size, size, size] }];
  await check.settled();
  await page.call('check.tryBuild', { revision, profile: sized(2_000_000_000) });
  await expect.poll(() => check.result.build.outcome).toBe('blocked');

  expect(await build({ profiles: [sized(4)] })).toMatchObject({ status: 'built' });
  expect(check.result).toMatchObject({ verdict: 'builds', blockers: [], counts: { unsupported: 0 } });

  expect(await build({ profiles: [sized(2_000_000_000)] })).toMatchObject({ status: 'failed' });
  await page.call('build.explain', {});
  expect(check.result.verdict).toBe('builds');
});

it('exports a piece of a model that does not build', async () => {
  const { revision, build } = await open(unbuildable());
  const cut = { piece: { kind: 'nodes', nodes: [0] }, title: 'The Relu', suffix: '.piece' };
  expect(await build({}, { revision, cut })).toMatchObject({ status: 'built' });
});

it('halves the weights for FP16, and refuses it where nothing can be converted', async () => {
  const weights = Array.from({ length: 512 * 512 }, (_, at) => Math.sin(at));
  const [x, y] = ['x', 'y'].map((name) => tensorInfo(name, 'float32', [4, 512]));
  const nodes = [makeNode('MatMul', ['x', 'w'], ['y'])];
  const wide = await open(
    makeModel({
      nodes,
      initializers: [makeTensor('w', 'float32', [512, 512], weights)],
      inputs: [x],
      outputs: [y],
    }),
  );
  const [single, half] = [await wide.build({}), await wide.build({ fp16: true })];
  expect(single.engine.bytes - half.engine.bytes).toBeGreaterThan(weights.length);
  expect(statSync(wide.enginePath).size).toBe(half.engine.bytes);

  const [input, output] = ['x', 'y'].map((name) => tensorInfo(name, 'int32', [4]));
  const whole = await open(
    makeModel({ nodes: [makeNode('Neg', ['x'], ['y'])], inputs: [input], outputs: [output] }),
  );
  await expect(whole.build({ fp16: true })).rejects.toThrow('would not be in FP16');
});

it('saves no engine from a model that changed during its build', async () => {
  const { page, path, folder, revision, enginePath } = await open(slowToBuild(150));
  const building = page.run('build.export', { revision, enginePath, settings: DEFAULT_SETTINGS });
  await page.next('job.progress', ({ progress }) => progress.fraction !== null);
  await writeModel(linearLayer(), path);
  await expect(building).rejects.toThrow('has changed on disk');
  expect(readdirSync(folder)).toEqual(['model.onnx']);
});

it('remembers settings per model, and reads a file that lacks or adds some', async () => {
  const { page, path, revision, enginePath, build } = await open(linearLayer());
  await build({ optimizationLevel: 1 });
  expect(await page.call('build.prepare', { revision })).toMatchObject({
    enginePath,
    remembered: { optimizationLevel: 1 },
  });
  const file = join(configDir(), 'export-settings.json');
  expect(JSON.parse(readFileSync(file, 'utf8')).schemaVersion).toBe(1);

  const store = (settings) =>
    writeFileSync(file, JSON.stringify({ schemaVersion: 1, models: [{ path, enginePath, settings }] }));
  store({ fp16: true, later: 1 });
  expect((await page.call('build.prepare', { revision })).remembered).toEqual({
    ...DEFAULT_SETTINGS,
    fp16: true,
  });
  const warn = vi.spyOn(page.connection.workspace, 'warn');
  store({ fp16: 'yes' });
  expect((await page.call('build.prepare', { revision })).remembered).toBeNull();
  expect(warn.mock.calls).toEqual([[expect.stringContaining('damaged')]]);
});

it('gives the dimensions called ? one size, since TensorRT does', async () => {
  const [a, b, x, y] = ['a', 'b', 'x', 'y'].map((name) => tensorInfo(name, 'float32', ['?', 2]));
  const nodes = [makeNode('Relu', ['a'], ['x']), makeNode('Relu', ['b'], ['y'])];
  const { page, revision } = await open(makeModel({ nodes, inputs: [a, b], outputs: [x, y] }));
  const { inputs } = await page.call('build.prepare', { revision });
  expect(profileFields(inputs)).toMatchObject([{ label: '?', uses: [{ input: 'a' }, { input: 'b' }] }]);
});
