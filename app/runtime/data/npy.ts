/** NumPy's `.npy`, as numpy.lib.format describes it. */
import { formatNumber } from '../../base/counts.ts';
import { bitsPerElement, type DataType, elementCount, isFloat } from '../../model/onnx/data-type.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { encodeNumbers } from '../../model/onnx/number-formats.ts';
import { readNumbers, readTensorBytes } from '../../model/onnx/tensor-data.ts';
import { ByteCursor, type StoredBytes, unusable } from './stored-bytes.ts';

export const NPY_MAGIC = '\x93NUMPY';

const TYPE_CODES: Readonly<Record<string, DataType>> = {
  b1: 'bool',
  i1: 'int8',
  i2: 'int16',
  i4: 'int32',
  i8: 'int64',
  u1: 'uint8',
  u2: 'uint16',
  u4: 'uint32',
  u8: 'uint64',
  f2: 'float16',
  f4: 'float32',
  f8: 'float64',
  c8: 'complex64',
  c16: 'complex128',
  // NumPy has no code for bfloat16, and ml_dtypes saves it as two bytes of no type.
  V2: 'bfloat16',
};

/** numpy.load() stops at 10,000. */
const MOST_HEADER_BYTES = 2 ** 16;
/** In Fortran order each row is spread over the whole file, so one pass collects as many rows as fit in this. */
const GATHER_BYTES = 2 ** 25;

export interface NpyArray {
  readonly bytes: StoredBytes;
  readonly dtype: DataType;
  readonly dims: readonly number[];
  readonly dataStart: number;
  readonly bigEndian: boolean;
  readonly fortranOrder: boolean;
}

/** Reads the header only. */
export async function openNpy(bytes: StoredBytes): Promise<NpyArray> {
  const fail = (cause: string) => unusable(bytes.label, cause);
  await using cursor = new ByteCursor(bytes);
  const start = await cursor.read(0, Math.min(bytes.size, 12));
  if (!start.toString('latin1').startsWith(NPY_MAGIC)) throw fail('it is not a .npy array');
  if (start.length < 12) throw fail('it ends within its header');
  // Version 1 has a 16-bit header length, later versions a 32-bit one.
  const dataStart = start[6] === 1 ? 10 + start.readUInt16LE(8) : 12 + start.readUInt32LE(8);
  if (dataStart > bytes.size) throw fail('it ends within its header');
  if (dataStart < 12 || dataStart > MOST_HEADER_BYTES) throw fail('its header is damaged');
  const header = Buffer.concat([start, await cursor.read(12, dataStart - 12)]).toString('latin1');
  const [, order, code = ''] = /'descr':\s*'([<>|=]?)(\w+)'/.exec(header) ?? [];
  const shape = /'shape':\s*\(([\d,\sL]*)\)/.exec(header)?.[1];
  if (shape === undefined) throw fail('its header is damaged');
  if (code === 'O')
    throw fail('it holds Python objects, not plain numbers; save samples of different sizes in a file each');
  if (!Object.hasOwn(TYPE_CODES, code)) throw fail('it does not hold plain numbers');
  const dtype = TYPE_CODES[code]!;
  const dims = shape.match(/\d+/g)?.map(Number) ?? [];
  const [needed, held] = [elementCount(dims) * widthOf(dtype), bytes.size - dataStart];
  if (held !== needed)
    throw fail(`its shape needs ${formatNumber(needed)} bytes and it holds ${formatNumber(held)}`);
  const fortranOrder = /'fortran_order':\s*True/.test(header) && dims.length > 1 && needed > 0;
  return { bytes, dtype, dims, dataStart, bigEndian: order === '>', fortranOrder };
}

function widthOf(dtype: DataType): number {
  return bitsPerElement(dtype) / 8;
}

/** The whole array, little-endian and in C order. */
export async function readNpy(array: NpyArray): Promise<Uint8Array> {
  await using cursor = new ByteCursor(array.bytes);
  const stored = await cursor.read(array.dataStart, array.bytes.size - array.dataStart);
  return normalise(array, stored, array.dims);
}

