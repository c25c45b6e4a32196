import { expect, test } from 'vitest';
import { bitsPerElement, KNOWN_DATA_TYPES } from './data-type.ts';
import {
  decodeNumbers,
  encodeNumbers,
  packCodes,
  singlesToBfloats,
  singlesToHalves,
} from './number-formats.ts';

test.each([
  ['float16', [0xff, 0x7b, 0x01, 0x00, 0x00, 0xfc], [65504, 2 ** -24, -Infinity]],
  ['bfloat16', [0x80, 0x3f, 0x49, 0xc0], [1, -3.140625]],
  ['float8e4m3fn', [0x7e, 0x01, 0x7f], [448, 2 ** -9, NaN]],
  ['float8e4m3fnuz', [0x7f, 0x80], [240, NaN]],
  ['float8e5m2', [0x7b, 0x7c], [57344, Infinity]],
  ['float8e5m2fnuz', [0x7f, 0x01], [57344, 2 ** -17]],
  ['float8e8m0', [127, 130], [1, 8]],
  ['float4e2m1', [0x97], [6, -0.5]],
  ['int4', [0x8f], [-1, -8]],
  ['int2', [0b10_11_01_00], [0, 1, -1, -2]],
  ['complex64', [0, 0, 0x80, 0x3f, 0, 0, 0, 0x40], [1, 2]],
])('%s decodes as the specification has it', (dtype, bytes, values) => {
  const count = dtype === 'complex64' ? 1 : values.length;
  expect([...decodeNumbers(dtype, Uint8Array.from(bytes), count)]).toEqual(values);
});

const narrow = KNOWN_DATA_TYPES.filter(
  (dtype) => dtype !== 'bool' && bitsPerElement(dtype) > 0 && bitsPerElement(dtype) <= 16,
);
test.each(narrow)('every value of %s encodes to itself', (dtype) => {
  const bits = bitsPerElement(dtype);
  const values = decodeNumbers(
    dtype,
    packCodes(bits, 2 ** bits, (code) => code),
    2 ** bits,
  );
  const again = decodeNumbers(dtype, encodeNumbers(dtype, values), 2 ** bits);
  expect(values.findIndex((value, at) => !Object.is(value, again[at]))).toBe(-1);
});

test('float16 rounds ties to even and overflows to infinity', () => {
  const rounded = (...values) => [
    ...decodeNumbers('float16', encodeNumbers('float16', values), values.length),
  ];
  expect(rounded(2049, 2051, 65519, 65520, 2 ** -25, 1e-7, 1e308)).toEqual([
    2048,
    2052,
    65504,
    Infinity,
    0,
    2 ** -23,
    Infinity,
  ]);
});

test('the quick way to FP16 rounds as the general one does, at and around every tie', () => {
  const endings = [0, 1, 0xfff, 0x1000, 0x1001, 0x1fff];
  const codes = Uint32Array.from(
    { length: 2 ** 19 * endings.length },
    (_, at) => (at << 13) | endings[at >> 19],
  );
  const singles = new Float32Array(codes.buffer);
  expect(Buffer.compare(singlesToHalves(singles), encodeNumbers('float16', singles))).toBe(0);
  expect(Buffer.compare(singlesToBfloats(singles), encodeNumbers('bfloat16', singles))).toBe(0);
});
