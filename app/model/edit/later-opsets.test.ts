import { expect, test } from 'vitest';
import { fixBench } from '../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';
import { seededInputs } from '../../runtime/data/seeded-inputs.ts';
import { opsetVersion } from '../onnx/attributes.ts';
import { float } from '../onnx/make.ts';
import { readNumbers } from '../onnx/tensor-data.ts';
import { raiseOpset } from './raise-opset.ts';

const { runtime } = fixBench();
const cube = (s) => s.input([2, 4, 6]);
const image = (s) => s.input([1, 2, 6, 6]);

test.each([
  ['Softmax over two axes', 9, (s) => s.node('Softmax', [cube(s)])],
  ['LogSoftmax over the last', 11, (s) => s.node('LogSoftmax', [cube(s)], { axis: 2 })],
  [
    'Unsqueeze and Squeeze',
    11,
    (s) => s.node('Squeeze', [s.node('Unsqueeze', [cube(s)], { axes: [0, 2] })], { axes: [2] }),
  ],
  ['Split by sizes', 11, (s) => s.multiple(2, 'Split', [cube(s)], { axis: 1, split: [1, 3] })],
  ['Split into equal parts', 13, (s) => s.multiple(3, 'Split', [cube(s)], { axis: 2 })],
  ['reductions', 12, (s) => ['ReduceSum', 'ReduceMean'].map((op) => s.node(op, [cube(s)], { axes: [1] }))],
  ['Dropout', 10, (s) => s.node('Dropout', [cube(s)], { ratio: float(0.2) })],
  [
    'RoiAlign',
    11,
    (s) => s.node('RoiAlign', [image(s), s.stored('float32', [1, 4], [1, 1, 4, 5]), s.ints(0)]),
  ],
  ['GridSample', 16, (s) => s.node('GridSample', [image(s), s.weights([1, 3, 3, 2])], { mode: 'bicubic' })],
  ['DFT', 17, (s) => s.node('DFT', [s.input([1, 4, 8, 1])])],
])('%s gives the same results in later opsets', async (_, opset, draw) => {
  const model = sketch(draw, opset);
  const run = async (each) => {
    const [result] = await runtime.run(each, [seededInputs(model)]);
    return result.refusal ?? result.outputs.map((output) => [output.dims, readNumbers(output)]);
  };
  const expected = await run(model);
  expect(expected).toBeInstanceOf(Array);
  for (const version of [19, 21]) {
    const raised = raiseOpset(model, version);
    expect([opsetVersion(raised), await run(raised)]).toEqual([version, expected]);
  }
});

test('an operator that has changed its meaning is refused', () => {
  const model = sketch((s) =>
    s.node('GroupNormalization', [image(s), s.weights([1]), s.weights([1])], { num_groups: 1 }),
  );
  expect(() => raiseOpset(model, 21)).toThrow("the model's GroupNormalization means something else");
});
