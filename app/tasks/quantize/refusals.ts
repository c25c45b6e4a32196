/** Asks TensorRT about a converted model, and tells what the conversion broke from what was broken before. */
import { indexModel, type ModelIndex, type NodeEntry } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { CheckOptions } from '../check/check-model.ts';
import type { Blocker, CheckResult } from '../check/result/contract.ts';
import type { Choice, Draft, Job } from './job/job.ts';
import { PRECISION_NAMES, type TensorRTAnswer } from './result/contract.ts';

/** `checkModel`, with everything else filled in. */
export type Check = (model: Model, depth: Pick<CheckOptions, 'build' | 'locate'>) => Promise<CheckResult>;

export interface Hearing {
  readonly answer: TensorRTAnswer;
  /** The nodes that must go back to FP32. Empty when that would not help. */
  readonly refused: ReadonlyMap<string, Choice>;
}

const answered = (verdict: TensorRTAnswer['verdict'], reason: string): Hearing => ({
  answer: { verdict, reason },
  refused: new Map(),
});

/** `checkGiven` is the verdict on the model before the conversion. `round` counts the earlier refusals. */
export async function askTensorRT(
  job: Job,
  draft: Draft,
  check: Check,
  checkGiven: (build: boolean) => Promise<CheckResult>,
  round: number,
): Promise<Hearing> {
  job.progress('Checking with TensorRT', null);
  const result = await check(draft.model, { build: true });
  if (result.verdict !== 'blocked')
    return answered(
      result.verdict,
      result.verdict === 'builds' ? '' : result.parse.reason || result.build.reason,
    );

  const given = await checkGiven(result.parse.outcome === 'parses');
  const before = indexModel(job.model);
  const index = indexModel(draft.model);
  const refusedBefore = new Set(given.blockers.map(({ node }) => before.nodes[node ?? -1]?.node.name));
  const isNew = ({ node, stage }: Blocker) =>
    given.verdict !== 'blocked' ||
    (stage === 'parse' && !refusedBefore.has(index.nodes[node ?? -1]?.node.name));
  const refused = new Map<string, Choice>();
  const lowered = (entry: NodeEntry) => (draft.choices.get(entry.node.name)?.precision ?? 'fp32') !== 'fp32';
  for (const blocker of result.blockers.filter(isNew)) {
    const suspects = suspectsOf(index, blocker, lowered);
    // The builder names one node at a time, and would refuse the others of its kind in turn.
    const kinds = new Set(blocker.stage === 'build' && round > 0 ? suspects.map(({ node }) => node.op) : []);
    for (const { node } of [
      ...suspects,
      ...index.nodes.filter((entry) => kinds.has(entry.node.op) && lowered(entry)),
    ]) {
      const type = PRECISION_NAMES[draft.choices.get(node.name)!.precision];
      refused.set(node.name, {
        precision: 'fp32',
        reason: `TensorRT refuses it in ${type}: ${wordsOf(blocker)}`,
      });
    }
  }
  const reason =
    given.verdict === 'blocked'
      ? `TensorRT refuses the model before the conversion too. ${given.blockers[0]!.explanation} Fix that first, and convert the fixed model.`
      : `TensorRT takes the model as it was given, and refuses its converted form: ${wordsOf(result.blockers[0]!)}`;
  return { answer: { verdict: 'blocked', reason }, refused };
}

/** The library's first complaint. Our explanation would speak of a fault in the model, and the model has none. */
function wordsOf({ message, explanation }: Blocker): string {
  const lines = message.split('\n');
  const first = lines.find((line) => !line.startsWith('Invalid Node')) || explanation;
  return /API Usage Error \((?:\(.*?\) \[\w+\]: )?(.*)\)$/.exec(first)?.[1] ?? first;
}

/** The lowered nodes that are nearest to the blocker. */
function suspectsOf(
  index: ModelIndex,
  blocker: Blocker,
  lowered: (entry: NodeEntry) => boolean,
): NodeEntry[] {
  const named = blocker.node === null ? blocker.relatedNodes : [blocker.node];
  const seen = new Set(named);
  for (let ring = [...named]; ring.length;) {
    const entries = ring.map((id) => index.nodes[id]!);
    if (entries.some(lowered)) return entries.filter(lowered);
    const around = entries.flatMap(({ inputs, outputs, bodies }) => [
      ...bodies.flatMap((body) => index.scopes[body]!.nodes),
      ...inputs.flatMap((id) => index.tensors[id]?.producer ?? []),
      ...outputs.flatMap((id) => index.tensors[id]?.readers ?? []),
    ]);
    ring = around.filter((id) => !seen.has(id) && seen.add(id));
  }
  return [];
}
