import type { Model } from '../onnx/model.ts';
import type { OpenDocument, Workspace } from '../session/workspace.ts';
import { shapesOf } from '../shapes/workspace-shapes.ts';
import type { Piece } from './contract.ts';
import { cutPiece, type Source } from './cut-piece.ts';

export async function sourceOf(
  workspace: Workspace,
  document: OpenDocument,
  signal?: AbortSignal,
): Promise<Source> {
  signal?.throwIfAborted();
  return { index: document.index, shapes: shapesOf(workspace).of(document), check: null };
}

export async function modelOfPiece(
  workspace: Workspace,
  document: OpenDocument,
  piece: Piece,
  signal?: AbortSignal,
): Promise<Model> {
  return cutPiece(await sourceOf(workspace, document, signal), piece).model;
}
