/** Steps are stored as references into the model's files, so they fit only files with the same content. */
import { createHash } from 'node:crypto';
import { dirname, relative, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { HeldFile } from '../../base/files/held-file.ts';
import { per } from '../../base/per-owner.ts';
import { isInside } from '../../model/onnx/external-data.ts';
import { fileStamp } from '../../model/onnx/file-stamp.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import type { Model } from '../../model/onnx/model.ts';
import { Opening } from '../../model/onnx/opening.ts';
import { allTensors } from '../../model/onnx/walk.ts';
import type { Source } from './journal-files.ts';

const BLOCK_BYTES = 2 ** 20;

/** Null when the file no longer has the content that it was opened with. */
const sha256Of = per(async (held: HeldFile): Promise<string | null> => {
  const [hash, block] = [createHash('sha256'), Buffer.allocUnsafe(BLOCK_BYTES)];
  try {
    for (let at = 0; at < held.size; at += BLOCK_BYTES) {
      const bytes = block.subarray(0, held.size - at);
      held.read(bytes, at);
      hash.update(bytes);
      await setImmediate();
    }
  } catch {
    return null;
  }
  return hash.digest('hex');
});

const finishedSums = new WeakMap<HeldFile, string | null>();

/** Weights that a step has relinked are held by an opening of their own. */
function heldFiles(file: ModelFile, models: readonly Model[]): HeldFile[] {
  const held = new Map([[file.path, file.opening.find(file.path)]]);
  for (const { storage } of [file.model, ...models].flatMap(allTensors)) {
    if (storage.kind !== 'external') continue;
    const path = resolve(storage.folder, storage.location);
    held.set(path, Opening.withId(storage.opening)?.find(path));
  }
  return [...held.values()].filter((each) => each !== undefined);
}

/** With the checksums that `sumSources` has taken so far. */
export function describeSources(file: ModelFile, models: readonly Model[]): Source[] {
  const folder = dirname(file.path);
  return heldFiles(file, models).map((held) => ({
    location:
      held.path === file.path ? '' : isInside(folder, held.path) ? relative(folder, held.path) : held.path,
    bytes: held.size,
    stamp: fileStamp(held.stats),
    sha256: finishedSums.get(held) ?? null,
  }));
}

/** Says whether there were any checksums left to take. */
export async function sumSources(file: ModelFile, models: readonly Model[]): Promise<boolean> {
  const left = heldFiles(file, models).filter((held) => !finishedSums.has(held));
  for (const held of left) finishedSums.set(held, await sha256Of(held));
  return left.length > 0;
}

/** The files may have been touched, renamed, moved together or dropped on the window again. */
export async function hasSources(file: ModelFile, sources: readonly Source[]): Promise<boolean> {
  for (const { location, bytes, stamp, sha256 } of sources) {
    const path = location ? resolve(dirname(file.path), location) : file.path;
    // Weights that a step relinked are not among the model's own.
    const own = file.opening.find(path);
    const held = own ?? tryToHold(path);
    const isSame =
      held?.size === bytes && (sha256 ? (await sha256Of(held)) === sha256 : fileStamp(held.stats) === stamp);
    if (!own) held?.close();
    if (!isSame) return false;
  }
  return true;
}

function tryToHold(path: string): HeldFile | null {
  try {
    return new HeldFile(path, path);
  } catch {
    return null;
  }
}
