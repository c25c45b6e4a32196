import { AppError } from '../../base/errors.ts';
import { resolveTypedPath } from '../../base/files/typed-path.ts';
import { modelFiles } from '../../model/onnx/protect-model.ts';
import { writeModel } from '../../model/onnx/write-model.ts';
import { outlineOf } from '../../tasks/cut/outline.ts';
import { findRepro, type Repro } from '../../tasks/cut/repro/find-repro.ts';
import { saveRepro, summarizeRepro } from '../../tasks/cut/repro/repro-text.ts';
import { htmlReport } from '../../tasks/report/html-report.ts';
import { markdownReport } from '../../tasks/report/markdown-report.ts';
import type { Handlers } from '../api/api.ts';
import type { ExtractCalls } from '../api/cut.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import { checkedSource, cutDocument, modelOfPiece } from '../document/workspace-pieces.ts';
import type { Workspace } from '../document/workspace.ts';

export function extractService(workspace: Workspace): Handlers<ExtractCalls> {
  let found: { readonly question: string; readonly repro: Repro } | null = null;
  workspace.on('document', () => (found = null));

  return {
    async 'extract.describe'({ revision, piece }, { signal }) {
      const { model, warnings } = await cutDocument(workspace, workspace.require(revision), piece, signal);
      return { ...outlineOf(model), warnings };
    },

    async 'extract.save'({ revision, piece, path }, { signal }) {
      const document = workspace.require(revision);
      const model = await modelOfPiece(workspace, document, piece, signal);
      return writeModel(model, resolveTypedPath(path), { protect: modelFiles(document.file), signal });
    },

    async 'extract.findRepro'({ revision, blocker: position, keepWeights }, context) {
      const document = workspace.require(revision);
      const signal = AbortSignal.any([context.signal, document.signal]);
      const source = await checkedSource(workspace, document, signal);
      const blocker = source.check.blockers[position];
      if (!blocker) throw new AppError('no-repro', 'The check no longer has this blocker.');
      // Of its own, since cancelling kills it.
      using worker = toolchainOf(workspace).createWorker();
      const repro = await findRepro({
        source,
        blocker,
        keepWeights,
        worker,
        modelPath: document.file.path,
        signal,
      });
      found = { question: [revision, position, keepWeights].join(), repro };
      return summarizeRepro(repro);
    },

    'extract.saveRepro'({ revision, blocker, keepWeights, path }) {
      const document = workspace.require(revision);
      if (found?.question !== [revision, blocker, keepWeights].join()) {
        throw new AppError('no-repro', 'The small model is gone. Look for it again.');
      }
      return saveRepro(found.repro, resolveTypedPath(path), modelFiles(document.file));
    },

    async 'extract.report'({ revision, format }, { signal }) {
      const document = workspace.require(revision);
      const { index, shapes, check } = await checkedSource(workspace, document, signal);
      const name =
        document.model === document.file.model ? document.file.name : `${document.file.name} (edited)`;
      return (format === 'html' ? htmlReport : markdownReport)([{ name, index, shapes, result: check }]);
    },
  };
}
