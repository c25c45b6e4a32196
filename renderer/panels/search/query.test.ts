import { expect, test } from 'vitest';
import { FIELDS, findRows } from './query.ts';

const ROWS = [
  ['/stem/ConvBlock/Relu', 'Relu', 'onnx::Conv_12', 'float32', '[batch, 3, 224, 224]', 'supported'],
  ['/stem/Conv', 'Conv', 'features', 'float16', '[batch, 384]', 'supported'],
  ['/head/TopK', 'TopK', 'values\nindices', 'float32\nint64', '[1, 3]\n[1, 5]', 'unsupported'],
  ['a (b)', 'Cast', 'dense:0', 'uint8', '[n ≤ batch*seq]', 'unchecked'],
  ['', '', 'stem.weight', 'int8', '[3]', ''],
];
const columns = Object.fromEntries(FIELDS.map((field, at) => [field, ROWS.map((row) => row[at])]));
const find = (text, isRegex = false) => findRows(columns, { text, isRegex });

test.each([
  ['', []],
  ['   ', []],
  ['op:', []],
  ['STEM', [0, 1, 4]],
  ['conv', [1, 0]],
  ['op:conv', [1]],
  ['stem relu', [0]],
  ['stem -op:Relu', [1, 4]],
  ['tensor:indices', [2]],
  ['onnx::Conv', [0]],
  ['dense:0', [3]],
  ['"a (b)"', [3]],
  ['type:int', [2, 4]],
  ['dtype:uint8', [3]],
  ['float16', [1]],
  ['supported', [0, 1]],
  ['unsupported', [2]],
  ['status:un', [2, 3]],
  ['shape:3', [0, 2, 4]],
  ['[batch,3', [0]],
  ['shape:[batch, ', [0, 1]],
  ['[1, 5]', [2]],
  ['[3]', [4]],
  ['3x224x224', [0]],
  ['3×224', [0]],
  ['shape:batch*seq', [3]],
  ['\uFEFF op:TopK\r\n', [2]],
])('%j finds rows %j', (text, rows) => {
  expect(find(text)).toEqual(rows);
});

test('a regular expression applies to each field, and to each output apart', () => {
  expect(find('^/stem/.*v$', true)).toEqual([1]);
  expect(find('op:^(relu|cast)$', true)).toEqual([0, 3]);
  expect(find('tensor:^indices$', true)).toEqual([2]);
  expect(find('status:supported', true)).toEqual([0, 1]);
});

test('signs are plain text unless a regular expression is asked for', () => {
  expect(find('.*')).toEqual([]);
  expect(find('(b')).toEqual([3]);
  expect(() => find('(b', true)).toThrow(SyntaxError);
});
