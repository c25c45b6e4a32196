import type { Handlers } from '../api.ts';
import { AppError } from '../errors.ts';
import { resolveTypedPath } from '../files/typed-path.ts';
import { modelFiles } from '../onnx/protect-model.ts';
import { writeModel } from '../onnx/write-model.ts';
import type { Workspace } from '../session/workspace.ts';
import { toolchainOf } from '../tensorrt/toolchain-state.ts';
import type { ExtractCalls } from './contract.ts';
import { outlineOf } from './outline.ts';
import { htmlReport } from './report/html-report.ts';
import { markdownReport } from './report/markdown-report.ts';
import { findRepro, type Repro } from './repro/find-repro.ts';
import { saveRepro, summarizeRepro } from './repro/repro-text.ts';
import { checkedSource, cutDocument, modelOfPiece } from './workspace-pieces.ts';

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
