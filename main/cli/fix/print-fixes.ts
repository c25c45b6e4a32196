/** The fixes as text for a terminal, followed by the verdict on the result. */
import { formatCount } from '../../../app/base/counts.ts';
import type { FixStep } from '../../../app/tasks/fix/contract.ts';
import type { FixLabel } from '../../../app/tasks/fix/definition/fix-info.ts';
import { awaitsConsent, describeStep, LABEL_NAMES } from '../../../app/tasks/fix/proof-text.ts';
import { lostRequest, type FixReport } from '../../../app/tasks/fix/report.ts';
import { paragraph, printReport } from '../check/print-report.ts';
import { paint, printable, shownPath } from '../terminal.ts';

const HOW_TO_ALLOW: Readonly<Record<FixLabel, string>> = {
  exact: 'It was not applied in this run.',
  approximate: 'Add --allow-approximate to apply it.',
  'changes-interface': 'Add --allow-interface-change to apply it.',
};

function printStep(step: FixStep): string {
  const { id, title, label, kept, proof, replacedNodes, interfaceChanges, cost } = step;
  const [colour, word] = !kept
    ? ([awaitsConsent(step) ? 'yellow' : 'red', 'Not kept'] as const)
    : proof.outcome === 'proved'
      ? (['green', 'Applied'] as const)
      : (['yellow', 'Applied, unproved'] as const);
  const facts = [
    id,
    LABEL_NAMES[label].toLowerCase(),
    ...(replacedNodes ? [formatCount(replacedNodes, 'node')] : []),
  ];
  const heading = `${paint([colour, 'bold'], `${word}:`)} ${title}  ${paint('dim', `[${facts.join(', ')}]`)}`;
  const advice = awaitsConsent(step) ? ['Add --allow-unproved to apply it without a proof.'] : [];
  return [
    heading,
    ...[describeStep(step), ...interfaceChanges, ...(kept && cost ? [cost] : []), ...advice].map((text) =>
      paragraph(text, 3),
    ),
  ].join('\n');
}

/** `ending` takes the place of the sentence on what was saved. */
export function printFixReport(report: FixReport, ending?: string): string {
  const { fixes, offers, obstructions, output } = report;
  const offered = offers.map(({ id, title, label, description }) =>
    [
      `${paint('bold', 'Available:')} ${title}  ${paint('dim', `[${id}]`)}`,
      paragraph(`${description} ${HOW_TO_ALLOW[label]}`, 3),
    ].join('\n'),
  );
  const declined = new Set(
    obstructions.map(({ fix, reason }) => paragraph(`The fix ${fix} does not apply, because ${reason}.`, 0)),
  );
  const weights = output?.weightsPath ? `, with its weights in ${shownPath(output.weightsPath)}` : '';
  const unchanged = fixes.some(({ kept }) => kept) ? '' : ' Nothing needed fixing.';
  const lost = lostRequest(fixes);
  const saved = output
    ? `Saved ${shownPath(output.path)}${weights}.${unchanged}`
    : `${lost ? `"${lost.title}" was not kept` : 'No fix was applied'}, so nothing was saved.`;
  const sections = [
    ...fixes.map(printStep),
    printReport({ ...report, model: output?.path ?? report.model }).trimEnd(),
    ...offered,
    ...declined,
    printable(ending ?? saved),
  ];
  return `${sections.join('\n\n')}\n`;
}
