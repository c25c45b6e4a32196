import { format, parse } from 'node:path';
import type { Subject } from '../../tasks/export/contract.ts';
import type { Exportable } from '../../tasks/export/exportable.ts';
import { visiblePath } from '../files/visible-path.ts';
import { cutRevision } from './pieces.ts';
import type { Workspace } from './workspace.ts';

export async function exportableOf(
  workspace: Workspace,
  { revision, cut }: Subject,
  signal: AbortSignal,
): Promise<Exportable> {
  const document = workspace.require(revision);
  const { file } = document;
  const { model } = cut ? await cutRevision(document, cut.piece, signal) : document;
  const isFile = model === file.model;
  const { dir, name } = parse(visiblePath(file.path));
  const edited = `.${document.conversion?.candidate.precision ?? 'fixed'}`;
  const stem = name + (cut?.suffix ?? (isFile ? '' : edited));
  const named = (ext: string) => format({ dir, name: stem, ext });
  return {
    file,
    model,
    title: cut?.title ?? (isFile ? file.name : `The working copy of ${file.name}`),
    savedAs: isFile ? file.path : named('.onnx'),
    enginePath: named('.engine'),
  };
}
