import type { ModelIndex, NodeEntry, NodeId } from '../../model/onnx/model-index.ts';
import type { Blocker, CheckResult } from '../check/result/contract.ts';
import { nodeStatus, tensorrtType, uncheckedReason } from '../check/result/result.ts';
import { CHANGES } from './changes.ts';
import type { Answer, Change, Difference } from './contract.ts';

const NO_BLOCKER = { rule: null, stage: null, message: null };

function refusal(result: CheckResult, { rule, stage, message, cause }: Blocker): Answer {
  const summary = `${result.causes[cause]!.title}${stage === 'build' ? ' (in the builder)' : ''}`;
  return { status: 'unsupported', summary, rule, stage, message };
}

function outputTypes(result: CheckResult, { outputs }: NodeEntry): (string | null)[] {
  return outputs.map((tensor) => {
    const type = tensorrtType(result, tensor);
    return type && `${type.dtype}[${type.shape.join(', ')}]`;
  });
}

function answerReader(result: CheckResult): (entry: NodeEntry) => Answer {
  const blockerOf = new Map<NodeId, Blocker>();
  // A node's own blocker is set last, so that it wins over one that it only shares in.
  for (const blocker of result.blockers) {
    for (const node of [...blocker.owners, ...blocker.relatedNodes]) blockerOf.set(node, blocker);
  }
  for (const blocker of result.blockers) if (blocker.node !== null) blockerOf.set(blocker.node, blocker);
  return (entry) => {
    const status = nodeStatus(result, entry.id);
    const blocker = blockerOf.get(entry.id);
    if (status === 'unsupported' && blocker) return refusal(result, blocker);
    const summary =
      uncheckedReason(result, entry.id)?.text ?? outputTypes(result, entry).filter(Boolean).join(', ');
    return { status, summary, ...NO_BLOCKER };
  };
}

function changeOf(answers: readonly Answer[]): Change | null {
  const [first, last] = [answers[0]!.status, answers.at(-1)!.status];
  if (first === 'unsupported' && last === 'supported') return 'fixed';
  if (first === 'supported' && last === 'unsupported') return 'broken';
  if (answers.some(({ status }) => status !== first)) return 'differs';
  return first === 'unsupported' ? 'blocked' : null;
}

/** A tensor that one parser keeps as weights has no type there, which is no difference in the result. */
function outputsDiffer(results: readonly CheckResult[], entry: NodeEntry): boolean {
  const types = results.map((result) => outputTypes(result, entry));
  return entry.outputs.some((_, at) => new Set(types.flatMap((each) => each[at] ?? [])).size > 1);
}

/** Blockers that blame no node, such as a refused input or a build that fails as a whole. */
function modelAnswers(results: readonly CheckResult[]): Answer[][] {
  const isNodeless = ({ node, relatedNodes }: Blocker) => node === null && relatedNodes.length === 0;
  const rules = new Set(
    results.flatMap(({ blockers }) => blockers.filter(isNodeless).map(({ rule }) => rule)),
  );
  return [...rules].map((rule) =>
    results.map((result): Answer => {
      const blocker = result.blockers.find((each) => isNodeless(each) && each.rule === rule);
      if (blocker) return refusal(result, blocker);
      // Another blocker may have stopped this side before it got that far.
      const passed = result.verdict === 'parses' || result.verdict === 'builds';
      return { status: passed ? 'supported' : 'unchecked', summary: 'Not reported', ...NO_BLOCKER };
    }),
  );
}

/** `results` has one entry per side, which is null where that side gave no answer. */
export function findDifferences(index: ModelIndex, results: readonly (CheckResult | null)[]): Difference[] {
  const answered = results.filter((result) => result !== null);
  if (answered.length < 2) return [];
  const differences: Difference[] = [];
  const add = (node: NodeId | null, change: Change | null, answers: readonly Answer[]) => {
    if (change)
      differences.push({
        node,
        change,
        answers: results.map((each) => each && answers[answered.indexOf(each)]!),
      });
  };

  for (const answers of modelAnswers(answered)) add(null, changeOf(answers), answers);
  const readers = answered.map(answerReader);
  for (const entry of index.nodes) {
    const answers = readers.map((read) => read(entry));
    add(entry.id, changeOf(answers) ?? (outputsDiffer(answered, entry) ? 'tensors' : null), answers);
  }
  return differences.sort((a, b) => CHANGES.indexOf(a.change) - CHANGES.indexOf(b.change));
}
