import { closeSync, constants, fstatSync, openSync, readSync, type BigIntStats } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { AppError } from '../errors.ts';
import { isOneFile, statOf } from './file-identity.ts';

/** Read and summed in about a millisecond, so that nothing else waits for long. */
const BLOCK_BYTES = 2 ** 20;
/** The most that one `readSync` takes is just under 2 GiB. */
const READ_BYTES = 2 ** 30;
/** Some exporters write a file for each tensor. Past this many, the oldest is closed and opened for each read. */
const MOST_OPEN = 256;

const openFiles = new Set<HeldFile>();

/** Without O_NONBLOCK, opening a named pipe would wait for a writer. */
const openToRead = (path: string): number => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);

/** Returns false when the file ends too soon. */
export function readFully(descriptor: number, target: Uint8Array, position: number): boolean {
  for (let done = 0; done < target.length;) {
    const count = readSync(
      descriptor,
      target,
      done,
      Math.min(target.length - done, READ_BYTES),
      position + done,
    );
    if (count === 0) return false;
    done += count;
  }
  return true;
}

/**
 * A file that is read long after it was opened. Every read gives the bytes that it had then, or throws.
 * It stays open, so it may be renamed, deleted or replaced. After `remember` it may be touched too.
 */
export class HeldFile {
  private descriptor: number | null;
  /** As of the last time that the content was known to be the original. */
  private known: BigIntStats;
  private checksums: number[] | null = null;
  private summing: Promise<void> | undefined;
  private loans = 0;
  /** Another process may have read other content under this file's name, so its results are not about this file. */
  private spoiled = false;

  constructor(
    readonly path: string,
    /** The same, with every link resolved. */
    readonly realPath: string,
  ) {
    this.descriptor = openToRead(realPath);
    this.known = fstatSync(this.descriptor, { bigint: true });
    if (openFiles.add(this).size > MOST_OPEN) openFiles.values().next().value!.close();
  }

  /** Whether `target` is a file that was opened as `path`, whatever its name is now. */
  static wasOpenedAs(target: string, path: string): boolean {
    return [...openFiles].some((file) => file.path === path && isOneFile(file.known, statOf(target)));
  }

  get size(): number {
    return Number(this.known.size);
  }

  /** Reading still works afterwards, as long as the file is where it was. */
  close(): void {
    if (this.descriptor !== null) closeSync(this.descriptor);
    this.descriptor = null;
    openFiles.delete(this);
  }

  get stats(): BigIntStats {
    return this.known;
  }

  read(target: Uint8Array, position: number): void {
    this.noticeReplacement();
    const isRight =
      !this.spoiled &&
      this.use(
        (descriptor) =>
          (readFully(descriptor, target, position) && this.looksUnchanged(descriptor)) ||
          this.readChecked(descriptor, target, position),
      );
    if (!isRight) throw this.changeError();
  }

  /** Takes checksums in the background. Only they can tell a new date from new content. */
  remember(): Promise<void> {
    const sum = async () => {
      const [checksums, block] = [[] as number[], Buffer.allocUnsafe(BLOCK_BYTES)];
      for (let at = 0; at < this.size; at += BLOCK_BYTES) {
        if (this.descriptor === null) return;
        const bytes = block.subarray(0, this.size - at);
        this.read(bytes, at);
        checksums.push(crc32(bytes));
        await setImmediate();
      }
      this.checksums = checksums;
    };
    // Without checksums, the next read of a changed file reports the change.
    return (this.summing ??= sum().catch(() => {}));
  }

  /** Whether `path` leads to this file, with the content that it had. */
  async isAt(path: string): Promise<boolean> {
    return isOneFile(this.known, statOf(path)) && this.isIntact();
  }

  /** Throws unless whoever has borrowed the file has read the content that it had. */
  async confirm(): Promise<void> {
    this.noticeReplacement();
    if (!(await this.isIntact())) throw this.changeError();
  }

  /** For as long as another process may read the file by its `realPath`. Returns the function that ends the loan. */
  lend(): () => void {
    this.loans++;
    return () => {
      this.noticeReplacement();
      this.loans--;
    };
  }

  private async isIntact(): Promise<boolean> {
    const before = this.use(statOf);
    if (this.spoiled || before?.size !== this.known.size) return false;
    if (this.use((descriptor) => this.looksUnchanged(descriptor))) return true;
    for (let at = 0; at < this.size; at += BLOCK_BYTES) {
      if (!this.use((descriptor) => this.checkedBlock(descriptor, at))) return false;
      await setImmediate();
    }
    // A write since `before` has moved the dates on again, so it will still be noticed.
    this.known = before;
    return true;
  }

  private changeError(): AppError {
    const what = statOf(this.path) ? 'has changed on disk' : 'has been deleted or moved';
    return new AppError(
      'model-changed',
      `${basename(this.path)} ${what} since it was opened. Open the model again.`,
    );
  }

  private noticeReplacement(): void {
    const there = this.loans > 0 && statOf(this.realPath);
    if (there && !isOneFile(this.known, there)) this.spoiled = true;
  }

  /** Null when the file is closed and gone. */
  private use<T>(work: (descriptor: number) => T): T | null {
    if (this.descriptor === null && !statOf(this.realPath)) return null;
    const descriptor = this.descriptor ?? openToRead(this.realPath);
    try {
      return work(descriptor);
    } finally {
      if (descriptor !== this.descriptor) closeSync(descriptor);
    }
  }

  private looksUnchanged(descriptor: number): boolean {
    const [then, now] = [this.known, fstatSync(descriptor, { bigint: true })];
    if (!isOneFile(then, now) || now.size !== then.size || now.mtimeNs !== then.mtimeNs) return false;
    if (now.ctimeNs === then.ctimeNs) return true;
    // `cp -p` can write other content under the same date, and only ctime shows it. But a new name, link, mode or
    // owner moves ctime too. Checksums settle it; without them, such a cause must be seen.
    const hasCause = (['nlink', 'mode', 'uid', 'gid'] as const).some((fact) => now[fact] !== then[fact]);
    return !this.checksums && (hasCause || !isOneFile(now, statOf(this.realPath)));
  }

  private readChecked(descriptor: number, target: Uint8Array, position: number): boolean {
    for (let done = 0; done < target.length;) {
      const within = (position + done) % BLOCK_BYTES;
      const block = this.checkedBlock(descriptor, position + done - within);
      const part = block?.subarray(within, within + target.length - done);
      if (!part?.length) return false;
      target.set(part, done);
      done += part.length;
    }
    return true;
  }

  private checkedBlock(descriptor: number, start: number): Buffer | null {
    const expected = this.checksums?.[start / BLOCK_BYTES];
    if (expected === undefined) return null;
    const block = Buffer.allocUnsafe(Math.min(BLOCK_BYTES, this.size - start));
    return readFully(descriptor, block, start) && crc32(block) === expected ? block : null;
  }
}
