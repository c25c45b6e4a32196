/** Reads a tensor's elements, wherever and however they are stored. Throws an `AppError` when they cannot be had. */
import { closeSync, openSync } from 'node:fs';
import { AppError } from '../../base/errors.ts';
import { describeFileError } from '../../base/files/file-error.ts';
import { readFully } from '../../base/files/held-file.ts';
import { bitsPerElement, byteSize, elementCount, type DataType } from './data-type.ts';
import { externalRange } from './external-data.ts';
import { ModelFileError } from './file-fault.ts';
import type { DataField, FileRange, Tensor } from './model.ts';
import {
  decodeBigInts,
  decodeNumbers,
  encodeNumbers,
  packCodes,
  singlesToBfloats,
  singlesToHalves,
} from './number-formats.ts';
import { heldFileOf } from './opening.ts';
import { SMALL_PAYLOAD_BYTES } from './skim.ts';

/** A multiple of 8, so that a piece of any type ends on a byte. */
const PIECE_ELEMENTS = 2 ** 16;

export function isVarintField(field: DataField): boolean {
  return field === 'int32' || field === 'int64' || field === 'uint64';
}

/** Where on disk the payload lies; null when it is in memory or computed. */
export function payloadRange(tensor: Tensor): FileRange | null {
  const { storage } = tensor;
  if (storage.kind === 'file') return storage;
  if (storage.kind !== 'external') return null;
  const range = externalRange(tensor, storage);
  if ('rule' in range) throw new ModelFileError(range);
  return range;
}

