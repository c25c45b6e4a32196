/** Temporary files for weights that exist only in this process, as after a fix or a conversion. */
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { describeFileError } from '../../base/files/file-error.ts';
import { cacheDir } from '../../base/paths.ts';
import { isRunning } from '../../base/process/is-running.ts';
import type { FileRange, Tensor, TensorStorage } from '../../model/onnx/model.ts';
import { tensorPieces } from '../../model/onnx/tensor-data.ts';

interface Spill {
  readonly path: string;
  readonly ranges: Map<TensorStorage, FileRange>;
  users: number;
  removal?: NodeJS.Timeout;
}

/** A proof and a check stage the same weights many times in a row, and should write them once. */
const LINGER_MS = 30_000;
/** A page, so that runtimes can map each tensor. */
const ALIGNMENT = 4096;

const spills = new Set<Spill>();
process.once('exit', () => spills.forEach(remove));

function remove(spill: Spill): void {
  spills.delete(spill);
  // On Windows a worker that is still dying holds the file open.
  rmSync(spill.path, { force: true, recursive: true, maxRetries: 5 });
}

/** The ranges are valid until `release` is called. */
export async function spillWeights(tensors: readonly Tensor[], signal?: AbortSignal) {
  const used = [...spills].filter(({ ranges }) => tensors.some(({ storage }) => ranges.has(storage)));
  const rangeOf = ({ storage }: Tensor) =>
    used.find(({ ranges }) => ranges.has(storage))?.ranges.get(storage);
  const missing = tensors.filter((tensor) => !rangeOf(tensor));
  const fresh = missing.length ? newSpill() : null;
  if (fresh) used.push(fresh);
  for (const spill of used) {
    clearTimeout(spill.removal);
    spill.users++;
  }
  const release = () => {
    for (const spill of used.splice(0)) {
      if (--spill.users === 0) spill.removal = setTimeout(remove, LINGER_MS, spill).unref();
    }
  };
  try {
    if (fresh) await fill(fresh, missing, signal);
  } catch (error) {
    release();
    throw describeFileError(error, 'write', fresh!.path);
  }
  return { ranges: new Map(tensors.map((tensor) => [tensor, rangeOf(tensor)!])), release };
}

/** Left by a process that was killed. Machines may share a cache folder, and each clears away only its own. */
function isAbandoned(name: string): boolean {
  const [pid, machine] = name.split('@');
  return machine === hostname() && !isRunning(Number(pid));
}

function newSpill(): Spill {
  // Not the system's temporary folder, which is often memory itself.
  const folder = join(cacheDir(), 'staged');
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(folder).filter(isAbandoned)) rmSync(join(folder, name), { force: true });
  } catch (error) {
    throw describeFileError(error, 'write', folder);
  }
  const spill = {
    path: join(realpathSync(folder), `${process.pid}@${hostname()}@${randomUUID()}`),
    ranges: new Map(),
    users: 0,
  };
  spills.add(spill);
  return spill;
}

async function fill({ path, ranges }: Spill, tensors: readonly Tensor[], signal?: AbortSignal) {
  await using file = await open(path, 'wx');
  let end = 0;
  for (const tensor of tensors) {
    if (ranges.has(tensor.storage)) continue;
    await file.writeFile(new Uint8Array((ALIGNMENT - (end % ALIGNMENT)) % ALIGNMENT));
    const offset = (end = Math.ceil(end / ALIGNMENT) * ALIGNMENT);
    for (const piece of tensorPieces(tensor)) {
      await file.writeFile(piece, { signal });
      end += piece.length;
    }
    ranges.set(tensor.storage, { path, offset, length: end - offset });
  }
}
