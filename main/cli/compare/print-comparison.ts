import { groupBy } from '../../../app/base/group-by.ts';
import type { NodeReference } from '../../../app/tasks/check/result/contract.ts';
import { CHANGE_LABELS, CHANGES, sideName, summarise } from '../../../app/tasks/compare/changes.ts';
import type { Change, Difference, Side } from '../../../app/tasks/compare/contract.ts';
import { nodeText } from '../check/print-report.ts';
import { paint, printable, wrap } from '../terminal.ts';

/** What `trtscope compare --json` prints. Released: fields may be added, never changed. */
export interface CompareReport {
  readonly schemaVersion: 1;
  readonly model: string;
  readonly installations: readonly Side[];
  readonly counts: Readonly<Record<Change, number>>;
  readonly differences: readonly Difference<NodeReference>[];
}

const NODES_SHOWN = 4;
const GROUPS_SHOWN = 12;
const COLOURS = {
  supported: 'green',
  parses: 'green',
  builds: 'green',
  unsupported: 'red',
  blocked: 'red',
  unchecked: 'yellow',
} as const;

/** Nodes of one operator that got the same answers are told of once. */
function groupAlike(differences: CompareReport['differences']): Difference<NodeReference>[][] {
  const groups = groupBy(differences, ({ node, change, answers }) =>
    JSON.stringify([
      node?.op,
      answers.map((answer) => answer && [answer.status, change === 'tensors' ? answer.summary : answer.rule]),
    ]),
  );
  return [...groups.values()];
}

export function printComparison({ model, installations, differences, counts }: CompareReport): string {
  const width = Math.max(...installations.map((side) => sideName(side, installations).length));
  const names = installations.map((side) => printable(sideName(side, installations).padEnd(width)));

  const verdicts = installations.map(({ verdict, counts: { unsupported, unchecked }, failure }, at) => {
    if (failure) return `  ${names[at]}  ${paint('yellow', 'no answer')}\n${wrap(printable(failure), 4)}`;
    const parts = [
      paint(COLOURS[verdict], verdict),
      unsupported && `${unsupported} unsupported`,
      unchecked && `${unchecked} unchecked`,
    ];
    return `  ${names[at]}  ${parts.filter(Boolean).join(', ')}`;
  });

  const printGroup = (group: readonly Difference<NodeReference>[]) => [
    ...group.slice(0, NODES_SHOWN).map(({ node }) => `  ${node ? nodeText(node) : 'The model as a whole'}`),
    ...(group.length > NODES_SHOWN ? [`  and ${group.length - NODES_SHOWN} more like them`] : []),
    ...group[0]!.answers.flatMap((answer, at) => {
      if (!answer) return [];
      const summary =
        answer.status === 'supported' && group.length > 1 && group[0]!.change !== 'tensors'
          ? ''
          : answer.summary;
      return `    ${paint('dim', names[at]!)}  ${paint(COLOURS[answer.status], answer.status)}${summary && `: ${printable(summary)}`}`;
    }),
  ];

  const sections = CHANGES.filter((change) => counts[change] > 0).map((change) => {
    const groups = groupAlike(differences.filter((each) => each.change === change));
    const hidden = groups.slice(GROUPS_SHOWN).flat().length;
    return [
      paint('bold', `${CHANGE_LABELS[change]} (${counts[change]})`),
      ...groups.slice(0, GROUPS_SHOWN).flatMap(printGroup),
      ...(hidden > 0 ? [`  and ${hidden} more, which --json lists`] : []),
    ].join('\n');
  });

  const head = [paint('bold', printable(model)), ...verdicts].join('\n');
  return [head, wrap(printable(summarise(installations, differences)), 0), ...sections].join('\n\n');
}
