/** Pure readers of a diff, for the screen and the command alike. */
import { formatCount, formatNumber } from '../../base/counts.ts';
import { groupBy } from '../../base/group-by.ts';
import type { ChangeKind, ModelChange, ModelDiff } from './contract.ts';

export const CHANGE_KINDS: readonly ChangeKind[] = ['changed', 'added', 'removed'];

export function countKinds(changes: readonly ModelChange[]): Record<ChangeKind, number> {
  const counts = { added: 0, removed: 0, changed: 0 };
  for (const { kind } of changes) counts[kind]++;
  return counts;
}

export function summariseDiff({ changes, sameNodes, renamedNodes, notCompared }: ModelDiff): string {
  const nodes = changes.filter(({ subject }) => subject === 'node');
  const counts = countKinds(nodes);
  const parts = CHANGE_KINDS.filter((kind) => counts[kind]).map(
    (kind) => `${formatNumber(counts[kind])} ${kind}`,
  );
  const same = `The models have the same graph${notCompared ? '' : ' and the same weights'}.`;
  const others = changes.length - nodes.length;
  return [
    changes.length === 0 ? same : `Nodes: ${[...parts, `${formatNumber(sameNodes)} the same`].join(', ')}.`,
    others > 0 && `There ${others === 1 ? 'is' : 'are'} ${formatCount(others, 'change')} outside the nodes.`,
    renamedNodes > 0 && `${formatCount(renamedNodes, 'node has', 'nodes have')} a new name.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function describeNotCompared({ count, reason }: NonNullable<ModelDiff['notCompared']>): string {
  return `The values of ${formatCount(count, 'weight')} were not compared. ${reason}`;
}

/** `conv1 (Conv)`, `Input image`, `The model`. */
export function changeTitle({ subject, name, op }: ModelChange): string {
  if (subject === 'model') return 'The model';
  if (subject === 'node') return name.startsWith(`${op}#`) ? name : `${name} (${op})`;
  return `${subject[0]!.toUpperCase()}${subject.slice(1)} ${name}`;
}

/** A longer name fills a line of a narrow panel, and would be broken in two if it were tied to its count. */
const LONGEST_TIED = 16;

/** `4 Mul, 2 Add, 1 Tanh`. */
export function tallyOperators(ops: readonly string[]): string {
  return [...groupBy(ops, (op) => op)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([op, { length }]) => `${formatNumber(length)}${op.length > LONGEST_TIED ? ' ' : '\u00a0'}${op}`)
    .join(', ');
}
