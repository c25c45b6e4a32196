import { expect, it } from 'vitest';
import { validateProfile } from './validate-profile.ts';

const input = (name, shape, more) => ({ name, shape, dtype: 'float32', isShapeTensor: false, ...more });
const range = (name, min, opt = min, max = opt) => ({ name, min, opt, max });
const image = input('image', ['batch', 3]);
const size = input('size', [2], { dtype: 'int64', isShapeTensor: true });

it('returns the ranges in the order of the inputs, without those of fixed inputs', () => {
  const given = [
    range('size', [-1, 2], [4, 2], [2 ** 40, 2]),
    range('bias', [3]),
    range('image', [0, 3], [2, 3]),
  ];
  expect(validateProfile([image, input('bias', [3]), size], given)).toEqual({
    profile: [given[2], given[0]],
    problems: [],
  });
});

it('expands a wildcard, and lets an exact name win', () => {
  const inputs = [input('past.0', [null]), input('past.1', [null])];
  expect(validateProfile(inputs, [range('past.*', [1]), range('past.1', [2])]).profile).toEqual([
    range('past.0', [1]),
    range('past.1', [2]),
  ]);
});

it.each([
  ['missing-range', [image], [], 'dimension batch of image has no range'],
  ['missing-range', [size], [], 'values of size decide a shape'],
  ['unknown-input', [input('x', [1])], [range('y', [1])], 'no input called y. It has x.'],
  ['missing-bound', [image], [{ name: 'image', min: [1, 3], max: [2, 3] }], 'missing from --optShapes'],
  ['wrong-length', [image], [range('image', [1])], 'has the shape [batch, 3], but its min is 1'],
  ['wrong-length', [size], [range('size', [1])], 'shape tensor of 2 values'],
  ['fixed-dimension', [image], [range('image', [1, 3], [1, 3], [1, 4])], 'at 3, but its max is 4'],
  ['fixed-dimension', [input('x', [2])], [range('x', [3])], 'at 2, but its min is 3'],
  ['out-of-range', [image], [range('image', [-1, 3], [1, 3])], 'cannot be negative'],
  ['out-of-range', [image], [range('image', [1, 3], [2 ** 31, 3])], 'beyond'],
  ['out-of-order', [image], [range('image', [2, 3], [1, 3])], 'opt (1) is below min (2)'],
  ['out-of-order', [image], [range('image', [1, 3], [4, 3], [2, 3])], 'max (2) is below opt (4)'],
  [
    'named-dimension',
    [image, input('mask', ['batch'])],
    [range('image', [1, 3]), range('mask', [1], [1], [2])],
    'max of batch is 1 in image but 2 in mask',
  ],
])('reports %s', (rule, inputs, given, text) => {
  expect(validateProfile(inputs, given).problems).toMatchObject([
    { rule, message: expect.stringContaining(text) },
  ]);
});

it('names the axes where one input repeats a name', () => {
  const image = { name: 'x', dtype: 'float32', shape: ['?', 3, '?'], isShapeTensor: false };
  const dims = [1, 3, 8];
  expect(validateProfile([image], [{ name: 'x', min: dims, opt: dims, max: dims }]).problems).toMatchObject([
    { message: expect.stringContaining('The min of ? is 1 in x[0] but 8 in x[2].') },
  ]);
});
