/** What the screen is told of an export. The reports behind it name every node, and stay in the session. */
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { CandidateReport } from '../../tasks/candidates/contract.ts';
import { originalIds } from '../../tasks/candidates/original-ids.ts';
import type { FixStep } from '../../tasks/fix/contract.ts';
import { candidateTable, describeChoice, describeFixes } from '../../tasks/pipeline/account.ts';
import type { EngineRecord } from '../../tasks/record/contract.ts';
import type { RunReport } from '../../tasks/run/contract.ts';
import { describeCalling } from '../../tasks/run/record-text.ts';
import type { Account } from '../api/export.ts';

export function accountOf(
  fixes: readonly FixStep[],
  precision: CandidateReport | null,
  record?: EngineRecord,
): Account {
  return {
    rows: [...describeFixes(fixes), ...(record ? describeCalling(record) : [])],
    candidates: precision ? candidateTable(precision) : [],
    notes: precision ? describeChoice(precision).filter(Boolean) : [],
  };
}

/** A conversion during the export is not on screen, so its layers are tied to the nodes that it was made from. */
export function runOnScreen(run: RunReport, built: Model, precision: CandidateReport | null): RunReport {
  const conversion = precision?.candidates.find((each) => each.precision === precision.chosen)?.conversion;
  if (run.status !== 'ran' || !conversion) return run;
  const originalOf = originalIds(indexModel(built), conversion);
  const layers = run.layers.map((layer) => ({
    ...layer,
    nodes: [...new Set(layer.nodes.flatMap((id) => originalOf(id) ?? []))],
  }));
  return { ...run, layers };
}
