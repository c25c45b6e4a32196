import { expect, test } from 'vitest';
import { splitTyped, visibleEntries } from './typed-path.ts';

test.each([
  ['a.onnx', '/m', '/', '/m/', 'a.onnx'],
  ['sub/a', '/', '/', '/sub/', 'a'],
  ['/other/', '/m', '/', '/other/', ''],
  ['~', '/m', '/', '~/', ''],
  ['~a.onnx', '/m', '/', '/m/', '~a.onnx'],
  ['~/a.onnx', '/m', '/', '~/', 'a.onnx'],
  ['\uFEFF "/my models/a.onnx"\r\n', '/m', '/', '/my models/', 'a.onnx'],
  ['a.onnx', 'C:\\m', '\\', 'C:\\m\\', 'a.onnx'],
  ['D:\\a.onnx', 'C:\\m', '\\', 'D:\\', 'a.onnx'],
])('%j typed in %s', (typed, base, separator, folder, name) => {
  expect(splitTyped(typed, base, separator)).toEqual({ folder, name });
});

test('a listing has folders first, numbers in order, and hidden names only when asked', () => {
  const entries = ['m10.onnx', 'notes.txt', 'M2.ONNX', 'zoo/', '.cache/'].map((name) => ({
    name: name.replace('/', ''),
    isFolder: name.endsWith('/'),
  }));
  const names = (mode, filter) =>
    visibleEntries(entries, { mode, extensions: ['onnx'] }, filter).map(({ name }) => name);
  expect(names('open', '')).toEqual(['zoo', 'M2.ONNX', 'm10.onnx']);
  expect(names('open', '.c')).toEqual(['.cache']);
  expect(names('folder', '')).toEqual(['zoo']);
});
