import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, symlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { fixBench } from '../../../e2e/testing/fix-bench.ts';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { makeModel, makeNode, makeTensor, rawTensor, tensorInfo } from '../../model/onnx/make.ts';
import { decodeModel, readModel } from '../../model/onnx/read-model.ts';
import { convertedTensor, readNumbers } from '../../model/onnx/tensor-data.ts';
import { writeModel } from '../../model/onnx/write-model.ts';
import { stageModel } from './stage-model.ts';

const { check, runtime } = fixBench();
afterEach(() => void vi.useRealTimers().unstubAllEnvs());

/** The last two elements of each of the weights. */
const readingEnds = (initializers) =>
  makeModel({
    nodes: initializers.map(({ name }) => makeNode('Gather', [name, 'at'], [`${name}_end`])),
    inputs: [tensorInfo('at', 'int64', [2])],
    outputs: initializers.map(({ name, dtype }) => tensorInfo(`${name}_end`, dtype, [2])),
    initializers,
  });

/** What ONNX Runtime reads there, and TensorRT's verdict. */
async function readByBoth(model) {
  const [result] = await runtime.run(model, [[makeTensor('at', 'int64', [2], [-2, -1])]]);
  const ends = result.outputs?.map((output) => [...readNumbers(output)]) ?? result;
  return [ends, (await check(model, { build: false })).verdict];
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
    expect(await readByBoth(model)).toEqual([[[49_998, 49_999]], 'parses']);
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
  expect(await readByBoth(model)).toEqual([
    [
      [49_998, 49_999],
      [0, 7],
      [49_984, 49_984],
    ],
    'parses',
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

/** Zeros, and then a seven. */
function computed(name, pieceCount) {
  const [zeros, last] = [new Float32Array(2 ** 20), new Float32Array(2 ** 20).fill(7, -1)];
  const pieces = () =>
    Array.from(
      { length: pieceCount },
      (_, at) => new Uint8Array((at < pieceCount - 1 ? zeros : last).buffer),
    );
  return {
    name,
    dtype: 'float32',
    dims: [pieceCount * 2 ** 20],
    storage: { kind: 'computed', sources: [], pieces },
  };
}

/** Stages the model for the last time, and lets its temporary file go. */
async function stageAndRemove(model) {
  vi.useFakeTimers();
  (await stageModel(model))[Symbol.dispose]();
  vi.runAllTimers();
}

test('converted weights of more than 2 GiB reach both runtimes', async () => {
  const model = readingEnds([computed('a', 260), computed('b', 260)]);
  try {
    expect(await readByBoth(model)).toEqual([
      [
        [0, 7],
        [0, 7],
      ],
      'parses',
    ]);
  } finally {
    await stageAndRemove(model);
  }
});

test('clears away the files of a process that was killed, and no others', async () => {
  const cache = scratchFolder();
  vi.stubEnv('TRTSCOPE_CACHE_DIR', cache);
  const dead = spawnSync('true').pid;
  const kept = [`${process.pid}@${hostname()}@running`, `${dead}@elsewhere@unknown`];
  for (const name of [...kept, `${dead}@${hostname()}@abandoned`])
    scratchFile(join('staged', name), '', cache);
  await stageAndRemove(readingEnds([computed('a', 5)]));
  expect(readdirSync(join(cache, 'staged')).sort()).toEqual(kept.sort());
});
