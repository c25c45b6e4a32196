import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeModel, makeNode, tensorInfo } from '../../../app/model/onnx/make.ts';
import { writeModel } from '../../../app/model/onnx/write-model.ts';
import { runCli } from '../../../e2e/testing/run-cli.ts';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';

/** A chain of LeakyRelu nodes, and then one Neg for each name in `more`. */
async function twoModels(length, more = []) {
  const cwd = scratchFolder();
  const write = (file, alpha, names) => {
    const steps = [
      ...Array.from({ length }, (_, at) => ['LeakyRelu', `act${at}`, { alpha }]),
      ...names.map((name) => ['Neg', name, {}]),
      ['Abs', 'last', {}],
    ];
    const nodes = steps.map(([op, name, attributes], at) =>
      makeNode(op, [steps[at - 1]?.[1] ?? 'x'], [name], attributes, { name }),
    );
    return writeModel(
      makeModel({
        nodes,
        inputs: [tensorInfo('x', 'float32', [2])],
        outputs: [tensorInfo('last', 'float32', [2])],
      }),
      join(cwd, file),
    );
  };
  await write('a.onnx', 0.5, []);
  await write('b.onnx', 0.25, more);
  return (...args) => runCli(['diff', ...args], { cwd });
}

test('gives the changes as JSON', async () => {
  const { code, stdout } = await (await twoModels(1, ['flip']))('a.onnx', 'b.onnx', '--json');
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    schemaVersion: 1,
    counts: { added: 1, removed: 0, changed: 1, sameNodes: 1 },
    changes: [
      {
        kind: 'changed',
        node: { name: 'act0', op: 'LeakyRelu', scope: [], index: 0 },
        aspects: ['attribute'],
        details: ['The attribute alpha changed from 0.5 to 0.25.'],
      },
      { kind: 'added', node: { name: 'flip', op: 'Neg', index: 1 }, becomes: null },
    ],
  });
});

test('shortens a long list unless asked for all, and keeps names as text', async () => {
  const diff = await twoModels(30, ['\x1b[2Jflip']);
  const { stdout } = await diff('a.onnx', 'b.onnx');
  expect(stdout).toContain('Nodes: 30 changed, 1 added, 1 the same.');
  expect(stdout).toContain('and 28 more of this kind');
  expect(stdout).toContain('+ \\u001b[2Jflip (Neg)');
  expect((await diff('a.onnx', 'b.onnx', '--all')).stdout).toContain('~ act29 (LeakyRelu)');
  expect((await diff('a.onnx', 'a.onnx')).stdout).toContain('the same graph and the same weights');
});

test('names the file that holds no model, or is missing', async () => {
  const diff = await twoModels(1);
  expect(await diff('a.onnx', scratchFile('page.onnx', '<html></html>'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('page.onnx: '),
  });
  expect(await diff('gone.onnx', 'a.onnx')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('gone.onnx'),
  });
});
