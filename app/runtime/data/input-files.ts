/** Inputs that the user supplies: NumPy's `.npy`, and the `.pb` files of ONNX's test data. */
import { readFile } from 'node:fs/promises';
import { AppError } from '../../base/errors.ts';
import { describeFileError } from '../../base/files/file-error.ts';
import { bitsPerElement, byteSize, type DataType, KNOWN_DATA_TYPES } from '../../model/onnx/data-type.ts';
import { rawTensor } from '../../model/onnx/make.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { decodeTensor } from '../../model/onnx/read-model.ts';

const NPY_MAGIC = '\x93NUMPY';
const NPY_KINDS: Record<string, string> = { f: 'float', i: 'int', u: 'uint' };

/** Told apart by content. `name` is the input that the tensor is for; without it a `.pb` keeps its own. */
export async function readInputFile(path: string, name?: string): Promise<Tensor> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw describeFileError(error, 'read', path);
  });
  const fail = (cause: string): never => {
    throw new AppError('input-unreadable', `Cannot use ${path} as an input: ${cause}.`);
  };
  const tensor =
    bytes.toString('latin1', 0, NPY_MAGIC.length) === NPY_MAGIC ? parseNpy(bytes, fail) : parseProto(bytes);
  if (!tensor) return fail('it is neither a .npy array nor an ONNX tensor of numbers (.pb)');
  return { ...tensor, name: name ?? tensor.name };
}

function parseProto(bytes: Uint8Array): Tensor | null {
  const tensor = decodeTensor(bytes);
  return tensor?.storage.kind === 'memory' && bitsPerElement(tensor.dtype) > 0 ? tensor : null;
}

function parseNpy(file: Buffer, fail: (cause: string) => never): Tensor {
  if (file.length < 12) fail('it ends within its header');
  // Version 1 has a 16-bit header length, later versions a 32-bit one.
  const start = file[6] === 1 ? 10 + file.readUInt16LE(8) : 12 + file.readUInt32LE(8);
  const header = file.toString('latin1', 0, start);
  const [, order, kind = '', width = ''] = /'descr':\s*'([<>|=])(\w)(\d+)'/.exec(header) ?? [];
  const dtype = (kind === 'b' ? 'bool' : `${NPY_KINDS[kind]}${Number(width) * 8}`) as DataType;
  const shape = /'shape':\s*\(([\d,\sL]*)\)/.exec(header)?.[1];
  if (shape === undefined) return fail('its header is damaged');
  if (!KNOWN_DATA_TYPES.some((known) => known === dtype)) fail('it does not hold plain numbers');
  if (order === '>') fail('it is big-endian; save it after astype() to a little-endian type');
  const dims = shape.match(/\d+/g)?.map(Number) ?? [];
  if (/'fortran_order':\s*True/.test(header) && dims.length > 1) {
    fail('it is in Fortran order; save it through numpy.ascontiguousarray()');
  }
  const bytes = file.subarray(start);
  const needed = byteSize(dtype, dims);
  if (bytes.length !== needed) fail(`its shape needs ${needed} bytes and it holds ${bytes.length}`);
  return rawTensor('', dtype, dims, bytes);
}
