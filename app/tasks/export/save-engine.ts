/** Writes an engine with its record. They take the names that were asked for only if nothing speaks against the engine. */
import { existsSync } from 'node:fs';
import { constants, copyFile, writeFile, type FileHandle } from 'node:fs/promises';
import { basename, format, parse, resolve } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { isSameFile, replaceWhole, writeTogether } from '../../base/files/write-whole.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import type { Model } from '../../model/onnx/model.ts';
import { modelFiles, refuseToReplace, weightFiles } from '../../model/onnx/protect-model.ts';
import type { BuildOptions } from '../../runtime/tensorrt/engine/build-flags.ts';
import { isModelName } from '../../runtime/tensorrt/engine/settings.ts';
import { describeCrash } from '../../runtime/tensorrt/library/outcome.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { recordPathOf, type EngineRecord } from '../record/contract.ts';
import { refuseToReplaceOtherFile } from '../record/read-record.ts';
import type { BuiltEngine } from './contract.ts';

export interface Review {
  /** An engine that is objected to gets this word in its name, and replaces nothing. */
  readonly objection: string | null;
  readonly record: EngineRecord;
}

interface Targets {
  readonly file: Pick<ModelFile, 'path' | 'model'>;
  readonly model: Model;
  readonly enginePath: string;
  readonly options: BuildOptions;
}

/** Before the build, so that minutes of it are not lost to a mistyped folder. */
export async function checkTargets({ toolchain }: TensorRTWorker, job: Targets): Promise<void> {
  const engine = resolve(job.enginePath);
  const [record, cache] = [recordPathOf(engine), job.options.timingCacheFile];
  if (engine.endsWith(recordPathOf('')))
    throw new AppError('bad-option', `${engine} is the name of an engine's record. Choose another name.`);
  for (const own of [engine, record]) {
    if (cache !== null && (resolve(cache) === own || (await isSameFile(cache, own))))
      throw new AppError(
        'bad-option',
        'The engine, its record and the timing cache must be different files.',
      );
  }
  const sources = [...modelFiles(job.file), ...weightFiles(job.model), ...toolchain.customOps.libraries];
  for (const target of cache === null ? [engine, record] : [engine, record, cache]) {
    await refuseToReplace(target, sources);
    if (isModelName(target)) {
      throw new AppError(
        'would-overwrite-model',
        `${target} is the name of an ONNX model. Choose another name.`,
      );
    }
    const rehearsal = new AppError('rehearsal', 'The draft could be created, and is removed again.');
    await replaceWhole(target, async (draft) => {
      await writeFile(draft, '', { flag: 'wx' });
      throw rehearsal;
    }).catch((error: unknown) => {
      if (error !== rehearsal) throw error;
    });
  }
  await refuseToReplaceOtherFile(record);
}

/** Writes the plan that the worker holds. */
export async function writePlan(
  worker: TensorRTWorker,
  draft: string,
  shownPath: string,
  signal?: AbortSignal,
) {
  await writeFile(draft, '', { flag: 'wx' });
  const { crash } = await worker.request('savePlan', { draft, shownPath }, { signal });
  if (crash)
    throw new AppError('engine-lost', `TensorRT ${describeCrash(crash)} while the engine was written.`);
}

/** Not a rename, since a draft may lie on another disk. */
export function copyOf(source: string): (draft: string) => Promise<void> {
  return (draft) => copyFile(source, draft, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
}

/** Ends the replacing of the earlier engine, which then stays as it was. */
class SetAside extends Error {
  constructor(readonly path: string) {
    super(`The engine was saved as ${path}.`);
  }
}

/** Resolves to the engine with the path that it has in the end. */
export async function saveEngine(
  engine: BuiltEngine,
  write: (draft: string) => Promise<void>,
  review?: (draft: BuiltEngine) => Promise<Review>,
  signal?: AbortSignal,
): Promise<BuiltEngine> {
  if (!review) return replaceWhole(engine.path, write).then(() => engine);
  try {
    await writeWithRecord(engine.path, async (draft) => {
      await write(draft);
      const { objection, record } = await review({ ...engine, path: draft });
      signal?.throwIfAborted();
      if (!objection) return record;
      const path = unusedName(engine.path, objection);
      await writeWithRecord(path, (copy) => copyOf(draft)(copy).then(() => record));
      throw new SetAside(path);
    });
    return engine;
  } catch (error) {
    if (error instanceof SetAside) return { ...engine, path: error.path };
    throw error;
  }
}

function writeWithRecord(path: string, writeEngine: (draft: string) => Promise<EngineRecord>): Promise<void> {
  let record: EngineRecord;
  const produce = async (draft: string) => void (record = await writeEngine(draft));
  const writeRecord = (file: FileHandle) =>
    file.writeFile(`${JSON.stringify(namedAfter(path, record), null, 2)}\n`);
  return writeTogether(
    [
      [path, { produce }],
      [recordPathOf(path), writeRecord],
    ],
    () => refuseToReplaceOtherFile(recordPathOf(path)),
  );
}

export function namedAfter(enginePath: string, record: EngineRecord): EngineRecord {
  return { ...record, engine: { ...record.engine, name: basename(enginePath) } };
}

/** `model.wrong.engine`, and then `model.wrong-2.engine`. */
function unusedName(path: string, word: string): string {
  const { dir, name, ext } = parse(path);
  for (let count = 1; ; count++) {
    const candidate = format({ dir, name: `${name}.${word}${count > 1 ? `-${count}` : ''}`, ext });
    if (!existsSync(candidate) && !existsSync(recordPathOf(candidate))) return candidate;
  }
}
