import type { Handlers } from '../api.ts';
import { resolveTypedPath } from '../files/typed-path.ts';
import { weightFiles } from '../onnx/protect-model.ts';
import { writeModel } from '../onnx/write-model.ts';
import type { Workspace } from '../session/workspace.ts';
import type { ExtractCalls } from './contract.ts';
import { cutPiece } from './cut-piece.ts';
import { outlineOf } from './outline.ts';
import { modelOfPiece, sourceOf } from './workspace-pieces.ts';

export function extractService(workspace: Workspace): Handlers<ExtractCalls> {
  return {
    async 'extract.describe'({ revision, piece }, { signal }) {
      const { model, nodes, warnings } = cutPiece(
        await sourceOf(workspace, workspace.require(revision), signal),
        piece,
      );
      return { ...outlineOf(model), nodes, warnings };
    },
    async 'extract.save'({ revision, piece, path }, { signal }) {
      const document = workspace.require(revision);
      const protect = [document.file.path, ...weightFiles(document.file.model)];
      return writeModel(await modelOfPiece(workspace, document, piece, signal), resolveTypedPath(path), {
        protect,
        signal,
      });
    },
  };
}
