import type { Model } from '../../model/onnx/model.ts';
import type { Piece } from '../../tasks/cut/contract.ts';
import { cutPiece, type CheckedSource, type CutModel } from '../../tasks/cut/cut-piece.ts';
import { checkOf } from './workspace-check.ts';
import { shapesOf } from './workspace-shapes.ts';
import type { OpenDocument, Workspace } from './workspace.ts';

/** Waits for the check of this document to end. */
export async function checkedSource(
  workspace: Workspace,
  document: OpenDocument,
  signal?: AbortSignal,
): Promise<CheckedSource> {
  const check = await checkOf(workspace).settled(
    signal ? AbortSignal.any([signal, document.signal]) : document.signal,
  );
  workspace.require(document.revision);
  return { index: document.index, shapes: shapesOf(workspace).of(document), check };
}

/** Only the supported piece needs a verdict, so no other waits for one: a trial build can take minutes. */
export async function cutDocument(
  workspace: Workspace,
  document: OpenDocument,
  piece: Piece,
  signal?: AbortSignal,
): Promise<CutModel> {
  if (piece.kind === 'supported') return cutPiece(await checkedSource(workspace, document, signal), piece);
  const { result } = checkOf(workspace);
  const check = result?.progress?.stage === 'parse' ? null : result;
  return cutPiece({ index: document.index, shapes: shapesOf(workspace).of(document), check }, piece);
}

export async function modelOfPiece(
  workspace: Workspace,
  document: OpenDocument,
  piece: Piece,
  signal?: AbortSignal,
): Promise<Model> {
  return (await cutDocument(workspace, document, piece, signal)).model;
}
