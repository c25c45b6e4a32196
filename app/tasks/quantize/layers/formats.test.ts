import { expect, test } from 'vitest';
import { decodeNumbers, encodeNumbers } from '../../../model/onnx/number-formats.ts';
import { FP8, INT4, INT8, storableScales } from './formats.ts';

test('the fast FP8 rounding equals the general one, at every level and every tie', () => {
  const levels = decodeNumbers(
    FP8.dtype,
    Uint8Array.from({ length: 127 }, (_, code) => code),
    127,
  );
  const between = [...levels].flatMap((level, at) =>
    [0, 0.49, 0.5, 0.51].map((share) => level + share * ((levels[at + 1] ?? 1000) - level)),
  );
  const values = between.flatMap((value) => [value, -value]);
  const expected = decodeNumbers(FP8.dtype, encodeNumbers(FP8.dtype, values), values.length);
  const codes = Uint8Array.from(values, (value) => FP8.codeOf(FP8.nearest(value)));
  expect(decodeNumbers(FP8.dtype, codes, codes.length).map((value) => value + 0)).toEqual(
    expected.map((value) => value + 0),
  );
});

test('integers round ties to even, and saturate', () => {
  expect([0.5, 1.5, -2.5, 300, -300].map(INT8.nearest)).toEqual([0, 2, -2, 127, -128]);
  expect([7.6, -9].map(INT4.nearest)).toEqual([7, -8]);
});

test.each(['float32', 'bfloat16'] as const)(
  'a scale for %s weights is positive, clips nothing more, and survives 16 bits',
  (dtype) => {
    const wanted = Array.from({ length: 400 }, (_, at) => 1.09 ** -at * 1000);
    const scales = storableScales(wanted, dtype);
    const stored = dtype === 'float32' ? 'float16' : dtype;
    expect([...decodeNumbers(stored, encodeNumbers(stored, scales), scales.length)]).toEqual([...scales]);
    expect(
      wanted.filter((scale, at) => scales[at]! < scale || scales[at]! > scale * 1.02 + 2 ** -24),
    ).toEqual([]);
  },
);
