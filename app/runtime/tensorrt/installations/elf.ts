/** Reads what a shared library says of itself, without loading it. */
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

export interface ElfLibrary {
  /** As Node names it (`x64`, `arm64`), or `other`. */
  readonly arch: string;
  /** The names of its symbols, versions and needed libraries, each ended by a zero. */
  readonly dynamicStrings: string;
}

const ARCHITECTURES: Record<number, string> = { 62: 'x64', 183: 'arm64' };
const HEADER_BYTES = 64;
const SECTION_BYTES = 64;
const DYNAMIC_SYMBOLS = 11;

/** Null for anything but a whole 64-bit little-endian ELF file, the only kind that TensorRT comes as. */
export function readElf(path: string): ElfLibrary | null {
  let file: number | undefined;
  try {
    const descriptor = (file = openSync(path, 'r'));
    const { size } = fstatSync(descriptor);
    const read = (offset: bigint, length: number) => {
      if (Number(offset) + length > size) throw new RangeError('past the end of the file');
      const bytes = Buffer.alloc(length);
      readSync(descriptor, bytes, 0, length, offset);
      return bytes;
    };
    const header = read(0n, HEADER_BYTES);
    if (header.toString('latin1', 0, 6) !== '\x7fELF\x02\x01') return null;
    const arch = ARCHITECTURES[header.readUInt16LE(18)] ?? 'other';
    const sections = read(header.readBigUInt64LE(40), header.readUInt16LE(60) * SECTION_BYTES);
    for (let at = 0; at < sections.length; at += SECTION_BYTES) {
      if (sections.readUInt32LE(at + 4) !== DYNAMIC_SYMBOLS) continue;
      const strings = sections.readUInt32LE(at + 40) * SECTION_BYTES;
      const bytes = read(
        sections.readBigUInt64LE(strings + 24),
        Number(sections.readBigUInt64LE(strings + 32)),
      );
      return { arch, dynamicStrings: bytes.toString('latin1') };
    }
    return { arch, dynamicStrings: '' };
  } catch {
    return null;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** TensorRT exports a symbol such as `tensorrt_version_10_6_0_26`. */
export function versionInSymbols(path: string): string | null {
  const found = /\0tensorrt_version_(\d+(?:_\d+){3})\0/.exec(readElf(path)?.dynamicStrings ?? '');
  return found ? found[1]!.replaceAll('_', '.') : null;
}
