import { formatNumber } from '../../../app/base/counts.ts';
import { groupBy } from '../../../app/base/group-by.ts';
import type { ModelChange, ModelDiff } from '../../../app/tasks/diff/contract.ts';
import {
  CHANGE_KINDS,
  changeTitle,
  describeNotCompared,
  summariseDiff,
  tallyOperators,
} from '../../../app/tasks/diff/summary.ts';
import { paragraph } from '../check/print-report.ts';
import { paint, printable } from '../terminal.ts';

const SIGNS = { added: ['green', '+'], removed: ['red', '-'], changed: ['yellow', '~'] } as const;
const HEADINGS = { added: 'Added nodes', removed: 'Removed nodes', changed: 'Changed nodes' };
/** A list up to this long is printed whole. In a longer one, changes that are alike are told of by a few. */
const SHORT_LIST = 20;
const ALIKE_SHOWN = 2;

function printChange(change: ModelChange): string {
  const [colour, sign] = SIGNS[change.kind];
  const place = change.scope.length ? ` in ${change.scope.join(' > ')}` : '';
  const head = `  ${paint(colour, sign)} ${printable(changeTitle(change) + place)}`;
  return [head, ...change.details.map(({ text }) => paragraph(text, 6))].join('\n');
}

function printList(changes: readonly ModelChange[], all: boolean): string[] {
  if (all || changes.length <= SHORT_LIST) return changes.map(printChange);
  const groups = groupBy(changes, ({ kind, subject, op, details }) =>
    [kind, subject, op, ...new Set(details.map(({ aspect }) => aspect))].join(),
  );
  return [...groups.values()].flatMap((alike) => {
    const hidden = alike.length - ALIKE_SHOWN;
    const rest =
      hidden > 0
        ? [paint('dim', `    and ${formatNumber(hidden)} more of this kind, which --all lists`)]
        : [];
    return [...alike.slice(0, ALIKE_SHOWN).map(printChange), ...rest];
  });
}

export function printDiff(before: string, after: string, diff: ModelDiff, all: boolean): string {
  const outside = diff.changes.filter(({ subject }) => subject !== 'node');
  const nodeSections = CHANGE_KINDS.map((kind) => {
    const changes = diff.changes.filter((change) => change.subject === 'node' && change.kind === kind);
    if (!changes.length) return [];
    const tally =
      changes.length > SHORT_LIST ? [paragraph(tallyOperators(changes.map(({ op }) => op)), 2)] : [];
    return [
      paint('bold', `${HEADINGS[kind]} (${formatNumber(changes.length)})`),
      ...tally,
      ...printList(changes, all),
    ];
  });
  const sections = [
    [paint('bold', printable(`${before} -> ${after}`)), paragraph(summariseDiff(diff), 0)],
    diff.notCompared ? [paragraph(describeNotCompared(diff.notCompared), 0)] : [],
    outside.length
      ? [paint('bold', `Outside the nodes (${formatNumber(outside.length)})`), ...printList(outside, all)]
      : [],
    ...nodeSections,
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
