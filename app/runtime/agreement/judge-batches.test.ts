import { expect, test } from 'vitest';
import { npyFile } from '../../../e2e/testing/data-files.ts';
import { scratchFile } from '../../../e2e/testing/scratch.ts';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { openData } from '../data/open-data.ts';
import { OnnxRuntime } from '../onnx-runtime/onnx-runtime.ts';
import { judgeBatches } from './judge-batches.ts';

/** Samples 0 to 3 are [1], and the last is [-1]. The model gives their size, and `forLast` stands in for the engine there. */
async function judged(forLast, batch, budget) {
  const model = makeModel({
    nodes: [makeNode('Abs', ['x'], ['y'])],
    inputs: [tensorInfo('x', 'float32', [batch, 1])],
    outputs: [tensorInfo('y', 'float32', [batch, 1])],
  });
  const data = await openData(model, { path: scratchFile('x.npy', npyFile([5, 1], [1, 1, 1, 1, -1])) });
  const run = async ([x]) => ({
    outputs: [
      makeTensor(
        'y',
        'float32',
        x.dims,
        readNumbers(x).map((value) => (value < 0 ? forLast : value)),
      ),
    ],
  });
  using runtime = new OnnxRuntime();
  return (await judgeBatches(runtime, { model, engine: { run }, batches: data.batches(), budget }))
    .outputs[0];
}

test.each(['n', 4, 8])(
  'gives the error of the whole set and its worst sample, with a batch of %s',
  async (batch) => {
    expect(await judged(1.5, batch, 0.3)).toMatchObject({
      comparison: { matches: true, error: expect.closeTo(0.5 / Math.sqrt(5), 6) },
      worst: { sample: 4, error: 0.5 },
    });
  },
);

test('finds a fault that only the last sample shows', async () => {
  expect((await judged(1.5, 'n', 0.2)).comparison.matches).toBe(false);
  expect((await judged(NaN, 'n', 0.3)).comparison).toMatchObject({ matches: false, error: null });
});
