/** Applies, proves and checks again, until nothing more applies. */
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { CheckOptions } from '../check/check-model.ts';
import type { CheckResult } from '../check/result/contract.ts';
import { FIXES } from './catalogue.ts';
import type { Offers } from './contract.ts';
import type { FixLabel } from './definition/fix-info.ts';
import type { Fix } from './definition/fix.ts';
import { targetsOf, type NumberedTarget, type Planner, type Refusal } from './plan-fix.ts';
import type { Prover } from './proof/prover.ts';
import { tryChange, type Attempt, type ProofPolicy } from './try-change.ts';

export type CheckDepth = Pick<CheckOptions, 'build' | 'locate'>;

export interface FixAllOptions extends ProofPolicy {
  /** `checkModel`, with everything else filled in. */
  readonly check: (model: Model, depth: CheckDepth) => Promise<CheckResult>;
  readonly planner: Planner;
  readonly prover: Prover;
  /** The labels that the user accepts besides `exact`. */
  readonly consent?: readonly FixLabel[];
  readonly fixes?: readonly Fix[];
  readonly onProgress?: (text: string) => void;
}

export interface FixAllResult {
  readonly model: Model;
  /** Everything that was tried, in order. */
  readonly attempts: readonly Attempt[];
  /** The verdict on `model`. */
  readonly check: CheckResult;
  /** What could still be done about its blockers, with more consent. */
  readonly remaining: Offers;
}

/** The builder shows one blocker at a time, so there may be many rounds; a pair of fixes that undo each other must end too. */
const MAX_ROUNDS = 40;

export async function fixAll(original: Model, options: FixAllOptions): Promise<FixAllResult> {
  const { planner, consent = [], onProgress } = options;
  const usable = new Set(
    (options.fixes ?? FIXES).filter(({ label }) => label === 'exact' || consent.includes(label)),
  );
  const check = async (model: Model) => {
    onProgress?.('Checking with the parser');
    const parsed = await options.check(model, {});
    if (parsed.verdict !== 'parses') return parsed;
    onProgress?.('Checking with the builder');
    const built = await options.check(model, { build: true, locate: false });
    if (built.verdict === 'builds' || built.build.builds === 0) return built;
    // Finding the node takes many builds, and some fixes need only the message.
    const { offers } = await planner.offers(model, targetsOf(indexModel(model), built.blockers));
    if (offers.some(({ id }) => [...usable].some((fix) => fix.id === id))) return built;
    onProgress?.('Finding what the builder refuses');
    return options.check(model, { build: true });
  };
  const attempts: Attempt[] = [];
  let [model, verdict] = [original, await check(original)];
  for (
    let round = 0;
    round < MAX_ROUNDS && verdict.blockers.length + needingDriver(verdict).length;
    round++
  ) {
    const tried = await applyRound(model, verdict, usable, options);
    const next = tried.findLast(({ step }) => step.kept)?.model;
    const nextVerdict = next && (await check(next));
    if (!next || !nextVerdict) {
      attempts.push(...tried);
      break;
    }
    // After inlining the same nodes are refused, and the next round mends them.
    const isPrepared = tried.some(
      ({ step }) => step.kept && FIXES.find(({ id }) => id === step.id)?.prepares,
    );
    if (!isPrepared && signature(next, nextVerdict) === signature(model, verdict)) {
      attempts.push(...tried.map(unhelpful));
      for (const fix of usable) if (tried.some(({ step }) => step.id === fix.id)) usable.delete(fix);
      continue;
    }
    attempts.push(...tried);
    [model, verdict] = [next, nextVerdict];
  }
  // The rounds stop at the parser's blockers. Those of the builder, such as NonMaxSuppression, belong in the report too.
  if (verdict.parse.outcome === 'blocked') {
    onProgress?.('Checking the rest with the builder');
    verdict = await options.check(model, { build: true });
  }
  const remaining = await planner.offers(model, targetsOf(indexModel(model), verdict.blockers));
  const offers = remaining.offers.filter(
    ({ id }) => !attempts.some(({ step }) => step.id === id && !step.kept),
  );
  return { model, attempts, check: verdict, remaining: { ...remaining, offers } };
}

/** Tries every usable fix on one verdict's blockers. One that is not kept leaves `usable`. */
async function applyRound(
  start: Model,
  verdict: CheckResult,
  usable: Set<Fix>,
  options: FixAllOptions,
): Promise<Attempt[]> {
  const attempts: Attempt[] = [];
  let [model, targets] = [
    start,
    targetsOf(indexModel(start), [...verdict.blockers, ...needingDriver(verdict)]),
  ];
  for (const fix of usable) {
    const { change, blockers } = await options.planner.plan(fix, model, targets);
    if (!change) continue;
    options.onProgress?.(`Proving: ${fix.title}`);
    const attempt = await tryChange(options.prover, fix, model, change, options);
    attempts.push(attempt);
    if (!attempt.step.kept) {
      usable.delete(fix);
      continue;
    }
    const mended = new Set(blockers);
    model = change.model;
    targets = foundAgain(
      model,
      // A failure that names no node may have several causes.
      targets.filter(({ blocker, entry }) => !entry || !mended.has(blocker)),
    );
  }
  return attempts;
}

/** TensorRT-RTX has RoiAlign only as a plugin that needs a driver. Written out, it builds on any machine. */
function needingDriver({ nodeStates, uncheckedReasons }: CheckResult): Refusal[] {
  return nodeStates.flatMap((state, node) => {
    const reason = uncheckedReasons[state - 2];
    return reason?.kind === 'needs-gpu'
      ? { stage: 'parse', rule: '', message: reason.text, node, relatedNodes: [] }
      : [];
  });
}

/** An edit renumbers the nodes, but those that it leaves alone remain the same objects. */
function foundAgain(model: Model, targets: readonly NumberedTarget[]): NumberedTarget[] {
  const entries = new Map(indexModel(model).nodes.map((entry) => [entry.node, entry]));
  return targets.flatMap((target) => {
    const entry = target.entry && entries.get(target.entry.node);
    return entry === undefined ? [] : [{ ...target, entry }];
  });
}

/** Equal for two models that TensorRT refuses in the same places for the same reasons. */
function signature(model: Model, verdict: CheckResult): string {
  const blockers = [...verdict.blockers, ...needingDriver(verdict)];
  const { nodes } = indexModel(model);
  // Without a node, only the words tell two failures apart. Layer numbers in them shift with every edit.
  const placeOf = ({ node, message }: Refusal) =>
    node === null
      ? [message.replace(/(?<=Layer\* )\d+/g, '')]
      : [nodes[node]!.node.op, nodes[node]!.node.outputs[0]];
  return JSON.stringify(
    blockers.map((blocker) => [blocker.stage, blocker.rule, ...placeOf(blocker)].join()).sort(),
  );
}

function unhelpful(attempt: Attempt): Attempt {
  const rejection = attempt.step.rejection || 'TensorRT still refuses the same nodes.';
  return { ...attempt, step: { ...attempt.step, kept: false, rejection } };
}
