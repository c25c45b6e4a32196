/** Between numbers and the bytes of each element type. Pure, and little-endian as ONNX is. */
import { AppError } from '../../base/errors.ts';
import { memoize } from '../../base/per-owner.ts';
import { bitsPerElement, type DataType } from './data-type.ts';

interface SmallFloat {
  readonly exponentBits: number;
  readonly mantissaBits: number;
  readonly bias: number;
  /** `ieee` has infinities and NaNs; `fn` one NaN with all bits set; `fnuz` has NaN in place of -0. */
  readonly special: 'ieee' | 'fn' | 'fnuz' | 'none';
}

const SMALL_FLOATS: Partial<Record<DataType, SmallFloat>> = {
  float16: { exponentBits: 5, mantissaBits: 10, bias: 15, special: 'ieee' },
  bfloat16: { exponentBits: 8, mantissaBits: 7, bias: 127, special: 'ieee' },
  float8e4m3fn: { exponentBits: 4, mantissaBits: 3, bias: 7, special: 'fn' },
  float8e4m3fnuz: { exponentBits: 4, mantissaBits: 3, bias: 8, special: 'fnuz' },
  float8e5m2: { exponentBits: 5, mantissaBits: 2, bias: 15, special: 'ieee' },
  float8e5m2fnuz: { exponentBits: 5, mantissaBits: 2, bias: 16, special: 'fnuz' },
  float6e2m3: { exponentBits: 2, mantissaBits: 3, bias: 1, special: 'none' },
  float6e3m2: { exponentBits: 3, mantissaBits: 2, bias: 3, special: 'none' },
  float4e2m1: { exponentBits: 2, mantissaBits: 1, bias: 1, special: 'none' },
};

const NATIVE_ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  complex64: Float32Array,
  complex128: Float64Array,
  int8: Int8Array,
  uint8: Uint8Array,
  bool: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
} as const;

function nativeArray(dtype: DataType) {
  return dtype in NATIVE_ARRAYS ? NATIVE_ARRAYS[dtype as keyof typeof NATIVE_ARRAYS] : null;
}

function smallFloatValue({ exponentBits, mantissaBits, bias, special }: SmallFloat, code: number): number {
  const signBit = 1 << (exponentBits + mantissaBits);
  const magnitude = code & (signBit - 1);
  const exponent = magnitude >> mantissaBits;
  const fraction = (magnitude & ((1 << mantissaBits) - 1)) / 2 ** mantissaBits;
  const sign = code & signBit ? -1 : 1;
  if (special === 'fnuz' && code === signBit) return NaN;
  if (special === 'fn' && magnitude === signBit - 1) return NaN;
  if (special === 'ieee' && exponent === (1 << exponentBits) - 1) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - bias) : fraction * 2 ** (1 - bias));
}

const double = new Float64Array(1);
const doubleHalves = new Uint32Array(double.buffer);
/** By a double's biased exponent. Converting a model calls for hundreds of millions, and `**` is slow. */
const POWERS_OF_TWO = Float64Array.from({ length: 2048 }, (_, biased) => 2 ** (biased - 1023));
/** Adding this and taking it away again rounds to a whole number, ties to even. */
const ROUNDER = 2 ** 52;

/** Rounds to nearest, ties to even. Past the range: infinity where the type has one, else its largest value. */
function smallFloatEncoder({
  exponentBits,
  mantissaBits,
  bias,
  special,
}: SmallFloat): (value: number) => number {
  const signBit = 1 << (exponentBits + mantissaBits);
  const infinity = ((1 << exponentBits) - 1) << mantissaBits;
  const top = special === 'ieee' ? infinity : signBit - (special === 'fn' ? 2 : 1);
  const hasNegativeZero = special !== 'fnuz';
  return (value) => {
    if (Number.isNaN(value)) return hasNegativeZero ? signBit - 1 : signBit;
    double[0] = value;
    const high = doubleHalves[1]!;
    const exponent = Math.max(((high >>> 20) & 0x7ff) - 1023, 1 - bias);
    const rounded = Math.abs(value) * POWERS_OF_TWO[1023 + mantissaBits - exponent]! + ROUNDER - ROUNDER;
    const magnitude = Math.min((exponent + bias - 1) * (1 << mantissaBits) + rounded, top);
    return high >>> 31 && (magnitude || hasNegativeZero) ? magnitude | signBit : magnitude;
  };
}

/** As the bits of an FP32 number. */
const SINGLE = { infinity: 0x7f800000, smallestNormalHalf: 113 << 23, biasOverHalf: 112 << 23 } as const;

/** The value of every code of a type that JavaScript has no array for. */
const valueTable = memoize((dtype: DataType): Float64Array => {
  const codes = 2 ** bitsPerElement(dtype);
  const format = SMALL_FLOATS[dtype];
  const valueOf = (code: number) => {
    if (format) return smallFloatValue(format, code);
    if (dtype === 'float8e8m0') return code === 255 ? NaN : 2 ** (code - 127);
    return dtype.startsWith('int') && code >= codes / 2 ? code - codes : code;
  };
  return Float64Array.from({ length: codes }, (_, code) => valueOf(code));
});

function requireWidth(dtype: DataType): number {
  const bits = bitsPerElement(dtype);
  if (bits === 0) throw new AppError('not-numeric', `Elements of type ${dtype} are not numbers.`);
  return bits;
}

