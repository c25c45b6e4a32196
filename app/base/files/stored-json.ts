import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AppError } from '../errors.ts';
import { hasComments, parseJson } from '../json.ts';
import { configDir } from '../paths.ts';
import { describeFileError } from './file-error.ts';
import { withLock } from './file-lock.ts';
import { writeWhole } from './write-whole.ts';

export interface StoredFormat<T> {
  /** A file name in the configuration folder. */
  readonly file: string;
  readonly schemaVersion: number;
  /** Gets the file's object, or `{}` when there is none. Fills in defaults, and throws on what is malformed. */
  readonly parse: (stored: Record<string, unknown>) => T;
}

/**
 * A versioned JSON file in the user's configuration folder. It is read afresh each time, since another window
 * may have written it. Fields that this release does not know are kept.
 */
export class StoredJson<T extends object> {
  private reported = false;

  constructor(
    private readonly format: StoredFormat<T>,
    /** Told once when the file cannot be used. */
    private readonly warn: (message: string) => void,
  ) {}

  read(): T {
    return this.load().value;
  }

  /** Changes run one after another, each on what the last one wrote, whichever window or process made it. */
  async update(change: (current: T) => T): Promise<T> {
    try {
      mkdirSync(configDir(), { recursive: true });
      return await withLock(this.path, async () => {
        const { stored, value, refusal } = this.load();
        if (refusal) throw refusal;
        const updated = change(value);
        const unknown = Object.entries(stored).filter(([key]) => !(key in value));
        const content = {
          schemaVersion: this.format.schemaVersion,
          ...Object.fromEntries(unknown),
          ...updated,
        };
        if (Object.keys(stored).length > 0) this.keepComments();
        await writeWhole(this.path, `${JSON.stringify(content, null, 2)}\n`);
        return updated;
      });
    } catch (error) {
      throw describeFileError(error, 'write', this.path);
    }
  }

  private keepComments(): void {
    if (!hasComments(readFileSync(this.path))) return;
    const copy = `${this.path}.commented`;
    copyFileSync(this.path, copy);
    this.warn(`${this.path} is saved without its comments. They are kept in ${copy}.`);
  }

  private get path(): string {
    return join(configDir(), this.format.file);
  }

  /** With a `refusal`, writing would lose what the file holds. */
  private load(): { stored: Record<string, unknown>; value: T; refusal?: AppError } {
    const empty = { stored: {}, value: this.format.parse({}) };
    try {
      const stored = parseJson(readFileSync(this.path), this.path, 'settings-damaged');
      if (typeof stored !== 'object' || stored === null || Array.isArray(stored))
        throw new Error('not an object');
      const fields = stored as Record<string, unknown>;
      if (Number(fields.schemaVersion) > this.format.schemaVersion) {
        this.report(`${this.path} is from a newer trtscope. It is left as it is, and defaults are used.`);
        const message = `${this.path} is from a newer trtscope, and was not changed.`;
        return { ...empty, refusal: new AppError('settings-newer', message) };
      }
      return { stored: fields, value: this.format.parse(fields) };
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'ENOENT' || code === 'ENOTDIR' || this.setAside()) return empty;
      const message = `${this.path} cannot be read, and was not changed.`;
      return { ...empty, refusal: new AppError('path-unreadable', message) };
    }
  }

  /** The next write replaces the damaged file, so a copy keeps whatever can still be rescued from it. */
  private setAside(): boolean {
    const copy = `${this.path}.damaged`;
    try {
      copyFileSync(this.path, copy);
      this.report(`${this.path} is damaged, so defaults are used. Its content is kept in ${copy}.`);
      return true;
    } catch {
      this.report(`${this.path} cannot be read, so defaults are used.`);
      return false;
    }
  }

  private report(message: string): void {
    if (!this.reported) this.warn(message);
    this.reported = true;
  }
}
