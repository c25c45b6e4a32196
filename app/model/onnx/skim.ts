import type { HeldFile } from '../../base/files/held-file.ts';
import { enforceLimit } from './limits.ts';
import type { DataField } from './model.ts';
import {
  bytesFieldHeader,
  DATA_FIELD_NUMBERS,
  FieldCursor,
  kept,
  PAYLOAD_FIELD,
  rewriteTensors,
  totalLength,
  varints,
  WireError,
  WireType,
  type ByteSource,
  type Kept,
} from './wire-format.ts';

/** Smaller payloads are shapes, axes and scalars, which shape inference wants at hand. */
export const SMALL_PAYLOAD_BYTES = 1024;

/** Small, because most windows are filled only to read the few bytes between two weights. */
const WINDOW_BYTES = 16 * 1024;

const DIMS_FIELD = 1;
const DATA_FIELDS = new Map(
  Object.entries(DATA_FIELD_NUMBERS).map(([field, number]) => [number, field as DataField]),
);

export interface SkippedPayload {
  readonly field: DataField;
  readonly offset: number;
  readonly length: number;
}

export interface Skimmed {
  /** The model, in which each skipped payload is an index into `payloads`. */
  readonly structure: Uint8Array;
  readonly payloads: readonly SkippedPayload[];
}

/** Copies a model without its large payloads, which are never read. */
export function skim(source: ByteSource, keepUpTo = SMALL_PAYLOAD_BYTES): Skimmed {
  const payloads: SkippedPayload[] = [];
  let values = 0;
  let packedBytes = 0;

  /** Most tensors are small constants in one piece, so this look allocates nothing. */
  function canStay(start: number, end: number): boolean {
    let dataFields = 0;
    let isPlain = true;
    for (const field = new FieldCursor(source, start, end); field.next();) {
      const length = field.end - field.valueStart;
      if (field.number === PAYLOAD_FIELD) throw new WireError(start);
      if (!DATA_FIELDS.has(field.number)) values += field.number === DIMS_FIELD ? length : 1;
      else if (++dataFields > 1 || field.wireType !== WireType.bytes || length > keepUpTo) isPlain = false;
    }
    enforceLimit('values', values);
    return isPlain;
  }

  function skimTensor(start: number, end: number): (Kept | Uint8Array)[] | null {
    if (canStay(start, end)) return null;
    const others: Kept[] = [];
    const data = new Map<number, { first: Kept; parts: number; length: number; packed: boolean }>();
    for (const field = new FieldCursor(source, start, end); field.next();) {
      if (DATA_FIELDS.has(field.number)) {
        const value = kept(field.valueStart, field.end);
        const seen = data.get(field.number) ?? { first: value, parts: 0, length: 0, packed: true };
        seen.parts++;
        seen.length += value.length;
        seen.packed &&= field.wireType === WireType.bytes;
        data.set(field.number, seen);
      } else {
        const last = others.at(-1);
        const from = last && last.start + last.length === field.start ? others.pop()!.start : field.start;
        others.push(kept(from, field.end));
      }
    }

    const pieces: (Kept | Uint8Array)[] = others;
    for (const [number, { first, parts, packed, length }] of data) {
      if (parts > 1 || !packed) {
        enforceLimit('structureBytes', (packedBytes += length));
        pieces.push(bytesFieldHeader(number, length), packList(source, start, end, number, length));
      } else if (length <= keepUpTo) {
        pieces.push(bytesFieldHeader(number, length), first);
      } else {
        pieces.push(varints(PAYLOAD_FIELD * 8 + WireType.varint, payloads.length));
        payloads.push({ field: DATA_FIELDS.get(number)!, offset: first.start, length });
      }
    }
    return pieces;
  }

  const pieces = rewriteTensors<Kept>(source, skimTensor, { limited: true });
  const size = totalLength(pieces);
  enforceLimit('structureBytes', size);
  // A Buffer, because protobufjs decodes strings from one several times as fast.
  const structure = Buffer.allocUnsafeSlow(size);
  let offset = 0;
  for (const piece of pieces) {
    if (piece instanceof Uint8Array) structure.set(piece, offset);
    else source.copy(structure, offset, piece.start, piece.start + piece.length);
    offset += piece.length;
  }
  return { structure, payloads };
}

/** A list that was written element by element, or in several parts, is their values end to end. */
function packList(
  source: ByteSource,
  start: number,
  end: number,
  number: number,
  length: number,
): Uint8Array {
  const packed = new Uint8Array(length);
  let offset = 0;
  for (const field = new FieldCursor(source, start, end); field.next();) {
    if (field.number !== number) continue;
    for (let at = field.valueStart; at < field.end; at++) packed[offset++] = source.byteAt(at);
  }
  return packed;
}

export function fileSource(file: HeldFile): ByteSource {
  const { size } = file;
  const window = Buffer.allocUnsafeSlow(WINDOW_BYTES);
  let windowStart = 0;
  let windowEnd = 0;
  const read = (target: Uint8Array, offset: number, start: number, end: number) =>
    file.read(target.subarray(offset, offset + end - start), start);
  return {
    size,
    copy: read,
    byteAt(position) {
      if (position < windowStart || position >= windowEnd) {
        windowStart = position;
        windowEnd = Math.min(size, position + WINDOW_BYTES);
        read(window, 0, windowStart, windowEnd);
      }
      return window[position - windowStart]!;
    },
  };
}
