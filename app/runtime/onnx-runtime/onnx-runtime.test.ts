import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { distPath } from '../../base/paths.ts';
import { encodeMessage, REPLY_FD, REQUEST_FD } from '../../base/process/messages.ts';
import { makeGraph, makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { readModel } from '../../model/onnx/read-model.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { encodeModel, writeModel } from '../../model/onnx/write-model.ts';
import { packTensors } from '../runner/packed-tensors.ts';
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
    const [result] = await runtime.run(unary('Abs', dtype), [feed(dtype)], { extraOutputs: ['inner'] });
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
  const [result] = await runtime.run((await readModel(path)).model, [feed()]);
  expect(new Set(values(result)[0])).toEqual(new Set([-3]));
});

test('a refused model and refused inputs are results, with the reason', async () => {
  const [unknown] = await runtime.run(unary('NoSuchOp'), [feed()]);
  expect(unknown).toEqual({ stage: 'load', refusal: expect.stringContaining('NoSuchOp') });
  const [wrong, right] = await runtime.run(unary('Abs'), [[makeTensor('x', 'float32', [3])], feed()]);
  expect(wrong).toEqual({ stage: 'run', refusal: expect.stringContaining('invalid dimensions') });
  expect(values(right)).toEqual([[1, 2]]);
});

function endless() {
  const body = makeGraph({
    nodes: [makeNode('Identity', ['go'], ['still']), makeNode('Neg', ['state'], ['next'])],
    inputs: [tensorInfo('i', 'int64', []), tensorInfo('go', 'bool', []), tensorInfo('state', 'float32', [2])],
    outputs: [tensorInfo('still', 'bool', []), tensorInfo('next', 'float32', [2])],
  });
  const base = unary('Abs');
  const nodes = [makeNode('Loop', ['', 'yes', 'x'], ['y'], { body })];
  return makeModel({ ...base.graph, nodes, initializers: [makeTensor('yes', 'bool', [], 1)] });
}

test('cancelling ends a run that never would, and the next one works', async () => {
  const cancel = new AbortController();
  const running = runtime.run(endless(), [feed()], { signal: cancel.signal });
  setImmediate(() => cancel.abort());
  await expect(running).rejects.toMatchObject({ name: 'AbortError' });
  expect(values((await runtime.run(unary('Abs'), [feed()]))[0])).toEqual([[1, 2]]);
});

test('models stay loaded side by side, and are loaded again after a cancel', async () => {
  using abs = runtime.load(unary('Abs'));
  using neg = runtime.load(unary('Neg'));
  using stuck = runtime.load(endless());
  const both = async () => [values(await abs.run(feed())), values(await neg.run(feed()))];
  expect(await both()).toEqual([[[1, 2]], [[-1, 2]]]);
  await expect(stuck.run(feed(), AbortSignal.timeout(200))).rejects.toMatchObject({ name: 'TimeoutError' });
  expect(await both()).toEqual([[[1, 2]], [[-1, 2]]]);
});

test('a worker in mid-run ends when its parent has gone', async () => {
  const worker = spawn(process.execPath, [distPath('onnx-runtime.worker.js')], {
    stdio: Array(5).fill('pipe'),
  });
  onTestFinished(() => void worker.kill('SIGKILL'));
  const send = (name, body) => worker.stdio[REQUEST_FD].write(Buffer.concat(encodeMessage({ name, body })));
  send('load', { id: 1, model: encodeModel(endless()), modelPath: path });
  expect(String(await once(worker.stdio[REPLY_FD], 'data'))).not.toContain('refusal');
  send('run', { id: 1, ...packTensors(feed()) });
  worker.stdin.end();
  expect(await once(worker, 'exit')).toEqual([null, 'SIGKILL']);
});

test('large FP16 weights, which are held back until their layer runs, give its results', async () => {
  const model = makeModel({
    nodes: [makeNode('MatMul', ['x', 'w'], ['y']), makeNode('Gemm', ['y', 'w'], ['z'], { transB: 1 })],
    inputs: [tensorInfo('x', 'float16', [1, 1024])],
    outputs: [tensorInfo('z', 'float16', [1, 1024])],
    initializers: [makeTensor('w', 'float16', [1024, 1024], 2 ** -10)],
  });
  const [result] = await runtime.run(model, [[makeTensor('x', 'float16', [1, 1024], 3)]]);
  expect(values(result)).toEqual([Array(1024).fill(3)]);
});
