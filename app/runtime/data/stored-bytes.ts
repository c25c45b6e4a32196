/** Bytes that are read as a stream, since a data set may be larger than memory. */
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { AppError } from '../../base/errors.ts';
import { assertOrdinaryFile, cannot, describeFileError } from '../../base/files/file-error.ts';
import { fileStamp } from '../../model/onnx/file-stamp.ts';

export interface StoredBytes {
  /** For messages: a path, or `the array "x" in data.npz`. */
  readonly label: string;
  readonly size: number;
  /** False for compressed bytes, whose stream can only start at 0. */
  readonly seekable: boolean;
  stream(start: number, end?: number): AsyncIterable<Uint8Array>;
}

export const CHUNK_BYTES = 2 ** 18;

export function unusable(label: string, cause: string): AppError {
  return new AppError('input-unreadable', `Cannot use ${label} as an input: ${cause}.`);
}

export async function statFile(path: string) {
  return stat(path, { bigint: true }).catch(cannot('read', path));
}

export async function openFile(path: string): Promise<StoredBytes> {
  const stats = await statFile(path);
  assertOrdinaryFile(stats, 'read', path);
  const size = Number(stats.size);
  return {
    label: path,
    size,
    seekable: true,
    async *stream(start, end = size) {
      if (fileStamp(await statFile(path)) !== fileStamp(stats))
        throw unusable(path, 'it was changed while it was in use');
      try {
        if (start < end) yield* createReadStream(path, { start, end: end - 1, highWaterMark: CHUNK_BYTES });
      } catch (error) {
        throw describeFileError(error, 'read', path);
      }
    },
  };
}

/** Reads ranges in ascending order from one stream. */
export class ByteCursor implements AsyncDisposable {
  private chunks: AsyncIterator<Uint8Array> | null = null;
  private chunk: Uint8Array = new Uint8Array();
  /** Where `chunk` starts. */
  private position = 0;

  constructor(
    private readonly bytes: StoredBytes,
    private readonly signal?: AbortSignal,
  ) {}

  async read(start: number, length: number): Promise<Buffer> {
    if (this.bytes.seekable && start > this.position + this.chunk.length + CHUNK_BYTES) {
      await this[Symbol.asyncDispose]();
      [this.chunk, this.position] = [new Uint8Array(), start];
    }
    if (start + length > this.bytes.size) throw unusable(this.bytes.label, 'it is cut short');
    const result = Buffer.allocUnsafeSlow(length);
    for (let done = 0; done < length;) {
      const from = start + done - this.position;
      if (from >= this.chunk.length) await this.advance();
      else {
        const part = this.chunk.subarray(from, from + length - done);
        result.set(part, done);
        done += part.length;
      }
    }
    return result;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.chunks?.return?.();
    this.chunks = null;
  }

  private async advance(): Promise<void> {
    this.signal?.throwIfAborted();
    this.position += this.chunk.length;
    this.chunks ??= this.bytes.stream(this.position)[Symbol.asyncIterator]();
    const next = await this.chunks.next();
    if (next.done) throw unusable(this.bytes.label, 'it is cut short');
    this.chunk = next.value;
  }
}

export async function readBytes(bytes: StoredBytes, start: number, length: number): Promise<Buffer> {
  await using cursor = new ByteCursor(bytes);
  return await cursor.read(start, length);
}