/** Rows of the first axis, which are asked for in ascending order. Each is little-endian and in C order. */
export async function* readNpyRows(
  array: NpyArray,
  rows: readonly number[],
  signal?: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const rowDims = array.dims.slice(1);
  const rowBytes = elementCount(rowDims) * widthOf(array.dtype);
  if (array.fortranOrder) {
    const step = Math.max(1, Math.floor(GATHER_BYTES / rowBytes));
    for (let at = 0; at < rows.length; at += step) {
      for (const row of await gatherRows(array, rows.slice(at, at + step), signal))
        yield normalise(array, row, rowDims);
    }
    return;
  }
  await using cursor = new ByteCursor(array.bytes, signal);
  for (const row of rows)
    yield normalise(array, await cursor.read(array.dataStart + row * rowBytes, rowBytes), rowDims);
}

/** In Fortran order the file is a list of columns, each with one element of every row. */
async function gatherRows(array: NpyArray, rows: readonly number[], signal?: AbortSignal): Promise<Buffer[]> {
  const width = widthOf(array.dtype);
  const [columnBytes, columns] = [array.dims[0]! * width, elementCount(array.dims.slice(1))];
  const gathered = rows.map(() => Buffer.alloc(columns * width));
  const step = Math.max(1, Math.floor(2 ** 20 / columnBytes));
  await using cursor = new ByteCursor(array.bytes, signal);
  for (let first = 0; first < columns; first += step) {
    const count = Math.min(step, columns - first);
    const block = await cursor.read(array.dataStart + first * columnBytes, count * columnBytes);
    gathered.forEach((target, at) => {
      let [from, to] = [rows[at]! * width, first * width];
      for (let column = 0; column < count; column++, from += columnBytes)
        for (let byte = 0; byte < width; byte++) target[to++] = block[from + byte]!;
    });
  }
  return gathered;
}

function normalise({ dtype, bigEndian, fortranOrder }: NpyArray, stored: Buffer, dims: readonly number[]) {
  const numberWidth = widthOf(dtype) / (dtype.startsWith('complex') ? 2 : 1);
  if (bigEndian && numberWidth > 1) stored[`swap${numberWidth * 8}` as 'swap16' | 'swap32' | 'swap64']();
  return fortranOrder ? toCOrder(stored, dims, widthOf(dtype)) : stored;
}

function toCOrder(stored: Uint8Array, dims: readonly number[], width: number): Uint8Array {
  const result = new Uint8Array(stored.length);
  let to = 0;
  const copy = (axis: number, from: number, stride: number): void => {
    if (axis === dims.length) for (let byte = 0; byte < width; byte++) result[to++] = stored[from + byte]!;
    else for (let at = 0; at < dims[axis]!; at++) copy(axis + 1, from + at * stride, stride * dims[axis]!);
  };
  copy(0, 0, width);
  return result;
}

/** Types that NumPy lacks are widened to float32 or int8, which hold each of their values. */
export function encodeNpy(tensor: Tensor): Uint8Array {
  const codeOf = (dtype: DataType) =>
    Object.keys(TYPE_CODES).find((code) => code !== 'V2' && TYPE_CODES[code] === dtype);
  const dtype = codeOf(tensor.dtype) ? tensor.dtype : isFloat(tensor.dtype) ? 'float32' : 'int8';
  const data = dtype === tensor.dtype ? readTensorBytes(tensor) : encodeNumbers(dtype, readNumbers(tensor));
  const shape = tensor.dims.map((size) => `${size},`).join(' ');
  const fields = `{'descr': '<${codeOf(dtype)}', 'fortran_order': False, 'shape': (${shape}), }`;
  // The data starts at a multiple of 64 bytes.
  const header = `${fields.padEnd(Math.ceil((fields.length + 11) / 64) * 64 - 11)}\n`;
  const length = String.fromCharCode(header.length & 0xff, header.length >> 8);
  return Buffer.concat([Buffer.from(`${NPY_MAGIC}\x01\x00${length}${header}`, 'latin1'), data]);
}
