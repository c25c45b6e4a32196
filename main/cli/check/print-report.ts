/** A check as text for a terminal: the verdict, then the blockers by cause. */
import { formatCount, formatNumber } from '../../../app/base/counts.ts';
import { groupBy } from '../../../app/base/group-by.ts';
import { formatDims } from '../../../app/runtime/profiles/shape-flags.ts';
import { releaseName, type Release } from '../../../app/runtime/tensorrt/installations/installation.ts';
import type { CheckReport, ReportedNode } from '../../../app/tasks/check/report.ts';
import type { Cause, NodeReference, NodeStatus } from '../../../app/tasks/check/result/contract.ts';
import { isWorthQuoting } from '../../../app/tasks/check/result/result.ts';
import { paint, printable, shownPath, wrap } from '../terminal.ts';

const SHOWN_PER_CAUSE = 4;
const SHOWN_INPUTS = 3;
const SHOWN_REASONS = 5;
const STAGE_NAMES = { file: 'file', parse: 'parser', build: 'builder' };
const STATUS_COLOURS = { supported: 'green', unsupported: 'red', unchecked: 'yellow' } as const;

export function paragraph(text: string, indent: number): string {
  return wrap(printable(text), indent);
}

function labelled(label: string, text: string, indent: number): string {
  return paragraph(`${label} ${text}`, indent).replace(label, paint('bold', label));
}

export function nodeText({ name, op, scope, index }: NodeReference): string {
  return printable(
    `${name ? `${name} (${op})` : `${op} #${index}`}${scope.length ? ` in ${scope.join(' > ')}` : ''}`,
  );
}

