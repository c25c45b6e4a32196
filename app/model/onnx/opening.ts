import { randomUUID } from 'node:crypto';
import { HeldFile } from '../../base/files/held-file.ts';
import type { FileRange } from './model.ts';

const openings = new Map<string, Opening>();

/**
 * One reading of a model from disk. It holds the model's file and its weights files, so that the weights that are
 * saved are those that were read and proved. Tensors refer to it by its id, which keeps a model plain data.
 */
export class Opening {
  readonly id = randomUUID();
  private readonly files = new Map<string, HeldFile>();

  constructor() {
    openings.set(this.id, this);
  }

  /** Undefined in another process, and for a model that was not read from a file. */
  static withId(id: string | undefined): Opening | undefined {
    return id === undefined ? undefined : openings.get(id);
  }

  /** `path` is absolute, with its links left as they are. */
  find(path: string): HeldFile | undefined {
    return this.files.get(path);
  }

  hold(path: string, realPath: string): HeldFile {
    const file = new HeldFile(path, realPath);
    this.files.set(path, file);
    return file;
  }

  /** A weights file that cannot be opened does not keep the model from opening. Reading from it reports the cause. */
  tryToHold(path: string, realPath: string): HeldFile | null {
    try {
      return this.hold(path, realPath);
    } catch {
      return null;
    }
  }

  get bytes(): number {
    return [...this.files.values()].reduce((sum, file) => sum + file.size, 0);
  }

  /** Reads all the files once. From then on, a file that is only touched still serves. */
  async remember(): Promise<void> {
    for (const file of this.files.values()) await file.remember();
  }

  /** Whether reading the model again would give the same model. */
  async isCurrent(): Promise<boolean> {
    for (const file of this.files.values()) if (!(await file.isAt(file.path))) return false;
    return true;
  }

  /** Lets the disk have the space of deleted files back. */
  close(): void {
    for (const file of this.files.values()) file.close();
  }
}

export function heldFileOf({ opening, path }: FileRange): HeldFile | undefined {
  return Opening.withId(opening)?.find(path);
}
