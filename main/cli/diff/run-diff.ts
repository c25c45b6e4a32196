import { indexModel, type NodeId } from '../../../app/model/onnx/model-index.ts';
import type { Model } from '../../../app/model/onnx/model.ts';
import { nodeReference } from '../../../app/tasks/check/report.ts';
import type { ModelDiff } from '../../../app/tasks/diff/contract.ts';
import { diffModels, readOtherModel } from '../../../app/tasks/diff/diff-models.ts';
import { countKinds } from '../../../app/tasks/diff/summary.ts';
import { ExitCode } from '../exit-code.ts';
import { clearProgress, interruption, showProgress } from '../terminal.ts';
import { printDiff } from './print-diff.ts';

export async function runDiff(before: string, after: string, options: { all?: boolean; json?: boolean }) {
  const models = [(await readOtherModel(before)).model, (await readOtherModel(after)).model] as const;
  const diff = await diffModels(...models, {
    signal: interruption(),
    onProgress: (fraction) => showProgress(`Comparing the models: ${Math.round(fraction * 100)}%`),
  });
  clearProgress();
  console.log(
    options.json
      ? JSON.stringify({ schemaVersion: 1, before, after, ...diffReport(diff, models) })
      : printDiff(before, after, diff, options.all ?? false),
  );
  process.exitCode = diff.notCompared ? ExitCode.noAnswer : ExitCode.fine;
}

/** Released: fields may be added, never changed. */
function diffReport({ changes, sameNodes, renamedNodes, notCompared }: ModelDiff, models: readonly Model[]) {
  const reference = (side: number, id: NodeId | null) =>
    id === null ? null : nodeReference(indexModel(models[side]!), id);
  return {
    counts: { ...countKinds(changes), sameNodes, renamedNodes },
    notCompared,
    changes: changes.map(({ kind, subject, name, scope, before, after, details }) => ({
      kind,
      subject,
      name,
      scope,
      node: reference(0, before) ?? reference(1, after),
      becomes: kind === 'changed' ? reference(1, after) : null,
      aspects: [...new Set(details.map(({ aspect }) => aspect))],
      details: details.map(({ text }) => text),
    })),
  };
}
