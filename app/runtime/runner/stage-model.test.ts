import { existsSync, mkdirSync, readdirSync, renameSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { fixBench } from '../../../e2e/testing/fix-bench.ts';
import { scratchFolder } from '../../../e2e/testing/scratch.ts';
import { makeModel, makeNode, makeTensor, rawTensor, tensorInfo } from '../../model/onnx/make.ts';
import { decodeModel, readModel } from '../../model/onnx/read-model.ts';
import { convertedTensor, readNumbers } from '../../model/onnx/tensor-data.ts';
import { writeModel } from '../../model/onnx/write-model.ts';
import { stageModel } from './stage-model.ts';

const { check, runtime } = fixBench();
afterEach(() => void vi.useRealTimers());

/** The last two elements of each of the weights. */
const readingEnds = (initializers) =>
  makeModel({
    nodes: initializers.map(({ name }) => makeNode('Gather', [name, 'at'], [`${name}_end`])),
    inputs: [tensorInfo('at', 'int64', [2])],
    outputs: initializers.map(({ name, dtype }) => tensorInfo(`${name}_end`, dtype, [2])),
    initializers,
  });

async function expectBothRead(model, ends) {
  const [result] = await runtime.run(model, [[makeTensor('at', 'int64', [2], [-2, -1])]]);
  expect(result.outputs?.map((output) => [...readNumbers(output)]) ?? result).toEqual(ends);
  expect((await check(model, { build: false })).verdict).toBe('parses');
}

const counting = (name, length) =>
  makeTensor(
    name,
    'float32',
    [length],
    Array.from({ length }, (_, at) => at),
  );

test.each([false, true])(
  "reads through the links of Hugging Face's cache (external: %s)",
  async (externalWeights) => {
    const repository = join(scratchFolder(), 'models--a--b');
    const [blobs, snapshot] = ['blobs', 'snapshots/1'].map((name) => join(repository, name));
    for (const folder of [blobs, snapshot]) mkdirSync(folder, { recursive: true });
    await writeModel(readingEnds([counting('w', 50_000)]), join(snapshot, 'model.onnx'), { externalWeights });
    for (const [at, name] of readdirSync(snapshot).entries()) {
      renameSync(join(snapshot, name), join(blobs, `${at}`));
      symlinkSync(`../../blobs/${at}`, join(snapshot, name));
    }
    const { model } = await readModel(join(snapshot, 'model.onnx'));
    using staged = await stageModel(model);
    expect(staged.source.model.length).toBeLessThan(1000);
    await expectBothRead(model, [[49_998, 49_999]]);
  },
);

test('large weights that are in no file go through one, once, beside those that are', async () => {
  const { path } = await writeModel(
    readingEnds([counting('w', 50_000)]),
    join(scratchFolder(), 'model.onnx'),
  );
  const [stored] = (await readModel(path)).model.graph.initializers;
  const large = new Float32Array(2 ** 22 + 3).fill(7, -1);
  const model = readingEnds([
    stored,
    rawTensor('edited', 'float32', [large.length], new Uint8Array(large.buffer)),
    convertedTensor(stored, 'halved', 'float16'),
  ]);
  await expectBothRead(model, [
    [49_998, 49_999],
    [0, 7],
    [49_984, 49_984],
  ]);

  vi.useFakeTimers();
  const [first, second] = [await stageModel(model), await stageModel(model)];
  expect(first.source.model.length).toBeLessThan(1000);
  expect(second.source).toEqual(first.source);
  const folder = dirname(first.source.modelPath);
  const files = decodeModel(first.source.model, folder).graph.initializers.map(({ storage }) =>
    join(folder, storage.location),
  );
  expect([files[0], basename(dirname(files[1])), files[2]]).toEqual([path, 'staged', files[1]]);
  first[Symbol.dispose]();
  vi.runAllTimers();
  expect(existsSync(files[1])).toBe(true);
  second[Symbol.dispose]();
  vi.runAllTimers();
  expect(existsSync(files[1])).toBe(false);
});
