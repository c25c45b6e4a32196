import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { packageRoot } from '../../../app/base/paths.ts';
import { makeTensor } from '../../../app/model/onnx/make.ts';
import { encodeModel } from '../../../app/model/onnx/write-model.ts';
import { f32, loop, model, op, output } from '../../../e2e/testing/check-kit.ts';
import { runCli } from '../../../e2e/testing/run-cli.ts';
import { scratchFile } from '../../../e2e/testing/scratch.ts';

const file = (given) => scratchFile('model.onnx', encodeModel(given));
const fine = model([op('y', 'Relu', 'x')], {
  inputs: [f32('x', 'batch', 4)],
  outputs: [output('y'), output('x')],
});
const blocked = model(
  [
    op('wide', 'Cast', 'x', { to: 11 }),
    op('half', 'Cast', 'wide', { to: 10 }),
    { ...op('mixed', 'Add', 'half, one'), name: 'mixed\x1b[2J\nBuilds' },
    ...loop('loop', [op('inner', 'my:Thing', 'state'), op('abs', 'Abs', 'inner')]),
  ],
  { initializers: [makeTensor('one', 'float32', [], 1)] },
);

/** The published schema leaves room for later fields. Here none may go undescribed. */
function strictSchema() {
  const text = readFileSync(join(packageRoot(), 'docs', 'report.schema.json'), 'utf8');
  return z.fromJSONSchema(
    JSON.parse(text, (_, value) =>
      value?.type === 'object' ? { ...value, additionalProperties: false } : value,
    ),
  );
}

test('--json prints one line for each model, in the published schema, and the worst verdict is the exit code', async () => {
  const paths = [file(fine), file(blocked), scratchFile('empty.onnx', '')];
  const { code, stdout } = await runCli(['check', ...paths, '--json', '--nodes', '--build']);
  const schema = strictSchema();
  const reports = stdout
    .trimEnd()
    .split('\n')
    .map((line) => schema.parse(JSON.parse(line)));
  expect(code).toBe(1);
  expect(reports).toMatchObject([
    {
      model: paths[0],
      verdict: 'builds',
      nodes: [{ outputs: [{ tensorrt: { dtype: 'float32', shape: [-1, 4] }, shape: ['batch', 4] }] }],
    },
    {
      verdict: 'blocked',
      blockers: expect.arrayContaining([
        expect.objectContaining({ node: { name: 'inner', op: 'Thing', scope: ['loop.body'], index: 1 } }),
      ]),
    },
    { verdict: 'blocked', blockers: [{ stage: 'file', rule: 'empty-file', node: null }] },
  ]);
  expect(schema.safeParse({ ...reports[0], extra: 1 }).success).toBe(false);
});

test("the text is grouped by cause, and a node's name cannot steer the terminal or forge a line", async () => {
  const { stdout } = await runCli(['check', file(blocked), '--nodes']);
  expect(stdout).toContain('Blocked: 2 causes, 3 of 9 nodes');
  expect(stdout).toContain('- inner (Thing) in loop.body');
  expect(stdout).toContain('the model itself is wrong');
  expect(stdout).not.toContain('\x1b');
  expect(stdout).not.toMatch(/^Builds/m);
});

test("trtexec's shape flags reach the build", async () => {
  const { code, stdout } = await runCli([
    'check',
    file(fine),
    '--build',
    '--minShapes=x:1x4',
    '--optShapes=x:5x4',
    '--maxShapes=x:9x4',
  ]);
  expect(code).toBe(0);
  expect(stdout).toContain('x: 1x4 / 5x4 / 9x4\n');
});

test('wrong usage and a path that cannot be read exit with 2, and the other models are still checked', async () => {
  expect(await runCli(['check', file(fine), '--optShapes=x:5x4'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--build'),
  });
  expect(await runCli(['check', 'absent.onnx', file(fine)])).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('Parses: 1 node'),
    stderr: expect.stringContaining('absent.onnx: it does not exist'),
  });
});

test('many numbered inputs of one shape share a line of the trial build', async () => {
  const caches = ['past.0', 'past.1', 'past.2', 'past.3'];
  const decoder = model([op('y', 'Sum', ['x', ...caches].join(', '))], {
    inputs: ['x', ...caches].map((name) => f32(name, 'batch', 4)),
  });
  const { stdout } = await runCli(['check', file(decoder), '--build']);
  expect(stdout).toMatch(/\n {3}x: 1x4 .*\n {3}past\.0 and 3 more like it: 1x4 /);
});
