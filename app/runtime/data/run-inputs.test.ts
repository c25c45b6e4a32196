import { expect, it } from 'vitest';
import { npyFile, npzFile } from '../../../e2e/testing/data-files.ts';
import { scratchFile } from '../../../e2e/testing/scratch.ts';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { openData } from './open-data.ts';
import { chooseInputs, engineBatches } from './run-inputs.ts';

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

it('cuts a data set into batches of the opt size of the profile that fits, and makes up what it lacks', async () => {
  const network = makeModel({
    inputs: [tensorInfo('x', 'float32', ['n', 'length']), tensorInfo('z', 'float32', ['n'])],
  });
  const original = makeModel({ inputs: network.graph.inputs.slice(0, 1) });
  const path = scratchFile('x.npy', npyFile([5, 2], Array(10).fill(1)));
  const data = await openData(network, { path }, { original, onlyGiven: true });
  const wide = [
    { min: [1, 4], opt: [1, 4], max: [9, 4] },
    { min: [2, 1], opt: [3, 2], max: [9, 2] },
  ];
  const anySize = { min: [1], opt: [1], max: [9] };
  const engine = {
    profileCount: 2,
    tensors: [port('x', { shape: [-1, -1], ranges: wide }), port('z', { ranges: [anySize, anySize] })],
  };
  const cut = async (shapes, built = engine) => {
    const found = [];
    for await (const { profile, samples, inputs } of engineBatches(network, built, {
      data,
      shapes,
      seed: 1,
    }))
      found.push(`${profile}: ${samples} as ${inputs.map(({ dims }) => dims.join('x'))}`);
    return found;
  };
  expect(await cut([])).toEqual(['1: 0,1,2 as 3x2,3', '1: 3,4 as 3x2,3']);
  expect(await cut([{ name: 'x', dims: [5, 2] }])).toEqual(['1: 0,1,2,3,4 as 5x2,5']);

  // A profile of one size leaves no -1 in the engine's shapes.
  const ofOneSize = [port('x', { shape: [4, 2], ranges: [] }), port('z', { shape: [4], ranges: [] })];
  expect(await cut([], { profileCount: 1, tensors: ofOneSize })).toEqual([
    '0: 0,1,2,3 as 4x2,4',
    '0: 4 as 4x2,4',
  ]);
});

it('does not take the size of a setting that comes first for the size of a batch', async () => {
  const network = makeModel({
    inputs: [tensorInfo('gains', 'float32', [3]), tensorInfo('x', 'float32', ['n', 2])],
  });
  const arrays = { gains: npyFile([3], [1, 2, 3]), x: npyFile([8, 2], Array(16).fill(1)) };
  const data = await openData(network, { path: scratchFile('x.npz', npzFile(arrays)) });
  const tensors = [port('gains', { shape: [3], ranges: [] }), port('x', { shape: [4, 2], ranges: [] })];
  const batches = engineBatches(network, { profileCount: 1, tensors }, { data, shapes: [], seed: 1 });
  expect((await batches.next()).value.inputs.map(({ dims }) => dims)).toEqual([[3], [4, 2]]);
  await batches.return();
});
