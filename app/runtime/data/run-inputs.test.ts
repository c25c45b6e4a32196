import { expect, it } from 'vitest';
import { npyOf } from '../../../e2e/testing/build-models.ts';
import { scratchFile } from '../../../e2e/testing/scratch.ts';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { toleranceFor } from '../measure/compare-outputs.ts';
import { judge } from '../measure/judge.ts';
import { DEFAULT_SETTINGS } from '../tensorrt/engine/settings.ts';
import { chooseInputs, readInputFiles } from './run-inputs.ts';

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

it('tells rounding from a wrong result', () => {
  const tensor = (values, dtype = 'float32') => makeTensor('y', dtype, [values.length], values);
  const matches = (values, changes) =>
    judge(tensor([1, 2, 3]), tensor(values), {
      rounding: toleranceFor({ ...DEFAULT_SETTINGS, ...changes }, model),
    }).matches;
  expect(matches([1, 2, 3.01], {})).toBe(true);
  expect(matches([1, 2, 3.01], { tf32: false })).toBe(false);
  expect(matches([1, 3, 2], { fp16: true })).toBe(false);
  expect(matches([1, 2, NaN], { bf16: true })).toBe(false);
  expect(matches([1, 2], { bf16: true })).toBe(false);
  expect(judge(tensor([1000], 'int64'), tensor([1001], 'int64'), { rounding: 0.5 }).matches).toBe(false);
});

it('allows for quantising that is spelled out in float', () => {
  const nodes = [makeNode('Round', ['x'], ['whole']), makeNode('Clip', ['whole'], ['y'])];
  const tolerance = (used) => toleranceFor({ ...DEFAULT_SETTINGS, tf32: false }, makeModel({ nodes: used }));
  expect([tolerance(nodes), tolerance(nodes.slice(0, 1))]).toEqual([0.5, 0.001]);
});

it("reads a file under the parser's name for an input", async () => {
  const path = scratchFile('b.npy', npyOf([2], [1, 2]));
  expect(await readInputFiles(model, [{ name: '__b', path }])).toMatchObject([{ name: 'b', dims: [2] }]);
});
