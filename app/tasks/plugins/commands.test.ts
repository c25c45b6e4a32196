import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { modelWithCustomOp, ROI_POOL } from '../../../e2e/testing/custom-op-model.ts';
import { makeFunction } from '../../../e2e/testing/make-function.ts';
import { PageClient } from '../../../e2e/testing/page-client.ts';
import { runCli } from '../../../e2e/testing/run-cli.ts';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { formatDeclarations, readDeclarations } from '../../model/declarations/declarations-file.ts';
import { SHIPPED_DECLARATIONS } from '../../model/declarations/shipped-declarations.ts';
import { makeModel, makeNode } from '../../model/onnx/make.ts';
import { writeModel } from '../../model/onnx/write-model.ts';
import { detector } from '../../session/samples/models.ts';

/** A folder with model.onnx and ops.json, and the command run in it. */
async function project(model = modelWithCustomOp(), declarations = formatDeclarations([ROI_POOL])) {
  const cwd = scratchFolder();
  await writeModel(model, join(cwd, 'model.onnx'));
  scratchFile('ops.json', declarations, cwd);
  return { cwd, trtscope: (line) => runCli(line.split(' '), { cwd }) };
}

test('--ops lets the nodes after an operator be checked, and leaves it unsupported', async () => {
  const { trtscope } = await project();
  const statuses = ({ nodes }) => nodes.map(({ status }) => status);
  const without = JSON.parse((await trtscope('check model.onnx --nodes --json')).stdout);
  expect(statuses(without)).toEqual(['unsupported', 'unchecked', 'unchecked']);

  const { code, stdout } = await trtscope('check model.onnx --nodes --json --build --ops ops.json');
  const report = JSON.parse(stdout);
  expect([code, report.verdict, ...statuses(report)]).toEqual([
    1,
    'blocked',
    'unsupported',
    'supported',
    'supported',
  ]);
  expect(report.nodes[2].outputs[0]).toMatchObject({
    shape: ['count', 560],
    tensorrt: { dtype: 'float32', shape: [-1, 560] },
  });
});

test('a declaration exports no engine', async () => {
  const { cwd, trtscope } = await project();
  const { code } = await trtscope(
    'build model.onnx --ops ops.json --saveEngine=out.engine --shapes=features:1x16x8x8,rois:4x5',
  );
  expect([code, existsSync(join(cwd, 'out.engine'))]).toEqual([1, false]);
});

test('a faulty file or a missing library is wrong usage', async () => {
  const { trtscope } = await project(undefined, '{ "schemaVersion": 1, "ops": [{ "op": "RoIPool" }] }');
  expect(await trtscope('check model.onnx --json --ops ops.json')).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('ops[0].outputs: This is missing.'),
  });
  expect(await trtscope('check model.onnx --staticPlugins=absent.so')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Cannot read absent.so: it does not exist.'),
  });
});

test('the shipped plugin is offered for its node, and not compiled for TensorRT-RTX', async () => {
  const { trtscope } = await project(detector());
  const { blockers } = JSON.parse((await trtscope('check model.onnx --json')).stdout);
  expect(blockers.find(({ node }) => node.op === 'MaxRoiPool').advice).toContain('trtscope plugin roi');
  expect((await trtscope('plugin roi')).stderr).toContain('takes no plugins');
  expect(await trtscope('plugin list')).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('takes no plugins'),
  });
});

test('plugin generate takes the one operator of --ops, or a shipped one by name', async () => {
  const { cwd, trtscope } = await project();
  expect((await trtscope('plugin generate --ops ops.json --model model.onnx')).code).toBe(0);
  expect(readFileSync(join(cwd, 'roipool_plugin/operator.h'), 'utf8')).toContain(
    'visit("scale", mScale, Need::kOptional)',
  );
  expect((await trtscope('plugin generate MMCVCARAFE -o deep/carafe')).code).toBe(0);
  expect(existsSync(join(cwd, 'deep/carafe/CMakeLists.txt'))).toBe(true);
  expect(await trtscope('plugin generate Other --ops ops.json')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Other is not declared. --ops declares RoIPool.'),
  });
  expect(JSON.parse((await trtscope('plugin declarations')).stdout).ops).toEqual(SHIPPED_DECLARATIONS);
});

test("inside a function, the preview takes attributes from the function's caller", async () => {
  const { graph } = modelWithCustomOp();
  const pooled_h = { type: 'reference', value: 'side', typeCode: 2 };
  const ports = { inputs: ['features', 'rois'], outputs: ['scores'] };
  const nodes = [makeNode('RoIPool', ports.inputs, ports.outputs, { pooled_h, pooled_w: 5 })];
  const functions = [
    makeFunction({ name: 'Head', domain: 'acme', ...ports, attributeNames: ['side'], nodes }),
  ];
  const head = makeNode('Head', ports.inputs, ports.outputs, { side: 3 }, { domain: 'acme' });
  const { cwd } = await project(makeModel({ ...graph, nodes: [head] }, { functions }));
  const page = new PageClient();
  const revision = await page.open(join(cwd, 'model.onnx'));
  expect(await page.call('customOps.preview', { revision, node: 1, declaration: ROI_POOL })).toEqual([
    { type: 'float32[count, 16, 3, 5]', mismatch: null },
  ]);
});

test("the app stores declarations for later windows, never a library, and never over the user's model", async () => {
  const { cwd } = await project();
  vi.stubEnv('TRTSCOPE_CONFIG_DIR', join(cwd, 'config'));
  const page = new PageClient();
  await page.open(join(cwd, 'model.onnx'));
  await page.call('customOps.declare', { declarations: [ROI_POOL] });
  await page.call('customOps.addLibrary', { path: scratchFile('libmine.so', '') });
  await expect(
    page.call('customOps.declare', { declarations: [{ op: 'Bad', outputs: [] }] }),
  ).rejects.toThrow('at least one output');
  await expect(page.call('customOps.saveFile', { path: join(cwd, 'model.onnx') })).rejects.toThrow(
    'belongs to the original model',
  );
  expect(await new PageClient().call('customOps.state', {})).toEqual({
    own: [ROI_POOL],
    launched: [],
    libraries: [],
  });
  expect(await readDeclarations(join(cwd, 'config/operators.json'))).toEqual([ROI_POOL]);
  vi.unstubAllEnvs();
});
