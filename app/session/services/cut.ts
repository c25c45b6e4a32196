import { AppError } from '../../base/errors.ts';
import { resolveTypedPath } from '../../base/files/typed-path.ts';
import { modelFiles } from '../../model/onnx/protect-model.ts';
import { writeModel } from '../../model/onnx/write-model.ts';
import { outlineOf } from '../../tasks/cut/outline.ts';
import { findRepro, type Repro } from '../../tasks/cut/repro/find-repro.ts';
import { saveRepro, summarizeRepro } from '../../tasks/cut/repro/repro-text.ts';
import { withFixAdvice } from '../../tasks/fix/fix-advice.ts';
import { htmlReport } from '../../tasks/report/html-report.ts';
import { markdownReport } from '../../tasks/report/markdown-report.ts';
import type { Handlers } from '../api/api.ts';
import type { ExtractCalls } from '../api/cut.ts';
import { checkedSource, cutRevision } from '../document/pieces.ts';
import type { Revision } from '../document/revision.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import type { Workspace } from '../document/workspace.ts';

export function extractService(workspace: Workspace): Handlers<ExtractCalls> {
  const found = new WeakMap<Revision, { readonly question: string; readonly repro: Repro }>();

  return {
    async 'extract.describe'({ revision, piece }, { signal }) {
      const { model, warnings } = await cutRevision(workspace.require(revision), piece, signal);
      return { ...outlineOf(model), warnings };
    },

    async 'extract.save'({ revision, piece, path, replace }, { signal }) {
      const document = workspace.require(revision);
      const { model } = await cutRevision(document, piece, signal);
      return writeModel(model, resolveTypedPath(path), {
        protect: modelFiles(document.file),
        mayReplace: () => !!replace,
        signal,
      });
    },

    async 'extract.findRepro'({ revision, blocker: position, keepWeights }, context) {
      const document = workspace.require(revision);
      const signal = AbortSignal.any([context.signal, document.signal]);
      const source = await checkedSource(document, signal);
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
      found.set(document, { question: [position, keepWeights].join(), repro });
      return summarizeRepro(repro);
    },

    'extract.saveRepro'({ revision, blocker, keepWeights, path, replace }, { signal }) {
      const document = workspace.require(revision);
      const last = found.get(document);
      if (last?.question !== [blocker, keepWeights].join()) {
        throw new AppError('no-repro', 'The small model is gone. Look for it again.');
      }
      return saveRepro(last.repro, resolveTypedPath(path), {
        protect: modelFiles(document.file),
        mayReplace: () => !!replace,
        signal,
      });
    },

    async 'extract.report'({ revision, format }, { signal }) {
      const document = workspace.require(revision);
      const { index, shapes, check } = await checkedSource(document, signal);
      const name =
        document.model === document.file.model ? document.file.name : `${document.file.name} (edited)`;
      const toolchain = toolchainOf(workspace).get();
      const result = await withFixAdvice(document.model, check, { toolchain, signal });
      return (format === 'html' ? htmlReport : markdownReport)([{ name, index, shapes, result }]);
    },
  };
}
