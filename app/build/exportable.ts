import { homedir } from 'node:os';
import { format, parse } from 'node:path';
import { modelOfPiece } from '../extract/workspace-pieces.ts';
import { isInside } from '../onnx/external-data.ts';
import type { ModelFile } from '../onnx/model-file.ts';
import type { Model } from '../onnx/model.ts';
import { cacheDir } from '../paths.ts';
import type { Workspace } from '../session/workspace.ts';
import type { Subject } from './contract.ts';

export interface Exportable {
  readonly file: ModelFile;
  /** The working copy, or a piece of it. */
  readonly model: Model;
  readonly title: string;
  /** The file's path for its own model; otherwise where the user might save this one. */
  readonly savedAs: string;
  readonly enginePath: string;
}

export async function exportableOf(
  workspace: Workspace,
  { revision, cut }: Subject,
  signal: AbortSignal,
): Promise<Exportable> {
  const document = workspace.require(revision);
  const { file } = document;
  const model = cut ? await modelOfPiece(workspace, document, cut.piece, signal) : document.model;
  const isFile = model === file.model;
  const { dir, name } = parse(file.path);
  const stem = name + (cut?.suffix ?? (isFile ? '' : '.fixed'));
  // Samples and dropped files lie in the cache, where nobody would look for an engine.
  const folder = isInside(cacheDir(), dir) ? homedir() : dir;
  const named = (ext: string) => format({ dir: folder, name: stem, ext });
  return {
    file,
    model,
    title: cut?.title ?? (isFile ? file.name : `The working copy of ${file.name}`),
    savedAs: isFile ? file.path : named('.onnx'),
    enginePath: named('.engine'),
  };
}
