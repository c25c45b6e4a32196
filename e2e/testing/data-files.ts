/** Files of data as NumPy and image tools write them. */
import { crc32, deflateRawSync } from 'node:zlib';
import { PNG } from 'pngjs';

const WRITERS = { f4: 'Float', f8: 'Double', i4: 'Int32', i8: 'BigInt64', u8: 'BigUInt64' } as const;

/** `values` are in the order in which they are stored. `descr` is NumPy's, such as `>f8`. */
export function npyFile(
  dims: readonly number[],
  values: readonly (number | bigint)[],
  descr = '<f4',
  fortranOrder = false,
): Buffer {
  const shape = dims.map((size) => `${size}, `).join('');
  const header = `{'descr': '${descr}', 'fortran_order': ${fortranOrder ? 'True' : 'False'}, 'shape': (${shape}), }\n`;
  const start = Buffer.from(`\x93NUMPY\x01\x00${String.fromCharCode(header.length)}\x00${header}`, 'latin1');
  const [kind, width] = [WRITERS[descr.slice(1) as keyof typeof WRITERS], Number(descr.slice(2))];
  const data = Buffer.alloc(values.length * width);
  const write = `write${kind}${descr[0] === '>' ? 'BE' : 'LE'}` as 'writeFloatLE';
  values.forEach((value, at) =>
    data[write]((kind.startsWith('Big') ? BigInt(value) : value) as number, at * width),
  );
  return Buffer.concat([start, data]);
}

/** With `zip64`, sizes and offsets are stored as in an archive of more than 4 GiB. */
export function npzFile(arrays: Record<string, Buffer>, { compressed = false, zip64 = false } = {}): Buffer {
  const fields = (...values: [bytes: number, value: number][]) =>
    Buffer.concat(
      values.map(([bytes, value]) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer, 0, bytes)),
    );
  const wide = (value: number): [number, number] => [4, zip64 ? 0xffffffff : value];
  const [files, directory]: [Buffer[], Buffer[]] = [[], []];
  let offset = 0;
  for (const [key, content] of Object.entries(arrays)) {
    const name = Buffer.from(`${key}.npy`);
    const stored = compressed ? deflateRawSync(content) : content;
    const extra = zip64
      ? fields([2, 1], [2, 24], [8, content.length], [8, stored.length], [8, offset])
      : Buffer.of();
    // prettier-ignore
    const shared = fields([2, 45], [2, 0], [2, compressed ? 8 : 0], [4, 0], [4, crc32(content)], wide(stored.length), wide(content.length), [2, name.length], [2, extra.length]);
    files.push(Buffer.concat([fields([4, 0x04034b50]), shared, name, extra, stored]));
    directory.push(
      fields([4, 0x02014b50], [2, 45]),
      shared,
      fields([6, 0], [4, 0], wide(offset)),
      name,
      extra,
    );
    offset += files.at(-1)!.length;
  }
  const [count, length] = [files.length, Buffer.concat(directory).length];
  // prettier-ignore
  const end64 = fields([4, 0x06064b50], [8, 44], [4, 0], [8, 0], [8, count], [8, count], [8, length], [8, offset], [4, 0x07064b50], [4, 0], [8, offset + length], [4, 1]);
  const end = fields([4, 0x06054b50], [4, 0], [2, count], [2, count], wide(length), wide(offset), [2, 0]);
  return Buffer.concat([...files, ...directory, ...(zip64 ? [end64] : []), end]);
}

/** `colourAt` gives red, green and blue, and may give alpha. */
export function pngFile(
  width: number,
  height: number,
  colourAt: (x: number, y: number) => number[],
  colorType: 0 | 2 | 6 = 6,
) {
  const png = new PNG({ width, height });
  for (let at = 0; at < width * height; at++)
    png.data.set([...colourAt(at % width, Math.floor(at / width)), 255].slice(0, 4), at * 4);
  return PNG.sync.write(png, { colorType });
}