export function printReport(report: CheckReport): string {
  const sections = [
    headline(report),
    ...report.causes.map((cause, at) => printCause(cause, at + 1, report)),
    ...notes(report),
    report.nodes?.length ? nodeTable(report.nodes) : '',
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

function headline(report: CheckReport): string {
  const { counts, causes, tensorrt, verdict, parse, build } = report;
  const total = counts.supported + counts.unsupported + counts.unchecked;
  const library = tensorrt ? `  ${paint('dim', releaseName(tensorrt as Release))}` : '';
  const nodes = counts.unsupported
    ? `, ${formatNumber(counts.unsupported)} of ${formatCount(total, 'node')}`
    : '';
  const line = {
    blocked: `${paint(['red', 'bold'], 'Blocked')}: ${formatCount(causes.length, 'cause')}${nodes}`,
    unchecked: `${paint(['yellow', 'bold'], 'Unchecked')}: nothing was refused, but ${parse.outcome === 'unchecked' ? 'TensorRT gave no answer for some nodes' : 'the build gave no answer'}`,
    parses: `${paint(['green', 'bold'], 'Parses')}: ${formatCount(total, 'node')}. The builder may still refuse the model. Add --build to try it.`,
    builds: `${paint(['green', 'bold'], 'Builds')}: ${formatCount(total, 'node')}, in ${(build.milliseconds / 1000).toFixed(1)} s`,
  }[verdict];
  return `${paint('bold', shownPath(report.model))}${library}\n${line}`;
}

function printCause(cause: Cause, position: number, report: CheckReport): string {
  const blockers = cause.blockers.map((at) => report.blockers[at]!);
  const wrong = cause.modelIsWrong ? ', the model itself is wrong' : '';
  const lines = [
    `${paint('bold', `${position}. ${cause.title}`)}  ${paint('dim', `[${cause.rule}, ${STAGE_NAMES[cause.stage]}${wrong}]`)}`,
    paragraph(cause.explanation, 3),
  ];
  if (blockers.length > 1 && cause.ops.length)
    lines.push(paragraph(cause.ops.map(({ op, count }) => `${count} ${op}`).join(', '), 3));
  // One of each operator first, so that a few lines show the whole cause.
  const ops = new Set<string | undefined>();
  const firsts = blockers.filter(({ node }) => !ops.has(node?.op) && ops.add(node?.op));
  const shown = [...new Set([...firsts, ...blockers])].slice(
    0,
    blockers.length > SHOWN_PER_CAUSE + 1 ? SHOWN_PER_CAUSE : undefined,
  );
  const said = new Set([cause.explanation]);
  const once = (text: string) => !said.has(text) && said.add(text);
  for (const { node, explanation, upstream, source, tensors } of shown) {
    if (node) lines.push(`   - ${paint('cyan', nodeText(node))}`);
    else if (blockers.length > 1) lines.push(`   - ${paint('cyan', printable(tensors[0] ?? 'the model'))}`);
    // One that differs from the last only in its operator adds nothing to the line above.
    if (explanation !== cause.explanation && once(explanation.replaceAll(node?.op ?? '', '')))
      lines.push(paragraph(explanation, 5));
    if (upstream && once(upstream.text)) lines.push(paragraph(upstream.text, 5));
    if (source)
      lines.push(paint('dim', `     ${printable(`${source.file}:${source.line}  ${source.code}`.trim())}`));
  }
  if (shown.length < blockers.length)
    lines.push(paint('dim', `   … and ${blockers.length - shown.length} more; --json lists them all`));
  lines.push(labelled('What to do:', cause.advice, 3));
  const message = shown.map((each) => each.message).find(isWorthQuoting);
  if (message) lines.push(paint('dim', paragraph(`TensorRT said: ${message.replaceAll('\n', ' ')}`, 3)));
  return lines.join('\n');
}

function notes({ warnings, unchecked, renames, build, parse, usedVCPluginLibraries }: CheckReport): string[] {
  const sections = warnings.map(({ title, rule, explanation, advice }) =>
    [
      `${paint(['yellow', 'bold'], 'Warning:')} ${title}  ${paint('dim', `[${rule}]`)}`,
      paragraph(explanation, 3),
      labelled('What to do:', advice, 3),
    ].join('\n'),
  );
  if (unchecked.length) {
    const reasons = unchecked.toSorted((a, b) => b.count - a.count);
    const lines = reasons
      .slice(0, SHOWN_REASONS)
      .map(({ count, text }) => paragraph(`${formatCount(count, 'node')}: ${text}`, 3));
    const rest = reasons.slice(SHOWN_REASONS).reduce((sum, { count }) => sum + count, 0);
    if (rest) lines.push(`   ${formatCount(rest, 'node')} for other reasons; --nodes lists them`);
    sections.push([paint('bold', 'Not checked'), ...lines].join('\n'));
  } else if (parse.outcome === 'unchecked') sections.push(paragraph(parse.reason, 0));
  if (build.reason || build.profile.length) {
    const ranges = rangeLines(build.profile).map((line) => paragraph(line, 3));
    const title = ranges.length ? 'The trial build used these shapes (min / opt / max)' : 'The trial build';
    sections.push(
      [paint('bold', title), ...ranges, ...(build.reason ? [paragraph(build.reason, 3)] : [])].join('\n'),
    );
  }
  sections.push(...renames.map(({ explanation }) => labelled('Note:', explanation, 0)));
  if (usedVCPluginLibraries.length) {
    sections.push(
      labelled('Note:', `A version-compatible engine needs ${usedVCPluginLibraries.join(', ')}.`, 0),
    );
  }
  return sections;
}

/** A decoder has two caches for each layer, with the same shapes and numbered names. They share one line. */
function rangeLines(profile: CheckReport['build']['profile']): string[] {
  const ranges = profile.map(({ name, kind, min, opt, max, source }) => {
    const bounds = [...new Set([min, opt, max].map(formatDims))].join(' / ');
    const text = `${kind === 'values' ? 'values ' : ''}${bounds}${source === 'trial' ? ' (chosen by trtscope)' : ''}`;
    return { name, text };
  });
  const alike = groupBy(ranges, ({ name, text }) => `${name.replace(/\d+/g, '#')} ${text}`);
  return [...alike.values()].flatMap((group) =>
    group.length > SHOWN_INPUTS
      ? `${group[0]!.name} and ${group.length - 1} more like it: ${group[0]!.text}`
      : group.map(({ name, text }) => `${name}: ${text}`),
  );
}

function nodeTable(nodes: readonly ReportedNode[]): string {
  const status = (value: NodeStatus) => paint(STATUS_COLOURS[value], value.padEnd(11));
  const rows = nodes.flatMap((node) => [
    `${status(node.status)}  ${nodeText(node)}${node.reason ? paint('dim', `  ${printable(node.reason)}`) : ''}`,
    ...node.outputs.flatMap(({ name, tensorrt, dtype, shape }) => {
      const theirs = tensorrt ? `${tensorrt.dtype}[${tensorrt.shape.join(', ')}]` : '';
      const ours = shape ? `${dtype ?? '?'}[${shape.join(', ')}]` : '';
      const inferred = ours && ours !== theirs ? paint('dim', `  inferred ${printable(ours)}`) : '';
      return name ? `${' '.repeat(15)}${printable(name)}${theirs && `  ${theirs}`}${inferred}` : [];
    }),
  ]);
  return [paint('bold', 'Nodes, with the tensors that TensorRT gives them'), ...rows].join('\n');
}
