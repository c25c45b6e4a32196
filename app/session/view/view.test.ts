import { describe, expect, test } from 'vitest';
import { scratchFile } from '../../../e2e/testing/scratch.ts';
import { float, makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import { readModel } from '../../model/onnx/read-model.ts';
import { sourceFrames } from '../../model/onnx/source-frames.ts';
import { encodeModel } from '../../model/onnx/write-model.ts';
import { modelGraph, modelSummary } from './model-graph.ts';
import { nodeDetails } from './node-details.ts';
import { weightsView } from './weights.ts';

const scopes = {
  key: 'pkg.torch.onnx.name_scopes',
  value: "['', 'encoder', 'encoder.layer.0', 'encoder.layer.0.dense', 'linear_3']",
};
const index = indexModel(
  makeModel({
    inputs: [tensorInfo('x', 'float32', ['batch', null])],
    initializers: [makeTensor('w', 'float16', [4, 8])],
    nodes: [
      makeNode('Constant', [], ['tenth'], { value_float: float(0.1) }),
      makeNode('Cast', ['x'], ['y'], { to: 10, long: Array(1000).fill(1) }, { metadata: [scopes] }),
    ],
  }),
);

test('the graph carries constants, declared types and module paths', () => {
  const { nodes, tensors } = modelGraph(index, 1);
  expect(nodes[1].namespace).toBe('encoder/layer.0/dense');
  expect(tensors).toEqual([
    { name: 'w', origin: 'initializer', constant: true, dtype: 'float16', shape: [4, 8] },
    { name: 'x', origin: 'input', dtype: 'float32', shape: ['batch', null] },
    { name: 'tenth', constant: true, dtype: 'float32', shape: [], value: '0.1' },
    { name: 'y' },
  ]);
  expect(modelSummary(index)).toMatchObject({ parameters: 33, weightBytes: 68 });
});

test('attributes name types and cut long lists', () => {
  const [to, long] = nodeDetails(index, index.nodes[1]).attributes;
  expect(to.text).toBe('float16 (10)');
  expect(long.text).toMatch(/1, … 1,000 in all\]$/);
});

test("both of PyTorch's exporters give the innermost frame first", () => {
  const value =
    'File "net.py", line 9, in forward\n    return self.pool(x)\n  File "pool.py", line 4, in forward\n    return roi_pool(x)';
  expect(sourceFrames({ metadata: [{ key: 'pkg.torch.onnx.stack_trace', value }] })).toEqual([
    { file: 'pool.py', line: 4, function: 'forward', code: 'return roi_pool(x)' },
    { file: 'net.py', line: 9, function: 'forward', code: 'return self.pool(x)' },
  ]);
  expect(sourceFrames({ doc: 'pool.py(4): forward\nnet.py(9): forward\n' }).map(({ file }) => file)).toEqual([
    'pool.py',
    'net.py',
  ]);
});

describe('weights', () => {
  const { signal } = new AbortController();

  test('statistics leave out what is not finite', async () => {
    const { values, statistics } = await weightsView(
      makeTensor('w', 'float32', [6], [0, 2, 4, 6, NaN, -Infinity]),
      signal,
    );
    expect(values).toEqual(['0', '2', '4', '6', 'NaN', '-Infinity']);
    expect(statistics).toMatchObject({
      finite: { min: 0, max: 6, mean: 3, deviation: Math.sqrt(5), histogram: { start: 0, width: 0.125 } },
      zeros: 1,
      nans: 1,
      infinities: 1,
    });
    expect(statistics.finite.histogram.counts.flatMap((count, bin) => (count ? [bin] : []))).toEqual([
      0, 16, 32, 48,
    ]);
  });

  test('a tensor of several pieces is read to its last element', async () => {
    const values = new Float64Array(2 ** 21 + 3);
    values[values.length - 1] = -7;
    const initializers = [makeTensor('w', 'int4', [values.length], values)];
    const { model } = await readModel(scratchFile('model.onnx', encodeModel(makeModel({ initializers }))));
    expect((await weightsView(model.graph.initializers[0], signal)).statistics).toMatchObject({
      finite: { min: -7 },
      zeros: values.length - 1,
    });
  });
});
