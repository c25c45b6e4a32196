import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describeFileError } from '../../../base/files/file-error.ts';
import { cacheDir } from '../../../base/paths.ts';

/** For throwaway engines. It is not in the system's temporary folder, which is often memory itself. */
export class BuildFolder implements Disposable {
  readonly path: string;
  private readonly remove = () => rmSync(this.path, { recursive: true, force: true });

  constructor() {
    const parent = join(cacheDir(), 'rebuilds');
    try {
      mkdirSync(parent, { recursive: true, mode: 0o700 });
      this.path = mkdtempSync(join(parent, 'engine-'));
    } catch (error) {
      throw describeFileError(error, 'write', parent);
    }
    process.once('exit', this.remove);
  }

  [Symbol.dispose](): void {
    process.off('exit', this.remove);
    this.remove();
  }
}
