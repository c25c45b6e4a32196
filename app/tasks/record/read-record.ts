/** A record may come from anyone, so all of it is checked before it is used. */
import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { AppError } from '../../base/errors.ts';
import { assertOrdinaryFile, cannot } from '../../base/files/file-error.ts';
import { realPath } from '../../base/files/real-path.ts';
import { RECORD_VERSION, recordPathOf, type EngineRecord, type FoundRecord } from './contract.ts';
import { hashFile } from './hashes.ts';

/** The names of 100,000 nodes take a tenth of this. */
const MOST_BYTES = 2 ** 26;

/** The record beside an engine, if it is of this very engine. */
export async function findRecord(enginePath: string, signal?: AbortSignal): Promise<FoundRecord> {
  // A link such as latest.engine has no record of its own.
  const path = [enginePath, realPath(enginePath) ?? enginePath].map(recordPathOf).find(existsSync);
  if (!path) return { record: null, ignored: null };
  try {
    const record = await readRecord(path);
    const { bytes, sha256 } = record.engine;
    if (bytes === (await stat(enginePath)).size && sha256 === (await hashFile(enginePath, signal)))
      return { record, ignored: null };
    return {
      record: null,
      ignored: `${path} is ignored, because its hash is that of another engine. The engine was replaced, or it is damaged.`,
    };
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    return { record: null, ignored: `${error.message} It is ignored.` };
  }
}

/** Throws `bad-record`, or what reading a file does. */
export async function readRecord(path: string): Promise<EngineRecord> {
  const notOne = new AppError('bad-record', `${path} is not the record of an engine.`);
  const bytes = await readSmall(path);
  if (!bytes) throw notOne;
  // Loaded late, since they would delay every build and the first drawing of the graph.
  const [{ parseJson }, { recordSchema }] = await Promise.all([
    import('../../base/json.ts'),
    import('./record-schema.ts'),
  ]);
  const stored = parseJson(bytes, path, 'bad-record') as Partial<EngineRecord> | null;
  if (!stored?.trtscope) throw notOne;
  if (Number(stored.schemaVersion) > RECORD_VERSION)
    throw new AppError('bad-record', `${path} is from a newer trtscope.`);
  const { data, error } = recordSchema.safeParse(stored);
  if (data) return data;
  throw new AppError('bad-record', `${path} is damaged at "${error.issues[0]!.path.join('.')}".`);
}

/** The user never named the record's file, so a file of theirs that has its name must not be lost. */
export async function refuseToReplaceOtherFile(path: string): Promise<void> {
  if (!existsSync(path)) return;
  const bytes = await readSmall(path);
  if (bytes && (bytes.length === 0 || /"trtscope"\s*:/.test(bytes.toString().replaceAll('\0', '')))) return;
  throw new AppError(
    'would-overwrite-input',
    `The engine's record would replace ${path}, which is not a record. Move that file, or choose another name for the engine.`,
  );
}

async function readSmall(path: string): Promise<Buffer | null> {
  const stats = await stat(path).catch(cannot('read', path));
  assertOrdinaryFile(stats, 'read', path);
  return stats.size > MOST_BYTES ? null : readFile(path).catch(cannot('read', path));
}