/** `bytes` is filled and returned. */
export function readRange(range: FileRange, bytes: Uint8Array = new Uint8Array(range.length)): Uint8Array {
  const { path, offset } = range;
  const held = heldFileOf(range);
  let descriptor: number | undefined;
  try {
    if (held) held.read(bytes, offset);
    else if (!readFully((descriptor = openSync(path, 'r')), bytes, offset))
      throw new AppError('model-changed', `${path} has become shorter since it was opened.`);
    return bytes;
  } catch (error) {
    throw describeFileError(error, 'read', path);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** The payload as it is stored, with the field that it belongs in. */
export function readPayload(tensor: Tensor): { field: DataField; bytes: Uint8Array } {
  const { storage } = tensor;
  if (storage.kind === 'memory') return storage;
  if (storage.kind === 'computed') {
    const bytes = new Uint8Array(byteSize(tensor.dtype, tensor.dims));
    let filled = 0;
    for (const piece of storage.pieces()) bytes.set(piece, (filled += piece.length) - piece.length);
    return { field: 'raw', bytes };
  }
  const range = payloadRange(tensor);
  if (!range) throw new AppError('not-numeric', `The tensor "${tensor.name}" holds strings, not numbers.`);
  return { field: storage.kind === 'file' ? storage.field : 'raw', bytes: readRange(range) };
}

/** The elements as `raw_data` would hold them. Do not write to the result: it may be the model's own. */
export function readTensorBytes(tensor: Tensor): Uint8Array {
  const { field, bytes } = readPayload(tensor);
  const needed = byteSize(tensor.dtype, tensor.dims);
  // Each varint takes a byte at least and gives eight at most, which bounds what a false shape can allocate.
  const raw = isVarintField(field) && needed <= bytes.length * 8 ? unpackVarints(tensor, bytes) : bytes;
  if (raw?.length === needed) return raw;
  throw new AppError('weights-wrong-size', `The data of "${tensor.name}" does not fit its type and shape.`);
}

/** `readTensorBytes` a little at a time, for tensors of any size. */
export function* tensorPieces(tensor: Tensor): Iterable<Uint8Array> {
  const { storage, dtype, dims } = tensor;
  if (storage.kind === 'computed') return yield* storage.pieces();
  const [size, step] = [byteSize(dtype, dims), byteSize(dtype, [PIECE_ELEMENTS])];
  const range = 'field' in storage && isVarintField(storage.field) ? null : payloadRange(tensor);
  const whole = range?.length === size ? null : readTensorBytes(tensor);
  for (let at = 0; at < size; at += step) {
    const length = Math.min(step, size - at);
    yield whole?.subarray(at, at + length) ?? readRange({ ...range!, offset: range!.offset + at, length });
  }
}

/** `readNumbers` a little at a time. FP32 weights are not copied, so do not write to them. */
export function* numberPieces(tensor: Tensor): Iterable<Float32Array | Float64Array> {
  let left = elementCount(tensor.dims);
  for (const bytes of tensorPieces(tensor)) {
    const count = Math.min(left, Math.floor((bytes.length * 8) / bitsPerElement(tensor.dtype)));
    left -= count;
    const canView = tensor.dtype === 'float32' && bytes.byteOffset % 4 === 0;
    yield canView
      ? new Float32Array(bytes.buffer, bytes.byteOffset, count)
      : decodeNumbers(tensor.dtype, bytes, count);
  }
}

/** The same numbers in another type. Large weights are converted only as they are read. */
export function convertedTensor(source: Tensor, name: string, dtype: DataType): Tensor {
  function* pieces() {
    for (const numbers of numberPieces(source)) {
      const halve = dtype === 'float16' ? singlesToHalves : dtype === 'bfloat16' ? singlesToBfloats : null;
      yield halve && numbers instanceof Float32Array ? halve(numbers) : encodeNumbers(dtype, numbers);
    }
  }
  const lazy: Tensor = {
    name,
    dtype,
    dims: source.dims,
    storage: { kind: 'computed', sources: [source], pieces },
  };
  if (byteSize(dtype, source.dims) > SMALL_PAYLOAD_BYTES) return lazy;
  return { ...lazy, storage: { kind: 'memory', ...readPayload(lazy) } };
}

/** Every numeric type as doubles. A complex element gives two; 64-bit integers past 2^53 lose their last digits. */
export function readNumbers(tensor: Tensor): Float64Array {
  return decodeNumbers(tensor.dtype, readTensorBytes(tensor), elementCount(tensor.dims));
}

/** For integer and bool tensors, exactly. */
export function readBigInts(tensor: Tensor): bigint[] {
  const { dtype } = tensor;
  if (dtype !== 'int64' && dtype !== 'uint64')
    return Array.from(readNumbers(tensor), (value) => BigInt(value));
  return [...decodeBigInts(dtype, readTensorBytes(tensor), elementCount(tensor.dims))];
}

export function readStrings({ storage }: Tensor): string[] {
  const utf8 = new TextDecoder();
  return storage.kind === 'strings' ? storage.values.map((bytes) => utf8.decode(bytes)) : [];
}

/** One varint holds one element, or one byte's worth of 4-bit or 2-bit ones. Null when the count is wrong. */
function unpackVarints({ dtype, dims }: Tensor, packed: Uint8Array): Uint8Array | null {
  const bits = bitsPerElement(dtype);
  const width = Math.ceil(bits / 8);
  const count = bits === 6 ? elementCount(dims) : byteSize(dtype, dims) / width;
  if (!(count >= 0)) return null;
  const raw = new Uint8Array(count * width);
  let position = 0;
  for (let element = 0; element < count; element++) {
    let [pending, pendingBits, written] = [0, 0, 0];
    for (let more = true; more;) {
      const byte = packed[position++];
      if (byte === undefined) return null;
      more = byte >= 0x80;
      pending |= (byte & 0x7f) << pendingBits;
      pendingBits += 7;
      if (pendingBits < 8) continue;
      if (written < width) raw[element * width + written++] = pending;
      pending >>= 8;
      pendingBits -= 8;
    }
    if (written < width) raw[element * width + written] = pending;
  }
  if (position !== packed.length) return null;
  return bits === 6 ? packCodes(bits, count, (at) => raw[at]!) : raw;
}
