import { createHash, randomUUID } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { linearLayer } from '../../../e2e/testing/build-models.ts';
import { scratchFolder } from '../../../e2e/testing/scratch.ts';
import { readModel } from '../../model/onnx/read-model.ts';
import { convertedTensor, readTensorBytes } from '../../model/onnx/tensor-data.ts';
import { allTensors, mapTensors } from '../../model/onnx/walk.ts';
import { encodeModel, writeModel } from '../../model/onnx/write-model.ts';
import { relinkWeights } from '../../tasks/fix/tools/relink-weights.ts';
import { indexPath, journalFolder } from './journal-files.ts';
import { Journal, journalFor, leftJournals, readAttempts } from './journal.ts';

beforeEach(() => void vi.stubEnv('TRTSCOPE_CONFIG_DIR', scratchFolder()));

const aWindow = () => ({ hasPage: true, warn: vi.fn() });
const stepTo = (model, title = 'A step') => ({ model, step: { title, kept: true } });
const renamed = (model, name) => ({ ...model, graph: { ...model.graph, name } });
const halved = (model) => mapTensors(model, (tensor) => convertedTensor(tensor, tensor.name, 'float16'));
const contentOf = (model) => [
  model.graph.name,
  model.graph.nodes,
  allTensors(model).map((tensor) => Buffer.from(readTensorBytes(tensor))),
];

async function modelOnDisk(options) {
  return (await writeModel(linearLayer(), join(scratchFolder(), 'model.onnx'), options)).path;
}

/** Leaves a journal as a window that has ended would. */
async function leave(file, steps) {
  const window = aWindow();
  const journal = new Journal(file, window);
  expect(await journal.keep(steps)).toBe(true);
  window.hasPage = false;
  await expect.poll(() => leftJournals(aWindow())[0].sources.every(({ sha256 }) => sha256)).toBe(true);
  await journal.leave();
  return leftJournals(aWindow())[0].id;
}

test.each([false, true])(
  'steps come back exactly, on a copy of the files (external: %s)',
  async (externalWeights) => {
    const file = await readModel(await modelOnDisk({ externalWeights }));
    const half = halved(file.model);
    const steps = [renamed(file.model, 'one'), half, renamed(half, 'three')].map((model) => stepTo(model));
    const id = await leave(file, steps);
    // The file's own weights are not copied, and the converted ones are there once.
    expect(readdirSync(journalFolder(id)).filter((name) => !name.startsWith('.'))).toEqual([
      '1.onnx',
      '2.onnx',
      '2.onnx.data',
      '3.onnx',
      'journal.json',
    ]);
    expect(statSync(join(journalFolder(id), '1.onnx')).size).toBeLessThan(1000);

    const expected = steps.map(({ model }) => contentOf(model));
    const moved = scratchFolder();
    cpSync(dirname(file.path), moved, { recursive: true });
    renameSync(dirname(file.path), join(scratchFolder(), 'gone'));
    const restored = await readAttempts(id, await readModel(join(moved, 'model.onnx')), aWindow());
    expect(restored.map(({ model }) => contentOf(model))).toEqual(expected);
  },
);

test('steps do not fit weights that changed, even under the same size and date', async () => {
  const path = await modelOnDisk({ externalWeights: true });
  utimesSync(`${path}.data`, 1, 1);
  const file = await readModel(path);
  const id = await leave(file, [stepTo(renamed(file.model, 'one'))]);
  writeFileSync(`${path}.data`, readFileSync(`${path}.data`).fill(0, 0, 8));
  utimesSync(`${path}.data`, 1, 1);
  const changed = await readModel(path);
  expect(await journalFor(changed, aWindow())).toMatchObject({ fits: false });
  await expect(readAttempts(id, changed, aWindow())).rejects.toThrow('have changed');
});

test('relinked weights are found again, and guarded too', async () => {
  const path = await modelOnDisk({ externalWeights: true });
  const elsewhere = join(scratchFolder(), 'weights.bin');
  renameSync(`${path}.data`, elsewhere);
  const file = await readModel(path);
  const id = await leave(file, [relinkWeights(file.model, 'model.onnx.data', elsewhere)]);
  const [{ model }] = await readAttempts(id, await readModel(path), aWindow());
  expect(contentOf(model)[2]).toEqual(contentOf(linearLayer())[2]);
  writeFileSync(elsewhere, readFileSync(elsewhere).fill(0, 0, 8));
  expect(await journalFor(await readModel(path), aWindow())).toMatchObject({ fits: false });
});

test('a journal of format 1 opens whole', async () => {
  const file = await readModel(await modelOnDisk());
  const id = randomUUID();
  mkdirSync(journalFolder(id), { recursive: true });
  const { offset, length } = file.model.graph.initializers[0].storage;
  const storage = {
    kind: 'external',
    location: 'raw',
    offset,
    length,
    otherEntries: [{ key: 'trtscope.in', value: 'model' }],
  };
  writeFileSync(
    join(journalFolder(id), '1.onnx'),
    encodeModel(mapTensors(renamed(file.model, 'one'), (tensor) => ({ ...tensor, storage }))),
  );
  const sha256 = createHash('sha256').update(readFileSync(file.path)).digest('hex');
  const step = { title: 'A step', kept: true, proof: { outcome: 'proved' } };
  const sources = [{ location: '', bytes: file.bytes, stamp: '1:2:3', sha256 }];
  writeFileSync(
    indexPath(id),
    JSON.stringify({
      schemaVersion: 1,
      path: '/old/model.onnx',
      time: 5,
      sources,
      steps: [{ model: '1.onnx', step }],
    }),
  );
  const [attempt] = await readAttempts(id, file, aWindow());
  expect([attempt.step, contentOf(attempt.model)]).toEqual([step, contentOf(renamed(file.model, 'one'))]);
});

test('a damaged journal is set aside and reported, a newer one is left alone, and an old one goes', async () => {
  const file = await readModel(await modelOnDisk());
  const old = await leave(file, [stepTo(renamed(file.model, 'one'))]);
  const [damaged, newer] = ['{"schemaV', '{"schemaVersion":2}'].map((text) => {
    const id = randomUUID();
    mkdirSync(journalFolder(id));
    writeFileSync(indexPath(id), text);
    return id;
  });
  for (const id of [old, newer]) utimesSync(journalFolder(id), 1, 1);
  const window = aWindow();
  expect(leftJournals(window)).toEqual([]);
  expect(window.warn.mock.calls).toEqual([[expect.stringContaining(`${damaged}.damaged`)]]);
  expect([old, newer].map((id) => existsSync(journalFolder(id)))).toEqual([false, true]);
});

test('a journal that cannot be written is reported', async () => {
  const file = await readModel(await modelOnDisk());
  writeFileSync(join(process.env.TRTSCOPE_CONFIG_DIR, 'unsaved'), 'in the way');
  const window = aWindow();
  expect(await new Journal(file, window).keep([stepTo(file.model)])).toBe(false);
  expect(window.warn.mock.calls).toEqual([[expect.stringContaining('Save your changes')]]);
});
