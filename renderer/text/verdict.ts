import type { CheckResult, Stage } from '../../app/tasks/check/result/contract.ts';
import type { Status } from '../components/status.tsx';
import { formatCount, formatNumber } from './format.ts';

export interface StageSummary {
  readonly status: Status;
  readonly running: boolean;
  /** A word or two: `Parses`, `Blocked`. */
  readonly headline: string;
  /** `3 causes, 63 of 772 nodes`; may be empty. */
  readonly extent: string;
  /** Why there is no full answer; may be empty. */
  readonly reason: string;
}

/** Counted as on the graph: a node that holds a refused one is refused too, and no node counts for both stages. */
function refusedByBuilder({ blockers }: CheckResult): number {
  const nodesOf = (isOfBuild: boolean) =>
    blockers.flatMap(({ stage, node, owners }) =>
      (stage === 'build') === isOfBuild ? owners.concat(node ?? []) : [],
    );
  const byParser = new Set(nodesOf(false));
  return new Set(nodesOf(true).filter((node) => !byParser.has(node))).size;
}

function extentOf(result: CheckResult, stages: readonly Stage[]): string {
  const blockers = result.blockers.filter(({ stage }) => stages.includes(stage));
  if (blockers.length === 0) return '';
  const causes = formatCount(new Set(blockers.map(({ cause }) => cause)).size, 'cause');
  const ofBuild = refusedByBuilder(result);
  const nodes = stages.includes('build') ? ofBuild : result.counts.unsupported - ofBuild;
  return nodes
    ? `${causes}, ${formatNumber(nodes)} of ${formatCount(result.nodeStates.length, 'node')}`
    : causes;
}

const QUIET = { running: false, extent: '', reason: '' };

export function parseSummary(result: CheckResult | null): StageSummary {
  if (!result) return { ...QUIET, status: 'pending', running: true, headline: 'Checking…' };
  const extent = extentOf(result, ['file', 'parse']);
  if (result.progress?.stage === 'parse') {
    return extent
      ? { ...QUIET, status: 'unsupported', running: true, headline: 'Blocked', extent: `${extent} so far` }
      : parseSummary(null);
  }
  const { outcome, reason } = result.parse;
  const nodes = formatCount(result.nodeStates.length, 'node');
  if (outcome === 'parses') return { ...QUIET, status: 'supported', headline: 'Parses', extent: nodes };
  if (outcome === 'blocked') {
    // With a TensorRT, `reason` is about the unchecked nodes, and would read as the cause of the blockers.
    return {
      ...QUIET,
      status: 'unsupported',
      headline: 'Blocked',
      extent,
      reason: result.tensorrt ? '' : reason,
    };
  }
  const { unchecked } = result.counts;
  const open = !result.tensorrt ? 'no TensorRT' : unchecked ? `${formatNumber(unchecked)} of ${nodes}` : '';
  return { ...QUIET, status: 'unchecked', headline: 'Unchecked', extent: open, reason };
}

/** `progress` is the store's: a build that started by itself has some while the parser's result stands. */
export function buildSummary(result: CheckResult | null, progress = result?.progress): StageSummary {
  if (progress && progress.stage !== 'parse') {
    const headline = progress.stage === 'build' ? 'Building…' : 'Locating the failure…';
    return { ...QUIET, status: 'pending', running: true, headline };
  }
  if (!result || result.build.outcome === 'not-tried') {
    return { ...QUIET, status: 'pending', headline: 'Build not tried', reason: result?.build.reason ?? '' };
  }
  const { outcome, reason } = result.build;
  if (outcome === 'builds') return { ...QUIET, status: 'supported', headline: 'Builds', reason };
  if (outcome === 'unchecked' && result.parse.outcome === 'blocked')
    return { ...QUIET, status: 'pending', headline: 'Not built as a whole', reason };
  if (outcome === 'unchecked') return { ...QUIET, status: 'unchecked', headline: 'Build unchecked', reason };
  return {
    ...QUIET,
    status: 'unsupported',
    headline: 'Build fails',
    extent: extentOf(result, ['build']),
    reason,
  };
}
