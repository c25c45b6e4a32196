import type { Piece } from '../../tasks/cut/contract.ts';
import { cutPiece, type CheckedSource, type CutModel } from '../../tasks/cut/cut-piece.ts';
import { checkOf } from './revision-check.ts';
import type { Revision } from './revision.ts';
import { shapesOf } from './workspace-shapes.ts';

function sourceOf(revision: Revision) {
  return { index: revision.index, shapes: shapesOf(revision.document.workspace).of(revision) };
}

/** Waits for the check of this revision to end. */
export async function checkedSource(revision: Revision, signal: AbortSignal): Promise<CheckedSource> {
  return { check: await checkOf(revision).settled(signal), ...sourceOf(revision) };
}

/** Only the supported piece needs a verdict, so no other waits for one: a trial build can take minutes. */
export async function cutRevision(revision: Revision, piece: Piece, signal: AbortSignal): Promise<CutModel> {
  if (piece.kind === 'supported') return cutPiece(await checkedSource(revision, signal), piece);
  const { result } = checkOf(revision);
  return cutPiece(
    { ...sourceOf(revision), check: result?.progress?.stage === 'parse' ? null : result },
    piece,
  );
}
