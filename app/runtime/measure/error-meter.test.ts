import { describe, expect, test } from 'vitest';
import { makeTensor } from '../../model/onnx/make.ts';
import { inputSymbol } from '../../model/shapes/expr/expr.ts';
import { ErrorMeter, wholeStretches } from './error-meter.ts';
import { errorOf, squaresOf } from './error.ts';
import { Padding } from './padding.ts';

test.each([
  [[3, 4], [3, 4.05], 0.01],
  [[0, 0], [0, 0], 0],
  [[0, 0], [0, 1], Infinity],
  [[3, 4], [3, NaN], Infinity],
  [[3, Infinity], [3, -Infinity], Infinity],
  [[NaN, -Infinity, 2], [NaN, -Infinity, 3], 0.5],
])('%j against %j is an error of %d', (expected, actual, error) => {
  expect(errorOf(squaresOf(expected, actual))).toBeCloseTo(error, 10);
});

test('gives the error of the whole set beside that of its worst sample', () => {
  const meter = new ErrorMeter();
  const stretches = wholeStretches([2, 1], 2, 2);
  meter.add([1, 1], [1, 1], stretches, 0);
  meter.add([1, 1], [1, 1.5], stretches, 2);
  expect(meter.result).toEqual({ error: 0.25, worst: { sample: 3, error: 0.5 } });
  meter.addSamples([{ difference: Infinity, reference: 0 }], [4]);
  expect(meter.result).toEqual({ error: Infinity, worst: { sample: 4, error: Infinity } });
});

describe('padding', () => {
  const typed = (...dims) => ({
    dtype: 'float32',
    shape: dims.map((dim) => (typeof dim === 'string' ? inputSymbol(dim) : dim)),
  });
  const paddingOf = (values, name = 'attention_mask') =>
    Padding.of([makeTensor(name, 'int64', [2, 2], values)], () => typed('batch', 'tokens'));
  const counted = (padding, dims, type) =>
    padding
      .stretchesOf(dims, type)
      ?.flatMap(([, start, end]) => Array.from({ length: end - start }, (_, at) => start + at));

  test.each([
    ['hidden states', [2, 2, 2], typed('batch', 'tokens', 2), [0, 1, 2, 3, 4, 5]],
    ['attention scores', [2, 1, 2, 2], typed('batch', 1, 'tokens', 'tokens'), [0, 1, 2, 3, 4]],
    ['tokens in one axis with the batch', [4, 1], typed('rows', 1), [0, 1, 2]],
    ['heads in one axis with the batch', [4, 2], typed('rows', 'tokens'), [0, 1, 2, 3, 4, 6]],
    ['channels as many as the tokens', [2, 2], typed('batch', 2), undefined],
  ])('in %s', (_, dims, type, elements) => {
    expect(counted(paddingOf([1, 1, 1, 0]), dims, type)).toEqual(elements);
  });

  test('never leaves out a whole sample, nor trusts a mask that may mean the opposite', () => {
    expect(counted(paddingOf([1, 0, 0, 0]), [2, 2], typed('batch', 'tokens'))).toEqual([0, 2, 3]);
    expect(paddingOf([0, 0, 0, 1], 'key_padding_mask')).toBeNull();
  });
});
