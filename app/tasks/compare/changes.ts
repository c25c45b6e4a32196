/** Pure readers of a comparison, for the screen and the command alike. */
import { releaseName } from '../../runtime/tensorrt/installations/installation.ts';
import type { Change, Difference, Side } from './contract.ts';

/** What matters most comes first. */
export const CHANGE_LABELS: Readonly<Record<Change, string>> = {
  broken: 'Broken',
  fixed: 'Fixed',
  tensors: 'Other outputs',
  differs: 'Differs',
  blocked: 'Refused by all',
};

export const CHANGES = Object.keys(CHANGE_LABELS) as Change[];

export function countChanges(differences: readonly Pick<Difference, 'change'>[]): Record<Change, number> {
  const counts = { broken: 0, fixed: 0, tensors: 0, differs: 0, blocked: 0 };
  for (const { change } of differences) counts[change]++;
  return counts;
}

/** Two copies of one release are told apart by their folders. */
export function sideName(
  side: Pick<Side, 'product' | 'version' | 'folder'>,
  all: readonly (typeof side)[],
): string {
  const name = releaseName(side);
  return all.filter((other) => releaseName(other) === name).length > 1 ? `${name} (${side.folder})` : name;
}

/** One sentence on what going from the first side to the last does. */
export function summarise(
  sides: readonly Side[],
  differences: readonly Pick<Difference, 'change'>[],
): string {
  const answered = sides.filter(({ failure }) => failure === null);
  if (answered.length < 2)
    return 'There is nothing to compare, since fewer than two installations gave an answer.';
  const [from, to] = [answered[0]!, answered.at(-1)!].map((side) => sideName(side, sides));
  const { broken, fixed, tensors, differs } = countChanges(differences);
  const effects = [
    fixed && `fixes ${fixed}`,
    broken && `breaks ${broken}`,
    tensors && `changes the outputs of ${tensors}`,
  ].filter((effect) => typeof effect === 'string');
  if (effects.length > 0) {
    const last = tensors || broken || fixed;
    return `Going from ${from} to ${to} ${new Intl.ListFormat('en').format(effects)} ${last === 1 ? 'node' : 'nodes'}.`;
  }
  return differs > 0
    ? `Going from ${from} to ${to} is not shown to fix or break any node.`
    : 'They accept and refuse the same nodes.';
}
