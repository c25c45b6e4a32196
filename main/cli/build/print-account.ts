import { candidateTable, describeChoice, describeFixes } from '../../../app/tasks/pipeline/account.ts';
import type { Preparation } from '../../../app/tasks/pipeline/contract.ts';
import { paint, printable, wrap } from '../terminal.ts';
import { formatRows } from './print-engine.ts';

/** Empty for a model that was built as it is. */
export function formatPreparation({ fixes, precision }: Preparation): string[] {
  const rows = describeFixes(fixes);
  const fixed = rows.length ? [`${paint('bold', 'Fixed')} the model`, ...formatRows(rows)] : [];
  if (!precision) return fixed;
  const table = candidateTable(precision);
  const widths = table[0]!.map((_, column) => Math.max(...table.map((row) => row[column]!.length)));
  const [headings, ...lines] = table.map((row) =>
    `  ${row.map((cell, column) => cell.padEnd(widths[column]!)).join('   ')}`.trimEnd(),
  );
  const title = precision.candidates.length > 1 ? 'Compared precisions' : 'Checked the precision';
  return [
    ...fixed,
    paint('bold', title) + (precision.gpu ? ` on ${printable(precision.gpu)}` : ''),
    paint('dim', headings!),
    ...lines,
    ...describeChoice(precision).map((sentence) => wrap(printable(sentence), 2)),
  ];
}
