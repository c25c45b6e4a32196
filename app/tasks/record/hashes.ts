import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { HeldFile } from '../../base/files/held-file.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import { weightFiles } from '../../model/onnx/protect-model.ts';
import type { EngineRecord, RecordedFile } from './contract.ts';

/** Hashed in a few milliseconds, so that nothing else waits for long. */
const BLOCK_BYTES = 2 ** 21;

export async function hashFile(path: string, signal?: AbortSignal): Promise<string> {
  const hash = createHash('sha256');
  for await (const block of createReadStream(path, { highWaterMark: BLOCK_BYTES, signal }))
    hash.update(block as Buffer);
  return hash.digest('hex');
}

/** Of the files as they were when the model was opened. It never throws, so it may run beside a build. */
export async function hashModel(file: ModelFile, signal?: AbortSignal): Promise<EngineRecord['model']> {
  const weights: RecordedFile[] = [];
  for (const path of weightFiles(file.model)) {
    const held = path !== file.path && file.opening.find(path);
    if (held) weights.push(await hashHeld(held, signal));
  }
  return { ...(await hashHeld(file.opening.find(file.path)!, signal)), weights };
}

async function hashHeld(file: HeldFile, signal?: AbortSignal): Promise<RecordedFile> {
  const described = { name: basename(file.path), bytes: file.size };
  const [hash, block] = [createHash('sha256'), Buffer.allocUnsafe(BLOCK_BYTES)];
  try {
    for (let at = 0; at < file.size; at += BLOCK_BYTES) {
      const bytes = block.subarray(0, file.size - at);
      file.read(bytes, at);
      hash.update(bytes);
      await setImmediate(undefined, { signal });
    }
    return { ...described, sha256: hash.digest('hex') };
  } catch {
    return { ...described, sha256: null };
  }
}
