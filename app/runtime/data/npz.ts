/** NumPy's `.npz`: a ZIP archive of `.npy` files. The offsets are those of PKWARE's APPNOTE.TXT, section 4.3. */
import { pipeline } from 'node:stream';
import { crc32, createInflateRaw } from 'node:zlib';
import { AppError } from '../../base/errors.ts';
import { CHUNK_BYTES, readBytes, type StoredBytes, unusable } from './stored-bytes.ts';

const END_RECORD = Buffer.from('PK\x05\x06', 'latin1');
const ZIP64_LOCATOR = 0x07064b50;
const DIRECTORY_ENTRY = 0x02014b50;
/** The end record, with the longest comment and the ZIP64 locator. */
const TAIL_BYTES = 22 + 0xffff + 20;
/** Stands in a 32-bit field whose value is in the ZIP64 field. */
const TOO_WIDE = 0xffffffff;
const [STORED, DEFLATED] = [0, 8];

interface Entry {
  readonly name: string;
  readonly encrypted: boolean;
  readonly method: number;
  readonly checksum: number;
  readonly size: number;
  readonly storedSize: number;
  readonly offset: number;
}

/** The `.npy` files in the archive, by the names of their arrays. */
export async function listNpz(file: StoredBytes): Promise<Map<string, StoredBytes>> {
  const entries = await readDirectory(file).catch((error: unknown) => {
    throw error instanceof RangeError ? unusable(file.label, 'its list of arrays is damaged') : error;
  });
  const arrays = entries.filter(({ name }) => name.endsWith('.npy') && !name.startsWith('__MACOSX/'));
  if (entries.some(({ name }) => name.endsWith('data.pkl')))
    throw unusable(file.label, 'it was written by torch.save(); save the tensors with numpy.savez()');
  if (!arrays.length) throw unusable(file.label, 'it holds no arrays');
  return new Map(
    arrays.map((entry) => {
      const name = entry.name.slice(0, -'.npy'.length);
      return [name, entryBytes(file, entry, `the array "${name}" in ${file.label}`)];
    }),
  );
}

async function readDirectory(file: StoredBytes): Promise<Entry[]> {
  const tailLength = Math.min(file.size, TAIL_BYTES);
  const tail = await readBytes(file, file.size - tailLength, tailLength);
  const end = tail.lastIndexOf(END_RECORD);
  if (end < 0) throw unusable(file.label, 'it is cut short, so its list of arrays is missing');
  let [length, start] = [tail.readUInt32LE(end + 12), tail.readUInt32LE(end + 16)];
  if (end >= 20 && tail.readUInt32LE(end - 20) === ZIP64_LOCATOR) {
    const record = await readBytes(file, Number(tail.readBigUInt64LE(end - 12)), 56);
    [length, start] = [Number(record.readBigUInt64LE(40)), Number(record.readBigUInt64LE(48))];
  }
  const directory = await readBytes(file, start, length);
  const entries: Entry[] = [];
  for (let at = 0; at < directory.length;) {
    if (directory.readUInt32LE(at) !== DIRECTORY_ENTRY) throw new RangeError('Not a directory entry.');
    const extraStart = at + 46 + directory.readUInt16LE(at + 28);
    const extraEnd = extraStart + directory.readUInt16LE(at + 30);
    const wide = zip64Values(directory.subarray(extraStart, extraEnd));
    const field = (offset: number) => {
      const value = directory.readUInt32LE(at + offset);
      return value === TOO_WIDE ? (wide.shift() ?? value) : value;
    };
    entries.push({
      name: directory.toString('utf8', at + 46, extraStart),
      encrypted: (directory.readUInt16LE(at + 8) & 1) === 1,
      method: directory.readUInt16LE(at + 10),
      checksum: directory.readUInt32LE(at + 16),
      // ZIP64 lists the wide values in this order.
      size: field(24),
      storedSize: field(20),
      offset: field(42),
    });
    at = extraEnd + directory.readUInt16LE(at + 32);
  }
  return entries;
}

function zip64Values(extra: Buffer): number[] {
  for (let at = 0; at + 4 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    if (extra.readUInt16LE(at) !== 1) continue;
    const length = extra.readUInt16LE(at + 2) >> 3;
    return Array.from({ length }, (_, index) => Number(extra.readBigUInt64LE(at + 4 + 8 * index)));
  }
  return [];
}

function entryBytes(file: StoredBytes, entry: Entry, label: string): StoredBytes {
  async function* content(start: number): AsyncIterable<Uint8Array> {
    if (entry.encrypted || (entry.method !== STORED && entry.method !== DEFLATED))
      throw unusable(
        label,
        'it is encrypted, or compressed in a way that numpy.savez_compressed() does not use',
      );
    const header = await readBytes(file, entry.offset, 30);
    const first = entry.offset + 30 + header.readUInt16LE(26) + header.readUInt16LE(28);
    const stored = file.stream(first + start, first + entry.storedSize);
    if (entry.method === STORED) return yield* stored;
    try {
      // A failure of either stream ends the inflated one with that error.
      yield* pipeline(stored, createInflateRaw({ chunkSize: CHUNK_BYTES }), () => {});
    } catch (error) {
      throw error instanceof AppError ? error : unusable(label, 'its compressed data is damaged');
    }
  }
  return {
    label,
    size: entry.size,
    seekable: entry.method === STORED,
    async *stream(start) {
      let [checksum, length] = [0, 0];
      for await (const chunk of content(start)) {
        checksum = crc32(chunk, checksum);
        length += chunk.length;
        // Checked before the last chunk is given, since the reader asks for nothing after it.
        if (length === entry.size && checksum !== entry.checksum)
          throw unusable(label, 'its checksum is wrong, so the file is damaged');
        yield chunk;
      }
    },
  };
}
