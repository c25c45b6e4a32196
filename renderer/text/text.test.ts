import { expect, test } from 'vitest';
import { toCsv } from './csv.ts';
import { formatBytes, formatDuration } from './format.ts';
import { nestValues } from './nest-values.ts';
import { baseName, folderOf, replaceExtension } from './paths.ts';

test.each([
  ['=cmd|calc', "'=cmd|calc"],
  ['+1', "'+1"],
  ['-1', "'-1"],
  ['@SUM(A1)', "'@SUM(A1)"],
  ['  =1', "'  =1"],
  ['\t1', `"'\t1"`],
  ['a;=1', '"a;=1"'],
  ['say "hi", twice', '"say ""hi"", twice"'],
  ['two\nlines', '"two\nlines"'],
  ['a=b', 'a=b'],
  [-1, '-1'],
  [null, ''],
])('the CSV cell %j is written %j', (cell, written) => {
  expect(toCsv([[cell, 'next']])).toBe(`${written},next\r\n`);
});

test.each([
  [0, '0 B'],
  [999, '999 B'],
  [1000, '1 kB'],
  [999_999, '1 MB'],
  [436_123_456, '436 MB'],
  [5_250_000_000, '5.25 GB'],
])('%d bytes read %s', (bytes, text) => {
  expect(formatBytes(bytes)).toBe(text);
});

test('durations change their unit without showing 60 seconds', () => {
  expect([12.4, 1540, 59_990, 125_000].map(formatDuration)).toEqual([
    '12 ms',
    '1.5 s',
    '1 min 0 s',
    '2 min 5 s',
  ]);
});

test('values nest by their shape, and show where they were cut', () => {
  const values = ['1', '2', '3', '4'];
  expect(nestValues(['7'], [])).toBe('7');
  expect(nestValues([], [0, 3])).toBe('[]');
  expect(nestValues(values, [2, 2])).toBe('[[1, 2],\n [3, 4]]');
  expect(nestValues(values, [1_000_000, 3])).toBe('[[1, 2, 3],\n [4, …],\n …]');
});

test('a backslash parts only a Windows path', () => {
  expect(baseName('C:\\models\\a.onnx')).toBe('a.onnx');
  expect(baseName('/models/a\\b.onnx')).toBe('a\\b.onnx');
  expect(folderOf('/models/a.onnx')).toBe('/models/');
  expect(replaceExtension('/v1.0/a.b.onnx', '.csv')).toBe('/v1.0/a.b.csv');
  expect(replaceExtension('/v1.0/model', '.csv')).toBe('/v1.0/model.csv');
});