/** A copy that typed arrays can view, whatever the alignment of `bytes`. */
function aligned(bytes: Uint8Array, length: number): ArrayBuffer {
  const copy = new Uint8Array(length);
  copy.set(bytes.subarray(0, length));
  return copy.buffer;
}

export function decodeBigInts(dtype: 'int64' | 'uint64', bytes: Uint8Array, count: number) {
  return new (dtype === 'int64' ? BigInt64Array : BigUint64Array)(aligned(bytes, count * 8));
}

/** A complex element gives two numbers. 64-bit integers past 2^53 lose their last digits. */
export function decodeNumbers(dtype: DataType, bytes: Uint8Array, count: number): Float64Array {
  const bits = requireWidth(dtype);
  if (dtype === 'int64' || dtype === 'uint64')
    return Float64Array.from(decodeBigInts(dtype, bytes, count), Number);
  const Native = nativeArray(dtype);
  if (Native) return new Float64Array(new Native(aligned(bytes, (count * bits) / 8)));
  const table = valueTable(dtype);
  const values = new Float64Array(count);
  for (let at = 0, bit = 0; at < count; at++, bit += bits) {
    const byte = Math.floor(bit / 8);
    const window = bytes[byte]! | ((bytes[byte + 1] ?? 0) << 8);
    values[at] = table[(window >> (bit % 8)) & (table.length - 1)]!;
  }
  return values;
}

export function encodeNumbers(dtype: DataType, values: ArrayLike<number | bigint>): Uint8Array {
  const bits = requireWidth(dtype);
  if (dtype === 'int64' || dtype === 'uint64') {
    const integers = new BigInt64Array(values.length);
    for (let at = 0; at < values.length; at++) integers[at] = toInteger(dtype, values[at]!);
    return new Uint8Array(integers.buffer);
  }
  const Native = nativeArray(dtype);
  if (Native) {
    const array = new Native(values.length);
    for (let at = 0; at < values.length; at++)
      array[at] = dtype === 'bool' ? Number(!!values[at]) : Number(values[at]);
    return new Uint8Array(array.buffer);
  }
  const format = SMALL_FLOATS[dtype];
  const powerCode = (value: number) =>
    Number.isNaN(value) ? 255 : Math.min(254, Math.max(0, Math.round(Math.log2(value)) + 127));
  const codeOf = format ? smallFloatEncoder(format) : dtype === 'float8e8m0' ? powerCode : Math.trunc;
  return packCodes(bits, values.length, (at) => codeOf(Number(values[at])));
}

/** `encodeNumbers` for the one conversion that passes billions of weights, done on their bits. */
export function singlesToHalves(singles: Float32Array): Uint8Array {
  const codes = new Int32Array(singles.buffer, singles.byteOffset, singles.length);
  const halves = new Uint16Array(codes.length);
  for (let at = 0; at < codes.length; at++) {
    const magnitude = codes[at]! & 0x7fffffff;
    const sign = (codes[at]! >>> 16) & 0x8000;
    if (magnitude > SINGLE.infinity) halves[at] = 0x7fff;
    else if (magnitude < SINGLE.smallestNormalHalf)
      halves[at] = sign | (Math.abs(singles[at]!) * 2 ** 24 + ROUNDER - ROUNDER);
    else {
      // The 13 bits that are dropped carry into the rest past their middle, and at their middle if the rest is odd.
      const rounded = (magnitude - SINGLE.biasOverHalf + 0xfff + ((magnitude >> 13) & 1)) >> 13;
      halves[at] = sign | Math.min(rounded, 0x7c00);
    }
  }
  return new Uint8Array(halves.buffer);
}

/** The same for BF16, which is the upper half of an FP32 number. */
export function singlesToBfloats(singles: Float32Array): Uint8Array {
  const codes = new Int32Array(singles.buffer, singles.byteOffset, singles.length);
  const halves = new Uint16Array(codes.length);
  for (let at = 0; at < codes.length; at++) {
    const code = codes[at]!;
    const isNaN = (code & 0x7fffffff) > SINGLE.infinity;
    halves[at] = isNaN ? 0x7fff : (code + 0x7fff + ((code >> 16) & 1)) >>> 16;
  }
  return new Uint8Array(halves.buffer);
}

/** Lays codes of up to 16 bits end to end, lowest bits first. */
export function packCodes(bits: number, count: number, codeAt: (position: number) => number): Uint8Array {
  const bytes = new Uint8Array(Math.ceil((count * bits) / 8));
  for (let at = 0, bit = 0; at < count; at++, bit += bits) {
    const byte = Math.floor(bit / 8);
    const shifted = (codeAt(at) & ((1 << bits) - 1)) << (bit % 8);
    bytes[byte]! |= shifted;
    if (shifted > 0xff) bytes[byte + 1]! |= shifted >> 8;
  }
  return bytes;
}

/** Numbers saturate, so that INT64_MAX survives a trip through `decodeNumbers`, which rounds it up to 2^63. */
function toInteger(dtype: 'int64' | 'uint64', value: number | bigint): bigint {
  if (typeof value === 'bigint') return value;
  const [lowest, highest] = dtype === 'int64' ? [-(2n ** 63n), 2n ** 63n - 1n] : [0n, 2n ** 64n - 1n];
  if (value >= highest) return highest;
  return value <= lowest ? lowest : BigInt(Math.trunc(value) || 0);
}
