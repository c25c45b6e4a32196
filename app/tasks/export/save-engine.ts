/** Writes the plan that the worker holds. It takes the name that was asked for only if nothing speaks against it. */
import { existsSync } from 'node:fs';
import { constants, copyFile, writeFile } from 'node:fs/promises';
import { format, parse } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { replaceWhole } from '../../base/files/write-whole.ts';
import { describeCrash } from '../../runtime/tensorrt/library/outcome.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { BuiltEngine } from './contract.ts';

/** Ends the replacing of the earlier engine, which then stays as it was. */
class SetAside extends Error {
  constructor(readonly path: string) {
    super(`The engine was saved as ${path}.`);
  }
}

/** Resolves to the engine with the path that it has in the end. */
export async function saveEngine(
  worker: TensorRTWorker,
  engine: BuiltEngine,
  objectTo?: (draft: BuiltEngine) => Promise<string | null>,
  signal?: AbortSignal,
): Promise<BuiltEngine> {
  try {
    await replaceWhole(engine.path, async (draft) => {
      await writeFile(draft, '', { flag: 'wx' });
      const { crash } = await worker.request('savePlan', { draft, shownPath: engine.path }, { signal });
      if (crash)
        throw new AppError('engine-lost', `TensorRT ${describeCrash(crash)} while the engine was written.`);
      const objection = await objectTo?.({ ...engine, path: draft });
      signal?.throwIfAborted();
      if (!objection) return;
      const path = unusedName(engine.path, objection);
      // Not a rename: where the name is a link, its draft may lie on another disk.
      await replaceWhole(path, (copy) => copyFile(draft, copy, constants.COPYFILE_FICLONE));
      throw new SetAside(path);
    });
    return engine;
  } catch (error) {
    if (error instanceof SetAside) return { ...engine, path: error.path };
    throw error;
  }
}

/** `model.wrong.engine`, and then `model.wrong-2.engine`. */
function unusedName(path: string, word: string): string {
  const { dir, name, ext } = parse(path);
  for (let count = 1; ; count++) {
    const candidate = format({ dir, name: `${name}.${word}${count > 1 ? `-${count}` : ''}`, ext });
    if (!existsSync(candidate)) return candidate;
  }
}
