/** A conversion as text for a terminal. */
import { formatBytes, formatCount, formatNumber } from '../../../app/base/counts.ts';
import { groupBy } from '../../../app/base/group-by.ts';
import type { WrittenModel } from '../../../app/model/onnx/write-model.ts';
import { formatError } from '../../../app/runtime/measure/format-error.ts';
import {
  PRECISION_NAMES,
  PRECISION_SUBJECTS,
  type NodePrecision,
  type QuantizeReport,
} from '../../../app/tasks/quantize/result/contract.ts';
import { paragraph } from '../check/print-report.ts';
import { paint, printable, shownPath } from '../terminal.ts';

const MOST_REASONS = 6;

export function printQuantized(report: QuantizeReport, output: WrittenModel | null, all = false): string {
  const weights = output?.weightsPath ? `, with its weights in ${shownPath(output.weightsPath)}` : '';
  const sections = [
    [
      heading(report),
      ...[report.reason, ...provenance(report)].filter(Boolean).map((text) => paragraph(text, 3)),
    ],
    ...(output
      ? [[summary(report)], all ? listed(report.nodes) : heldBack(report)]
      : [all ? listed(report.nodes) : []]),
    (output ? [...report.notes, tensorrtText(report)] : []).map((text) => paragraph(text, 0)),
    [
      printable(
        output
          ? `Saved ${shownPath(output.path)}${weights}.`
          : 'Nothing was saved. Allow a larger error (--max-error), or choose another precision.',
      ),
    ],
  ];
  return `${sections
    .filter((lines) => lines.length)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}

function heading({ target, verdict, error, maxError, nodes }: QuantizeReport): string {
  const name = PRECISION_SUBJECTS[target];
  if (verdict !== 'exceeds' && !nodes.some(({ precision }) => precision === target))
    return paint(['yellow', 'bold'], `No node was converted to ${PRECISION_NAMES[target]}.`);
  if (verdict === 'unchecked') return paint(['yellow', 'bold'], `${name}, not checked.`);
  if (verdict === 'exceeds') return paint(['red', 'bold'], `${name} exceeds the budget.`);
  return `${paint(['green', 'bold'], `${name} holds the budget.`)} The error is ${formatError(error!)}, and ${formatError(maxError)} is allowed.`;
}

function provenance({ inputs, worst, error, verdict }: QuantizeReport): string[] {
  if (error === null || error === 0) return [];
  const samples = inputs.unseen
    ? `${formatNumber(inputs.judged)} of the ${inputs.description}, which the search did not see`
    : `the ${inputs.description}, which the search also used`;
  const figure = verdict === 'unchecked' ? `The error of that part is ${formatError(error)}. ` : '';
  const worstText =
    worst && inputs.judged > 1 ? ` The worst is ${worst.name}, with ${formatError(worst.error)}.` : '';
  const advice =
    inputs.origin === 'made-up' ? ['Real inputs (--data) give a figure that you can trust more.'] : [];
  return [`${figure}It was measured on the CPU, on ${samples}.${worstText}`, ...advice];
}

function summary({ nodes, casts, weightBytes }: QuantizeReport): string {
  const counts = [...groupBy(nodes, ({ precision }) => precision)]
    .sort(([, a], [, b]) => b.length - a.length)
    .flatMap(([precision, each]) =>
      precision ? `${formatNumber(each.length)} in ${PRECISION_NAMES[precision]}` : [],
    );
  return [
    `Nodes:   ${counts.join(', ')}, with ${formatCount(casts, 'new Cast')}`,
    `Weights: ${formatBytes(weightBytes.before)} before, ${formatBytes(weightBytes.after)} after`,
  ].join('\n');
}

/** One example for each kind of reason. Reasons of one kind differ only in their figures. */
function heldBack({ nodes }: QuantizeReport): string[] {
  const single = nodes.filter(({ precision }) => precision === 'fp32');
  const kinds = [...groupBy(single, ({ reason }) => reason.replace(/\d[\d.,e+-]*/g, '')).values()];
  if (!kinds.length) return [];
  const isMeasured = ([first]: NodePrecision[]) =>
    Number(/\d/.test(first!.reason.replace(/[BF][FP]\d+|16 bits/g, '')) || first!.overridden);
  kinds.sort((a, b) => isMeasured(b) - isMeasured(a) || b.length - a.length);
  const lines = kinds
    .slice(0, MOST_REASONS)
    .flatMap(([first, ...others]) => [
      `   ${printable(first!.name)}${others.length ? paint('dim', ` and ${formatNumber(others.length)} more`) : ''}`,
      paragraph(first!.reason, 6),
    ]);
  return [`${paint('bold', 'In FP32')} ${paint('dim', '(--all lists every node)')}`, ...lines];
}

function listed(nodes: readonly NodePrecision[]): string[] {
  return nodes.flatMap(({ name, precision, reason }) =>
    precision ? printable(`${PRECISION_NAMES[precision].padEnd(5)} ${name}: ${reason}`) : [],
  );
}

function tensorrtText({ tensorrt: { verdict, reason } }: QuantizeReport): string {
  const lead = {
    builds: 'TensorRT builds it. Its speed was not measured.',
    parses: 'TensorRT parses it. It was not built, and its speed was not measured.',
    unchecked: 'It was not checked with TensorRT.',
    blocked: '',
  }[verdict];
  return `${lead} ${reason}`.trim();
}
