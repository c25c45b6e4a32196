import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { stageModel } from '../../runtime/runner/stage-model.ts';
import { makeModel, rawTensor } from './make.ts';
import { modelFiles } from './protect-model.ts';
import { decodeModel, readModel } from './read-model.ts';
import { readTensorBytes } from './tensor-data.ts';
import { encodeModel, writeModel } from './write-model.ts';

// Several blocks of checksums, the last of them short.
const SIZE = 2_500_000;
const bytesFrom = (seed) => Buffer.alloc(SIZE, Uint8Array.of(seed, 2, 3, 5, 7, 11, 13));
const modelFrom = (seed) => makeModel({ initializers: [rawTensor('w', 'uint8', [SIZE], bytesFrom(seed))] });
const holds = (model, seed) => bytesFrom(seed).equals(readTensorBytes(model.graph.initializers[0]));
const setDate = (path, seconds) => utimesSync(path, seconds, seconds);

describe.each([
  ['inside the model', false],
  ['in their own file', true],
])('weights %s', (_, externalWeights) => {
  async function opened() {
    const write = (seed) =>
      writeModel(modelFrom(seed), join(scratchFolder(), 'model.onnx'), { externalWeights });
    const [original, other] = [await write(1), await write(9)];
    const [weights, otherWeights] = [original, other].map(({ path, weightsPath }) => weightsPath ?? path);
    setDate(weights, 1000);
    const file = await readModel(original.path);
    const output = join(scratchFolder(), 'saved.onnx');
    const save = (path = output) => writeModel(file.model, path, { protect: modelFiles(file) });
    return { file, weights, otherWeights, output, save };
  }

  test.each([
    ['touched', ({ weights }) => setDate(weights, 2000), true],
    [
      'written again with the same content',
      ({ weights }) => writeFileSync(weights, readFileSync(weights)),
      true,
    ],
    ['renamed', ({ weights }) => renameSync(weights, `${weights}.old`), false],
    ['deleted', ({ weights }) => rmSync(weights), false],
    ['replaced by another file', ({ weights, otherWeights }) => renameSync(otherWeights, weights), false],
  ])('that are %s are still saved, and staged, as they were read', async (_name, change, isCurrent) => {
    const scene = await opened();
    await scene.file.opening.remember();
    change(scene);
    expect(holds((await readModel((await scene.save()).path)).model, 1)).toBe(true);
    using staged = await stageModel(scene.file.model);
    expect(holds(decodeModel(staged.source.model, dirname(staged.source.modelPath)), 1)).toBe(true);
    expect(await scene.file.opening.isCurrent()).toBe(isCurrent);
  });

  test.each([
    [true, 2000],
    [true, 1000],
    [false, 2000],
    [false, 1000],
  ])('that are overwritten are never saved (checksums: %s, date: %i)', async (remembers, date) => {
    const { file, weights, otherWeights, output, save } = await opened();
    if (remembers) await file.opening.remember();
    // Another program, which also lets the file system's coarse clock move on.
    execFileSync(process.execPath, [
      '-e',
      'fs.copyFileSync(...process.argv.slice(1))',
      otherWeights,
      weights,
    ]);
    setDate(weights, date);
    await expect(save()).rejects.toThrow('has changed on disk');
    await expect(stageModel(file.model)).rejects.toThrow('has changed on disk');
    expect(readdirSync(dirname(output))).toEqual([]);
  });

  test('that are replaced while a worker may read them are never saved', async () => {
    const { file, weights, otherWeights, output, save } = await opened();
    {
      using staged = await stageModel(file.model);
      await staged.confirm();
      renameSync(otherWeights, weights);
      await expect(staged.confirm()).rejects.toThrow('has changed on disk');
    }
    await expect(save()).rejects.toThrow('has changed on disk');
    expect(existsSync(output)).toBe(false);
  });

  test('that are renamed serve without checksums, and are protected under the new name', async () => {
    const { weights, save } = await opened();
    renameSync(weights, `${weights}.old`);
    await expect(save(`${weights}.old`)).rejects.toThrow('belongs to the original model');
    expect(holds((await readModel((await save()).path)).model, 1)).toBe(true);
  });
});

test('a model with a file for each of many tensors keeps few of them open, and still notices a change', async () => {
  const folder = scratchFolder();
  const initializers = Array.from({ length: 600 }, (_, at) => {
    scratchFile(`w${at}`, Uint8Array.of(at % 256), folder);
    const storage = { kind: 'external', folder, location: `w${at}`, offset: 0, length: 1 };
    return { name: `w${at}`, dtype: 'uint8', dims: [1], storage };
  });
  const { model } = await readModel(
    scratchFile('model.onnx', encodeModel(makeModel({ initializers })), folder),
  );
  expect(readdirSync('/dev/fd').length).toBeLessThan(400);
  expect(model.graph.initializers.map((each) => readTensorBytes(each)[0])).toEqual(
    initializers.map((_, at) => at % 256),
  );
  copyFileSync(join(folder, 'w1'), join(folder, 'other'));
  renameSync(join(folder, 'other'), join(folder, 'w0'));
  expect(() => readTensorBytes(model.graph.initializers[0])).toThrow('w0 has changed on disk');
});
