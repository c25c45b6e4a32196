import { expect, it } from 'vitest';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { chooseInputs } from './run-inputs.ts';

const model = makeModel({
  nodes: [makeNode('Add', ['a', 'b'], ['sum']), makeNode('Reshape', ['sum', 'size'], ['y'])],
  inputs: [
    tensorInfo('a', 'float32', ['n']),
    tensorInfo('b', 'float32', ['n']),
    tensorInfo('size', 'int64', [1]),
  ],
});
const ranges = [
  { min: [1], opt: [2], max: [4] },
  { min: [8], opt: [16], max: [32] },
];
const port = (name, more) => ({ name, dtype: 'float32', shape: [-1], isInput: true, ranges, ...more });
const facts = {
  profileCount: 2,
  tensors: [port('a'), port('__b'), port('size', { dtype: 'int64', shape: [1], isShapeTensor: true })],
};

function choose(asked) {
  const { profile, tensors } = chooseInputs(model, facts, { given: [], shapes: [], seed: 1, ...asked });
  return [profile, tensors[0].dims[0], tensors[1].dims[0], readNumbers(tensors[2])[0]];
}

it('runs at opt, with a shape tensor at its opt values', () => {
  expect(choose({})).toEqual([0, 2, 2, 2]);
});

it("takes the profile that admits a file, and gives the file's size to dimensions of its name", () => {
  expect(choose({ given: [makeTensor('b', 'float32', [9])] })).toEqual([1, 9, 9, 16]);
});

it('says what the engine takes when no profile admits a size', () => {
  expect(() => choose({ shapes: [{ name: 'a', dims: [6] }] })).toThrow(
    'a is 6, and the engine takes 1 to 4 or 8 to 32.',
  );
});
