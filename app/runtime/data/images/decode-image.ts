/** JPEG and PNG files as upright RGBA pixels. The JPEG decoder is libjpeg-turbo's, as Pillow's is. */
import { readFile } from 'node:fs/promises';
import decodeJpegBytes, { init as initJpegDecoder } from '@jsquash/jpeg/decode.js';
import { PNG } from 'pngjs';
import { formatNumber } from '../../../base/counts.ts';
import { distPath } from '../../../base/paths.ts';
import { orient, type Pixels } from './pixels.ts';

/** 256 MiB as RGBA. A small file can claim any size. */
const MOST_PIXELS = 2 ** 26;
const PNG_SIGNATURE = '\x89PNG\r\n\x1a\n';
const PALETTE_COLOUR = 3;
const ORIENTATION_TAG = 0x0112;

/** Returns a cause, as the end of a sentence, for a file that cannot be used. The kind is told by the content. */
export async function decodeImage(file: Buffer): Promise<Pixels | string> {
  if (file.toString('latin1', 0, PNG_SIGNATURE.length) === PNG_SIGNATURE) return decodePng(file);
  if (file[0] === 0xff && file[1] === 0xd8) return decodeJpeg(file);
  return file.length ? 'it is neither a JPEG nor a PNG image' : 'it is empty';
}

function whyTooLarge(width: number, height: number): string | null {
  if (width * height <= MOST_PIXELS) return null;
  return `it is ${height}x${width}, and the limit is ${formatNumber(MOST_PIXELS)} pixels`;
}

function decodePng(file: Buffer): Pixels | string {
  const chunks = [];
  for (let at = PNG_SIGNATURE.length; at + 12 <= file.length && chunks.at(-1)?.type !== 'IEND';) {
    const bytes = file.subarray(at, (at += 12 + file.readUInt32BE(at)));
    chunks.push({ type: bytes.toString('latin1', 4, 8), bytes, data: bytes.subarray(8, -4) });
  }
  const header = chunks[0]?.data;
  if (header?.length !== 13 || chunks.at(-1)!.type !== 'IEND') return 'the image is cut short or damaged';
  const tooLarge = whyTooLarge(header.readUInt32BE(0), header.readUInt32BE(4));
  if (tooLarge) return tooLarge;
  // pngjs refuses bytes after the end, and turns a colour that is marked as transparent into black.
  const kept = chunks.filter(({ type }) => type !== 'tRNS' || header[9] === PALETTE_COLOUR);
  try {
    const parts = [file.subarray(0, PNG_SIGNATURE.length), ...kept.map(({ bytes }) => bytes)];
    const { width, height, data } = PNG.sync.read(Buffer.concat(parts));
    return orient({ width, height, data }, orientationIn(chunks.find(({ type }) => type === 'eXIf')?.data));
  } catch {
    return 'the image is damaged';
  }
}

/** Decodes take turns, since the decoder has one state and one place for its complaints. */
let jpegTurn: Promise<unknown> = Promise.resolve();
let jpegDecoderIsReady = false;
const complaints: string[] = [];

async function decodeJpeg(file: Buffer): Promise<Pixels | string> {
  let exif: Buffer | undefined;
  // The segments before the picture's data: 0xFF, a marker, and a length that counts itself.
  for (let at = 2; at + 10 <= file.length;) {
    const marker = file[at + 1]!;
    if (file[at] !== 0xff || marker === 0xff) {
      at++;
      continue;
    }
    if (marker === 0xda) break;
    const segment = file.subarray(at + 4, (at += 2 + file.readUInt16BE(at + 2)));
    if (marker === 0xe1 && segment.toString('latin1', 0, 6) === 'Exif\0\0') exif ??= segment.subarray(6);
    const isFrameHeader = marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker) && segment.length >= 6;
    if (!isFrameHeader) continue;
    if (segment[5] === 4) return 'its colours are CMYK; save it again as RGB';
    const tooLarge = whyTooLarge(segment.readUInt16BE(3), segment.readUInt16BE(1));
    if (tooLarge) return tooLarge;
  }
  const decoded = jpegTurn.then(() => runJpegDecoder(file));
  jpegTurn = decoded.catch(() => {});
  const pixels = await decoded;
  return typeof pixels === 'string' ? pixels : orient(pixels, orientationIn(exif));
}

async function runJpegDecoder(file: Buffer): Promise<Pixels | string> {
  if (!jpegDecoderIsReady) {
    const wasmBinary = await readFile(distPath('jpeg-decoder.wasm'));
    await initJpegDecoder({ wasmBinary, printErr: (line: string) => complaints.push(line) } as object);
    jpegDecoderIsReady = true;
  }
  complaints.length = 0;
  try {
    const { width, height, data } = await decodeJpegBytes(new Uint8Array(file).buffer);
    // libjpeg only warns of missing data, and fills the rest of the picture with grey.
    if (complaints.some((line) => /premature end/i.test(line))) return 'the image is cut short';
    return { width, height, data: new Uint8Array(data.buffer) };
  } catch {
    // At an error the decoder exits, and frees nothing.
    jpegDecoderIsReady = false;
    return `the image is damaged${complaints.length ? ` (${complaints.at(-1)})` : ''}`;
  }
}

/** EXIF is a TIFF file, whose first directory has 12 bytes for each tag. A damaged one leaves the picture as it is. */
function orientationIn(exif: Buffer | undefined): number {
  if (!exif || exif.length < 8) return 1;
  const view = new DataView(exif.buffer, exif.byteOffset, exif.length);
  const littleEndian = exif.toString('latin1', 0, 2) === 'II';
  const directory = view.getUint32(4, littleEndian);
  const end = directory + 2 <= exif.length ? directory + 2 + 12 * view.getUint16(directory, littleEndian) : 0;
  for (let at = directory + 2; at + 12 <= Math.min(end, exif.length); at += 12)
    if (view.getUint16(at, littleEndian) === ORIENTATION_TAG) return view.getUint16(at + 8, littleEndian);
  return 1;
}
