/** Groups blockers by what brings them about, so that hundreds of errors read as a handful. */
import type { ModelIndex } from '../onnx/model-index.ts';
import type { Blocker, Cause } from './contract.ts';
import type { Finding } from './ledger.ts';

const STAGES = ['file', 'parse', 'build'];

/** Blockers of one rule and one remedy are one cause. They come back sorted by cause, then by node. */
export function groupByCause(
  index: ModelIndex,
  findings: readonly Finding[],
): { blockers: Blocker[]; causes: Cause[] } {
  const groups = new Map<string, Finding[]>();
  for (const finding of findings) {
    const key = `${finding.stage} ${finding.rule.id} ${finding.advice.replace(/"[^"]*"/g, '')}`;
    const group = groups.get(key);
    if (group) group.push(finding);
    else groups.set(key, [finding]);
  }
  const stageOf = (group: Finding[]) => STAGES.indexOf(group[0]!.stage);
  const sorted = [...groups.values()].sort((a, b) => stageOf(a) - stageOf(b) || b.length - a.length);
  const blockers: Blocker[] = [];
  const causes = sorted.map((group, cause): Cause => {
    group.sort((a, b) => (a.node ?? -1) - (b.node ?? -1));
    const { rule, stage, explanation, advice } = group[0]!;
    const counts = new Map<string, number>();
    for (const { node } of group) {
      const op = index.nodes[node ?? -1]?.node.op;
      if (op !== undefined) counts.set(op, (counts.get(op) ?? 0) + 1);
    }
    return {
      rule: rule.id,
      stage,
      title: rule.title,
      explanation: group.every((each) => each.explanation === explanation) ? explanation : rule.summary,
      advice: group.every((each) => each.advice === advice) ? advice : rule.advice,
      modelIsWrong: group.every((each) => each.modelIsWrong),
      blockers: group.map((finding) => blockers.push({ ...finding, rule: rule.id, cause }) - 1),
      ops: Array.from(counts, ([op, count]) => ({ op, count })).sort((a, b) => b.count - a.count),
    };
  });
  return { blockers, causes };
}
