/** What the HTML page and the Markdown both say of a check. */
import { formatCount, formatNumber } from '../../base/counts.ts';
import { nodeLabel, type ModelIndex, type NodeId } from '../../model/onnx/model-index.ts';
import { formatDims } from '../../runtime/profiles/shape-flags.ts';
import { libraryName } from '../../runtime/tensorrt/installations/installation.ts';
import type { Blocker, Cause, CheckResult } from '../check/result/contract.ts';
import { isWorthQuoting, uncheckedReason } from '../check/result/result.ts';

export interface CheckedModel {
  /** The file's name without its folder, which is nobody else's business. */
  readonly name: string;
  readonly index: ModelIndex;
  readonly result: CheckResult;
}

export function answeredBy({ tensorrt }: CheckResult): string {
  return tensorrt ? libraryName(tensorrt) : 'No TensorRT';
}

export function headline({ verdict, causes, blockers }: CheckResult): string {
  if (verdict === 'blocked')
    return `Blocked: ${formatCount(causes.length, 'cause')}, ${formatCount(blockers.length, 'blocker')}`;
  return { parses: 'Parses', builds: 'Builds', unchecked: 'No full answer' }[verdict];
}

export function facts({ result }: CheckedModel): [string, string][] {
  const { parse, build, counts } = result;
  const stage = (outcome: string, reason: string) => (reason ? `${outcome}. ${reason}` : outcome);
  const outcomes = {
    parses: 'Parses',
    builds: 'Builds',
    blocked: 'Refused',
    unchecked: 'No full answer',
    'not-tried': 'Not tried',
  };
  const tally = Object.entries(counts).filter(([, count]) => count > 0);
  return [
    ['Library', answeredBy(result)],
    ['Parser', stage(outcomes[parse.outcome], parse.outcome === 'blocked' ? '' : parse.reason)],
    ['Builder', stage(outcomes[build.outcome], build.reason)],
    ['Nodes', tally.map(([status, count]) => `${formatNumber(count)} ${status}`).join(', ') || 'None'],
  ];
}

export function nodePath(index: ModelIndex, id: NodeId): string {
  const entry = index.nodes[id]!;
  return [...index.scopes[entry.scope]!.path, nodeLabel(entry)].join(' › ');
}

export function opsText({ ops }: Cause): string {
  return ops.map(({ op, count }) => (count > 1 ? `${count} × ${op}` : op)).join(', ');
}

/** The name and the operator of what a blocker blames, and what it says beyond its cause. */
export function blockerRow(
  index: ModelIndex,
  blocker: Blocker,
  cause: Cause,
): [name: string, op: string, detail: string] {
  const { node, tensors, explanation, upstream, source } = blocker;
  const detail = [
    explanation !== cause.explanation && explanation,
    upstream?.text,
    source && `From ${source.file}:${source.line}.`,
  ];
  const name =
    node === null
      ? tensors.map((id) => index.tensors[id]!.name).join(', ') || 'The model'
      : nodePath(index, node);
  return [name, node === null ? '' : index.nodes[node]!.node.op, detail.filter(Boolean).join(' ')];
}

/** The library's words for a cause. Those that differ only in a name or a number count as one. */
export function messagesOf({ blockers }: CheckResult, cause: Cause): string[] {
  const messages = cause.blockers.map((at) => blockers[at]!.message).filter(isWorthQuoting);
  const byPattern = new Map(
    messages.toReversed().map((message) => [message.replace(/\S*[\d/]\S*/g, ''), message]),
  );
  return [...byPattern.values()].reverse().slice(0, 3);
}

export const PROFILE_COLUMNS = ['Input', 'Min', 'Opt', 'Max', 'Chosen by'];

export function profileRows({ build }: CheckResult): string[][] {
  return build.profile.map(({ name, kind, min, opt, max, source }) => [
    kind === 'values' ? `${name} (values)` : name,
    ...[min, opt, max].map(formatDims),
    source === 'trial' ? 'the check' : 'the user',
  ]);
}

/** Each reason why nodes have no verdict, with the number of those nodes. */
export function uncheckedTally(result: CheckResult): [string, number][] {
  const tally = new Map<string, number>();
  result.nodeStates.forEach((_, node) => {
    const text = uncheckedReason(result, node)?.text;
    if (text) tally.set(text, (tally.get(text) ?? 0) + 1);
  });
  return [...tally].sort((a, b) => b[1] - a[1]);
}
