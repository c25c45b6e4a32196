import { constants, copyFile, mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { writeNewFolder } from '../../base/files/new-folder.ts';
import { recordPathOf, type EngineRecord } from '../record/contract.ts';
import { findRecord } from '../record/read-record.ts';
import type { Caller, CallerKind, WrittenCaller } from './contract.ts';
import { cppCaller } from './cpp-caller.ts';
import { interfaceOf } from './engine-interface.ts';
import { pythonCaller } from './python-caller.ts';
import { tritonRepository } from './triton-repository.ts';

export async function callerFor(record: EngineRecord, kind: CallerKind): Promise<Caller> {
  const engine = interfaceOf(record);
  if (kind === 'triton') return tritonRepository(engine, record.engine.name);
  return kind === 'python' ? pythonCaller(engine) : cppCaller(engine);
}

/** Writes nothing, and needs neither TensorRT nor a GPU. */
export async function callerFiles(enginePath: string, kind: CallerKind): Promise<Caller> {
  const { record, ignored } = await findRecord(enginePath);
  if (record) return callerFor(record, kind);
  const fault = ignored ?? `There is no ${basename(recordPathOf(enginePath))} beside the engine.`;
  throw new AppError(
    'no-record',
    `${fault} A caller is written from the engine's record. Build the engine again with trtscope to get one.`,
  );
}

/** Whole or not at all, into a folder that is new or empty. */
export async function writeCaller(
  enginePath: string,
  kind: CallerKind,
  path: string,
): Promise<WrittenCaller> {
  const { files, notes, engineCopy } = await callerFiles(enginePath, kind);
  const folder = await writeNewFolder(path, async (draft) => {
    const place = async (name: string) => {
      await mkdir(dirname(join(draft, name)), { recursive: true });
      return join(draft, name);
    };
    for (const { name, text } of files) await writeFile(await place(name), text);
    if (engineCopy) await copyFile(enginePath, await place(engineCopy), constants.COPYFILE_FICLONE);
  });
  return { folder, files: [...files.map(({ name }) => name), ...(engineCopy ? [engineCopy] : [])], notes };
}
