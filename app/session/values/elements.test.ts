import { expect, test } from 'vitest';
import { makeTensor } from '../../model/onnx/make.ts';
import { Elements } from './elements.ts';

const { signal } = new AbortController();

test.each(['float32', 'float16', 'int64', 'int4'] as const)(
  'a part of a %s slice begins at any element',
  (dtype) => {
    const values = Array.from({ length: 30 }, (_, at) => (at % 13) - 6);
    const elements = new Elements(makeTensor('t', dtype, [2, 3, 5], values));
    const texts = elements.texts(
      { start: 15, rows: 3, columns: 5 },
      { top: 1, left: 3, height: 2, width: 2 },
    );
    expect(texts).toEqual([
      ['4', '5'],
      ['-4', '-3'],
    ]);
  },
);

test('a heat map that is smaller than its slice keeps the outlier and the NaN', async () => {
  const values = new Float32Array(1000 * 400).fill(1);
  values[999 * 400 + 399] = -100;
  const plain = new Elements(makeTensor('t', 'float32', [1000, 400], values));
  expect(await plain.findPeak(signal)).toBe(values.length - 1);

  values[7 * 400 + 3] = Number.NaN;
  const elements = new Elements(makeTensor('t', 'float32', [1000, 400], values));
  const { cells, width, height, scale } = await elements.heatMap(
    { start: 0, rows: 1000, columns: 400 },
    signal,
  );
  expect([height, width, scale]).toEqual([200, 200, 100]);
  expect([...cells.entries()].filter(([, cell]) => cell !== 20)).toEqual([
    [201, null],
    [39_999, -100],
  ]);
  expect(await elements.findPeak(signal)).toBe(7 * 400 + 3);
});
