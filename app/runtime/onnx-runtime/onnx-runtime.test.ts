import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { makeGraph, makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { readModel } from '../../model/onnx/read-model.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { writeModel } from '../../model/onnx/write-model.ts';
import { OnnxRuntime } from './onnx-runtime.ts';

const folder = mkdtempSync(join(tmpdir(), 'trtscope-runtime-'));
const path = join(folder, 'model.onnx');
const runtime = new OnnxRuntime();
afterAll(() => {
  runtime[Symbol.dispose]();
  rmSync(folder, { recursive: true });
});

const unary = (op, dtype = 'float32') =>
  makeModel({
    nodes: [makeNode('Identity', ['x'], ['inner']), makeNode(op, ['inner'], ['y'])],
    inputs: [tensorInfo('x', dtype, [2])],
    outputs: [tensorInfo('y', dtype, [2])],
  });
const values = (result) => result.outputs.map((output) => [...readNumbers(output)]);
const feed = (dtype = 'float32') => [makeTensor('x', dtype, [2], [1, -2])];

test.each(['float32', 'float16', 'int64'])(
  'passes %s in and out, with inner tensors on request',
  async (dtype) => {
    const [result] = await runtime.run(unary('Abs', dtype), path, [feed(dtype)], { extraOutputs: ['inner'] });
    expect(values(result)).toEqual([
      [1, 2],
      [1, -2],
    ]);
  },
);

test.each([false, true])('reads large weights where they lie (external: %s)', async (externalWeights) => {
  const model = makeModel({
    nodes: [makeNode('MatMul', ['x', 'w'], ['y'])],
    inputs: [tensorInfo('x', 'float32', [2])],
    outputs: [tensorInfo('y', 'float32', [40_000])],
    initializers: [makeTensor('w', 'float32', [2, 40_000], 3)],
  });
  await writeModel(model, path, { externalWeights });
  const [result] = await runtime.run((await readModel(path)).model, path, [feed()]);
  expect(new Set(values(result)[0])).toEqual(new Set([-3]));
});

test('a refused model and refused inputs are results, with the reason', async () => {
  const [unknown] = await runtime.run(unary('NoSuchOp'), path, [feed()]);
  expect(unknown).toEqual({ stage: 'load', refusal: expect.stringContaining('NoSuchOp') });
  const [wrong, right] = await runtime.run(unary('Abs'), path, [[makeTensor('x', 'float32', [3])], feed()]);
  expect(wrong).toEqual({ stage: 'run', refusal: expect.stringContaining('invalid dimensions') });
  expect(values(right)).toEqual([[1, 2]]);
});

test('cancelling ends a run that never would, and the next one works', async () => {
  const body = makeGraph({
    nodes: [makeNode('Identity', ['go'], ['still']), makeNode('Neg', ['state'], ['next'])],
    inputs: [tensorInfo('i', 'int64', []), tensorInfo('go', 'bool', []), tensorInfo('state', 'float32', [2])],
    outputs: [tensorInfo('still', 'bool', []), tensorInfo('next', 'float32', [2])],
  });
  const base = unary('Abs');
  const nodes = [makeNode('Loop', ['', 'yes', 'x'], ['y'], { body })];
  const endless = makeModel({ ...base.graph, nodes, initializers: [makeTensor('yes', 'bool', [], 1)] });
  const cancel = new AbortController();
  const running = runtime.run(endless, path, [feed()], { signal: cancel.signal });
  setImmediate(() => cancel.abort());
  await expect(running).rejects.toMatchObject({ name: 'AbortError' });
  expect(values((await runtime.run(base, path, [feed()]))[0])).toEqual([[1, 2]]);
});
