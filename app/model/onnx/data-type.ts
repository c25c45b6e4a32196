/** ONNX's element types, at the position of their code in `TensorProto.DataType`, with their width in bits. */
const DATA_TYPES = [
  ['undefined', 0],
  ['float32', 32],
  ['uint8', 8],
  ['int8', 8],
  ['uint16', 16],
  ['int16', 16],
  ['int32', 32],
  ['int64', 64],
  ['string', 0],
  ['bool', 8],
  ['float16', 16],
  ['float64', 64],
  ['uint32', 32],
  ['uint64', 64],
  ['complex64', 64],
  ['complex128', 128],
  ['bfloat16', 16],
  ['float8e4m3fn', 8],
  ['float8e4m3fnuz', 8],
  ['float8e5m2', 8],
  ['float8e5m2fnuz', 8],
  ['uint4', 4],
  ['int4', 4],
  ['float4e2m1', 4],
  ['float8e8m0', 8],
  ['uint2', 2],
  ['int2', 2],
  ['float6e2m3', 6],
  ['float6e3m2', 6],
] as const;

export type KnownDataType = (typeof DATA_TYPES)[number][0];

/** A code from an ONNX release newer than this table reads as `type29`, and is written back as it came. */
export type DataType = KnownDataType | `type${number}`;

export const KNOWN_DATA_TYPES: readonly KnownDataType[] = DATA_TYPES.map(([name]) => name);

const CODES = new Map<DataType, number>(DATA_TYPES.map(([name], code) => [name, code]));

export function dataTypeFromCode(code: number): DataType {
  return DATA_TYPES[code]?.[0] ?? `type${code}`;
}

export function dataTypeCode(dtype: DataType): number {
  return CODES.get(dtype) ?? Number(dtype.slice('type'.length));
}

/** Zero where the width is not fixed (strings) or not known. */
export function bitsPerElement(dtype: DataType): number {
  return DATA_TYPES[dataTypeCode(dtype)]?.[1] ?? 0;
}

export function isFloat(dtype: DataType): boolean {
  return dtype.startsWith('float') || dtype === 'bfloat16';
}

export function isInteger(dtype: DataType): boolean {
  return dtype.startsWith('int') || dtype.startsWith('uint');
}

export function elementCount(dims: readonly number[]): number {
  return dims.reduce((count, dim) => count * dim, 1);
}

/** Types narrower than a byte are packed. */
export function byteSize(dtype: DataType, dims: readonly number[]): number {
  return Math.ceil((elementCount(dims) * bitsPerElement(dtype)) / 8);
}
