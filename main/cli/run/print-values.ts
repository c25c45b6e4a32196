import { formatCount, formatNumber } from '../../../app/base/counts.ts';
import { groupBy } from '../../../app/base/group-by.ts';
import { LARGEST_FP16, peakOf } from '../../../app/runtime/measure/statistics.ts';
import { formatValue } from '../../../app/tasks/run/values/figures.ts';
import type { ValuesReport } from '../../../app/tasks/run/values/report.ts';
import { nodeText, paragraph } from '../check/print-report.ts';
import { paint, printable, shownPath } from '../terminal.ts';

type Row = ValuesReport['tensors'][number];

const MOST_NAMED = 5;

/** An attention mask passes FP16's end by design, and should not crowd out the tensors that do so by mishap. */
const looksLikeMask = ({ min, max }: Row) => min! <= -1e8 && max! < LARGEST_FP16;

/** The last column is left as it is: it holds the names, whose length has no bound. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const widths = head.map((title, at) =>
    rows.reduce((most, row) => Math.max(most, row[at]!.length), title.length),
  );
  const line = (cells: readonly string[]) =>
    cells.map((cell, at) => (at === cells.length - 1 ? cell : cell.padStart(widths[at]!))).join('  ');
  return [paint('dim', line(head)), ...rows.map(line)].join('\n');
}

export const VALUE_COLUMNS = ['min', 'max', 'mean', 'type', 'tensor'];

export function valueCells({
  name,
  dtype,
  shape,
  min,
  max,
  mean,
  nans,
  infinities,
  overflowsFp16,
  notComputed,
}: Row): string[] {
  const remarks = [
    nans && paint('red', `${formatNumber(nans)} NaN`),
    infinities && paint('red', `${formatNumber(infinities)} infinite`),
    overflowsFp16 && paint('yellow', 'overflows FP16'),
    notComputed && paint('dim', min === null ? 'not computed' : 'computed only in part'),
  ];
  return [
    ...[min, max, mean].map((value) => (value === null ? '-' : formatValue(value))),
    `${dtype ?? '?'}${shape ? `[${shape.join(',')}]` : ''}`,
    [printable(name), ...remarks].filter(Boolean).join('  '),
  ];
}

export function printSource({ inputs }: Pick<ValuesReport, 'inputs'>, gpu?: string): string {
  const engine = gpu ? `the engine on ${gpu} and by ` : '';
  const madeUp = {
    user: [],
    mixed: [`These inputs are made up: ${inputs.madeUpInputs.join(', ')}.`],
    'made-up': ['Real inputs can give other values: pass them with --data.'],
  }[inputs.origin];
  return paragraph(
    [
      `Computed by ${engine}ONNX Runtime on the CPU, for ${inputs.description}.`,
      ...madeUp,
      ...inputs.notes,
    ].join(' '),
    0,
  );
}

export function printStops({ stops }: Pick<ValuesReport, 'stops'>): string[] {
  const groups = groupBy(stops, (stop) => `${stop.in} ${stop.explanation}`);
  return Array.from(groups.values(), ([first, ...others]) => {
    const { node, explanation } = first!;
    const more = others.length ? ` and ${formatCount(others.length, 'node')} like it` : '';
    const side = first!.in === 'against' ? ' of the other model' : '';
    return `${paint('yellow', 'Not run:')} ${nodeText(node)}${more}${side}\n${paragraph(explanation, 3)}`;
  });
}

function finding(title: string, rows: readonly Row[], detail: (row: Row) => string): string[] {
  if (rows.length === 0) return [];
  const named = rows.slice(0, MOST_NAMED).map((row) => `   ${printable(row.name)}: ${detail(row)}`);
  const more = rows.length > MOST_NAMED ? [`   and ${formatNumber(rows.length - MOST_NAMED)} more`] : [];
  return [[`${title}: ${formatCount(rows.length, 'tensor')}`, ...named, ...more].join('\n')];
}

/** The findings come last, where a terminal leaves them in view. */
export function printValues(report: ValuesReport, { all }: { all?: boolean }): string {
  const { model, tensors } = report;
  const listed = tensors.filter(({ kind }) => all || kind !== 'weight');
  const measured = tensors.filter(({ count }) => count !== null);
  const overflowing = measured.filter(({ overflowsFp16 }) => overflowsFp16);
  const findings = [
    ...finding(
      paint('red', 'NaN or infinite'),
      measured.filter(({ nonFinite }) => nonFinite),
      ({ nonFinite, count }) => `${formatNumber(nonFinite!)} of ${formatCount(count!, 'value')}`,
    ),
    ...finding(
      paint('yellow', 'Too large for FP16, which ends at 65,504'),
      overflowing.toSorted((a, b) => Number(looksLikeMask(a)) - Number(looksLikeMask(b))),
      ({ min, max }) => `reaches ${formatValue(peakOf({ min: min!, max: max! }))}`,
    ),
  ];
  const share = measured.length < tensors.length ? `${formatNumber(measured.length)} of ` : '';
  const sections = [
    table(VALUE_COLUMNS, listed.map(valueCells)),
    `${paint('bold', shownPath(model))}: values of ${share}${formatCount(tensors.length, 'tensor')}\n${printSource(report)}`,
    ...printStops(report),
    ...finding(
      'No values',
      tensors.filter(({ count }) => count === null),
      ({ notComputed }) => printable(notComputed!),
    ),
    ...(findings.length ? findings : ['No value is NaN, infinite, or too large for FP16.']),
  ];
  return `${sections.join('\n\n')}\n`;
}
