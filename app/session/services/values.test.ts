import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeFunction } from '../../../e2e/testing/make-function.ts';
import { PageClient } from '../../../e2e/testing/page-client.ts';
import { scratchFolder } from '../../../e2e/testing/scratch.ts';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { writeModel } from '../../model/onnx/write-model.ts';

/** Two calls of one function, on the constants 2 and 300. */
function twoCalls(op) {
  const body = [
    makeNode(op, ['a', 'a'], ['inner'], {}, { name: 'square' }),
    makeNode('Add', ['inner', 'b'], ['c']),
  ];
  const call = (name, inputs, output) => makeNode('Block', inputs, [output], {}, { name, domain: 'local' });
  const model = makeModel({
    inputs: [tensorInfo('x', 'float32', [1])],
    initializers: [makeTensor('low', 'float32', [1], 2), makeTensor('high', 'float32', [1], 300)],
    nodes: [call('first', ['low', 'x'], 'h'), call('second', ['high', 'h'], 'y')],
    outputs: [tensorInfo('y', 'float32', [1])],
  });
  const block = makeFunction({
    domain: 'local',
    name: 'Block',
    inputs: ['a', 'b'],
    outputs: ['c'],
    nodes: body,
  });
  return { ...model, opsets: [...model.opsets, { domain: 'local', version: 1 }], functions: [block] };
}

async function open() {
  const folder = scratchFolder();
  const { path } = await writeModel(twoCalls('Mul'), join(folder, 'model.onnx'));
  const page = new PageClient();
  const revision = await page.open(path);
  return { page, folder, revision, index: page.connection.workspace.require(revision).index };
}

test('a tensor inside a function has the range of all calls, and each call can be opened', async () => {
  const { page, revision, index } = await open();
  const tensor = index.tensors.findIndex(({ name }) => name === 'inner');
  const { columns, overflows } = await page.call('values.run', { revision, against: null });
  expect([columns.min[tensor], columns.max[tensor]]).toEqual([4, 90_000]);
  expect(overflows).toContain(tensor);
  const calls = await page.call('values.findings', { revision, tensor });
  expect(calls.map(({ name }) => name)).toEqual(['first/inner', 'second/inner']);
  const plane = { start: 0, rows: 1, columns: 1 };
  const part = { top: 0, left: 0, height: 1, width: 1 };
  const { texts } = await page.call('values.numbers', {
    revision,
    name: 'second/inner',
    sample: 0,
    plane,
    part,
  });
  expect(texts).toEqual([['90000']]);
});

test('a small model replaces no earlier one, and is refused once the other model has changed', async () => {
  const { page, folder, revision, index } = await open();
  const { path } = await writeModel(twoCalls('Add'), join(folder, 'other.onnx'));
  const against = { kind: 'model', path, isReference: false };
  const { comparison } = await page.call('values.run', { revision, against });
  expect(comparison.culprits[0].path.map((id) => index.nodes[id].node.name)).toEqual(['second', 'square']);

  const reproduce = () => page.call('values.reproduce', { revision, culprit: 0, parent: folder });
  await reproduce();
  await reproduce();
  expect(readdirSync(folder).filter((name) => name.includes('culprit'))).toEqual([
    'model.culprit',
    'model.culprit-2',
  ]);

  await writeModel(twoCalls('Sub'), path);
  expect(await page.call('values.isCurrent', { revision })).toBe(false);
  await expect(reproduce()).rejects.toThrow('Run the model again');
});
