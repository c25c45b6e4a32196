/** Groups blockers by what brings them about, so that hundreds of errors read as a handful. */
import { groupBy } from '../../base/group-by.ts';
import type { ModelIndex } from '../../model/onnx/model-index.ts';
import type { Blocker, Cause } from './result/contract.ts';
import type { Finding } from './rules/rule.ts';

const STAGES = ['file', 'parse', 'build'];

/** Blockers of one rule and one remedy are one cause. They come back sorted by cause, then by node. */
export function groupByCause(
  index: ModelIndex,
  findings: readonly Finding[],
): { blockers: Blocker[]; causes: Cause[] } {
  const groups = groupBy(
    findings,
    ({ stage, rule, advice }) => `${stage} ${rule.id} ${advice.replace(/"[^"]*"/g, '')}`,
  );
  const stageOf = (group: Finding[]) => STAGES.indexOf(group[0]!.stage);
  const sorted = [...groups.values()].sort((a, b) => stageOf(a) - stageOf(b) || b.length - a.length);
  const blockers: Blocker[] = [];
  const causes = sorted.map((group, cause): Cause => {
    group.sort((a, b) => (a.node ?? -1) - (b.node ?? -1));
    const { rule, stage, explanation, advice } = group[0]!;
    const ops = groupBy(
      group.flatMap(({ node }) => index.nodes[node ?? -1]?.node ?? []),
      ({ op }) => op,
    );
    return {
      rule: rule.id,
      stage,
      title: rule.title,
      explanation: group.every((each) => each.explanation === explanation) ? explanation : rule.summary,
      advice: group.every((each) => each.advice === advice) ? advice : rule.advice,
      modelIsWrong: group.every((each) => each.modelIsWrong),
      blockers: group.map((finding) => blockers.push({ ...finding, rule: rule.id, cause }) - 1),
      ops: Array.from(ops, ([op, nodes]) => ({ op, count: nodes.length })).sort((a, b) => b.count - a.count),
    };
  });
  return { blockers, causes };
}
