import { expect, it } from 'vitest';
import { profileFields, readFields, writeFields } from './profile-fields.ts';

const inputs = [
  { name: 'ids', dtype: 'int64', shape: ['batch', null], isShapeTensor: false },
  { name: 'mask', dtype: 'int64', shape: [2, 'batch'], isShapeTensor: false },
  { name: 'size', dtype: 'int32', shape: [2], isShapeTensor: true },
  { name: 'bias', dtype: 'float32', shape: [2], isShapeTensor: false },
];
const text = (min, opt, max) => ({ min, opt, max });
const filled = {
  'name:batch': text('1', '2', '4'),
  'axis:1:ids': text('8', '8', '16'),
  'values:size': text('1, 1', '2, 3', '4, 4'),
};
const profile = [
  { name: 'ids', min: [1, 8], opt: [2, 8], max: [4, 16] },
  { name: 'mask', min: [2, 1], opt: [2, 2], max: [2, 4] },
  { name: 'size', min: [1, 1], opt: [2, 3], max: [4, 4] },
];

it('has one field per name, per unnamed dimension and per shape tensor', () => {
  expect(profileFields(inputs).map(({ label, uses }) => [label, uses.length])).toEqual([
    ['batch', 2],
    ['ids[1]', 1],
    ['size', 1],
  ]);
});

it('turns fields into a profile and back', () => {
  expect(readFields(inputs, filled)).toEqual({ profile, problems: [] });
  expect(writeFields(inputs, profile)).toEqual(filled);
});

it('tolerates spaces and any usual way to write a list', () => {
  const loose = {
    ...filled,
    'name:batch': text('\ufeff1', ' 2 ', '4\r\n'),
    'values:size': text('[1 1]', '2x3', '4 ,4'),
  };
  expect(readFields(inputs, loose).profile).toEqual(profile);
});

it.each([
  ['name:batch', text('1', '', '4'), { bound: 'opt', empty: true }],
  ['name:batch', text('4', '', '1'), { bound: 'max', empty: false, message: 'max cannot be below min.' }],
  ['name:batch', text('1', '2.5', '4'), { bound: 'opt', message: 'opt must be a whole number.' }],
  ['name:batch', text('-1', '2', '4'), { bound: 'min' }],
  ['values:size', text('1', '2, 3', '4, 4'), { bound: 'min', message: 'min needs 2 values, not 1.' }],
  ['values:size', text('1, 1', '2, 3', '4, 9999999999'), { bound: 'max' }],
])('gives no profile while %s is %j', (key, typed, problem) => {
  expect(readFields(inputs, { ...filled, [key]: typed })).toMatchObject({
    profile: null,
    problems: [{ key, ...problem }],
  });
});

it('leaves empty what a remembered profile no longer fits', () => {
  expect(writeFields(inputs, [{ name: 'ids', min: [1], opt: [1], max: [1] }])['name:batch']).toEqual(
    text('', '', ''),
  );
});
