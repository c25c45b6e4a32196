/** Tries a build. When it fails, finds the node at fault, leaves it out, and goes on to the next. */
import { sourcesOf } from '../../model/onnx/ancestry.ts';
import type { NodeId, TensorId } from '../../model/onnx/model-index.ts';
import { predecessors } from '../../model/onnx/node-order.ts';
import { sizesOf } from '../../model/shapes/expr/expr.ts';
import type { GivenProfile } from '../../runtime/profiles/profile.ts';
import { describeCrash } from '../../runtime/tensorrt/library/outcome.ts';
import type { CheckContext } from './check-context.ts';
import { findBlockers } from './find-blockers.ts';
import { doubtAbout, judge, record, type Judgement } from './judge.ts';
import { likeNodes } from './like-nodes.ts';
import { FailureLocator, isSame, type Place } from './locate-build-failure.ts';
import { locateInLog } from './locate-in-log.ts';
import { wholeTrial } from './parse-whole.ts';
import { TrialBuilder, type BuildFailure } from './trial-builder.ts';
import { cutNeighbourhood, cutProbe, cutTrial, type Trial } from './trial.ts';

/** Failures that a stub or a guess may have caused. Each costs builds, and says nothing of the model. */
const MAX_DOUBTFUL = 4;

const VAGUE = new Set(['internal-error', 'unrecognized', 'tensorrt-crash']);
const OF_THE_SIZES = new Set(['bad-profile', 'tensor-too-large']);
const OF_NO_NODE = new Set(['out-of-memory', 'no-outputs']);

/** Each profile is tried in turn, until one does not build. */
export async function tryBuild(
  context: CheckContext,
  profiles: readonly GivenProfile[],
  locate = true,
): Promise<void> {
  for (const given of profiles.length ? profiles : [[]]) {
    await new BuildSearch(context, given, locate).run();
    if (context.checkState.build.outcome !== 'builds') break;
  }
}

class BuildSearch {
  private readonly checkState;
  private builder: TrialBuilder;
  /** Left out without being blamed. */
  private readonly doubtful = new Set<NodeId>();
  private openQuestion = '';

  constructor(
    private readonly context: CheckContext,
    private readonly given: GivenProfile,
    private readonly locate: boolean,
  ) {
    this.checkState = context.checkState;
    this.builder = new TrialBuilder(context, given);
  }

  async run(): Promise<void> {
    const { checkState } = this;
    const isWhole = checkState.findings.length === 0 && checkState.answers.setAside.size === 0;
    const built = isWhole ? await this.buildWhole() : await this.buildRest();
    const blocked = checkState.findings.some(({ stage }) => stage === 'build');
    let reason = this.openQuestion;
    if (!reason && built && (blocked || !isWhole)) {
      reason = 'The rest of the model builds, without the nodes that were refused or not checked.';
    } else if (!reason && !blocked && !built)
      reason = 'Nothing is left to build without the nodes that were refused or not checked.';
    checkState.build = {
      ...checkState.build,
      outcome: blocked ? 'blocked' : reason ? 'unchecked' : 'builds',
      reason,
    };
  }

  private async buildWhole(): Promise<boolean> {
    const { context, checkState } = this;
    const asItIs = checkState.facts;
    const failure = await this.builder.buildFitting(
      wholeTrial(asItIs.index),
      checkState.networkInputs,
      'Building',
    );
    if (!failure) return true;
    if (asItIs.index.scopes.length > 1) {
      await findBlockers(context, null);
      this.builder = new TrialBuilder(context, this.given);
    }
    if (checkState.facts.working.sameIds) return (await this.handle(this.cut(), failure)) && this.buildRest();
    const built = await this.buildRest();
    if (checkState.findings.length === 0 && !this.openQuestion) {
      // It fails only with its functions in place.
      const { errors: message, crash } = failure;
      record(
        context,
        judge(context, { stage: 'build', message, crash, node: locateInLog(asItIs, message).node }, asItIs),
        'log',
      );
    }
    return built;
  }

  /** Resolves to whether what is left of the model builds. */
  private async buildRest(): Promise<boolean> {
    for (;;) {
      const trial = this.cut();
      const ports = await this.builder.portsOf(trial);
      if (!ports) return false;
      const failure = await this.builder.buildFitting(trial, ports, 'Building the rest of the model');
      if (!failure) return true;
      if (!(await this.handle(trial, failure))) return false;
    }
  }

  /** Resolves to whether the search can go on. */
  private async handle(trial: Trial, found: BuildFailure): Promise<boolean> {
    const { builder, context } = this;
    if (found.lacksGpu)
      return this.giveUp('This build needs an NVIDIA GPU and its driver, and this machine has none.');
    const { id: rule } = builder.judge(null, found).rule;
    const isVague = VAGUE.has(rule) || rule === 'no-kernel';
    const broken = isVague && (await builder.faultOfInstallation(found));
    if (broken) return this.giveUp(broken);
    const { node, foundBy, related, failure }: Place =
      !this.locate || OF_NO_NODE.has(rule)
        ? { node: null, foundBy: 'log', related: [], failure: found }
        : await new FailureLocator(this.checkState.facts, builder, (without) => this.cut(without)).locate(
            trial,
            found,
          );
    const judgement = builder.judge(node, failure);
    const doubt = this.doubt(judgement, trial, failure);
    if (doubt) {
      this.giveUp(doubt);
      return node !== null && this.doubtful.add(node).size < MAX_DOUBTFUL;
    }
    record(context, judgement, foundBy, related);
    // With sizes that are wrong, every later node would fail for the same reason.
    if (OF_THE_SIZES.has(judgement.rule.id)) return false;
    context.tell({ stage: 'build', text: 'Looking for more', fraction: null }, 'news');
    if (node !== null && !builder.mayBeOfSizes(failure))
      await this.probeLikeNodes(node, judgement, trial, failure);
    return node !== null;
  }

  /** Why a failure may be the doing of the trial, and not of the model. */
  private doubt(judgement: Judgement, trial: Trial, failure: BuildFailure): string | null {
    const { evidence, rule, diagnosis } = judgement;
    // Stubs of open size, or for shape arithmetic, have been seen to upset the builder far from where they are read.
    const isLoose = (id: TensorId) =>
      evidence.facts.natureOf(id) !== 'data' || evidence.facts.typeOf(id)!.shape.includes(-1);
    const upset =
      VAGUE.has(rule.id) && [...trial.stubs].some(([id, { kind }]) => kind === 'input' && isLoose(id));
    if (upset || (trial.stubs.size && !evidence.entry && !OF_NO_NODE.has(rule.id))) {
      const where = evidence.entry ? ` at ${evidence.nodeName(evidence.entry.id)}` : '';
      const how = failure.crash ? `The builder ${describeCrash(failure.crash)}.` : evidence.sentence;
      return `The rest of the model fails to build${where}, but the cause may be the inputs that replace the refused nodes: ${how}`;
    }
    const stubbed = doubtAbout(judgement, trial);
    if (stubbed) return `${evidence.nodeName(evidence.entry!.id)} was not built. ${stubbed.text}`;
    const ofSizes =
      this.builder.mayBeOfSizes(failure) || /^(loop-state-shape|if-branch-shapes)$/.test(rule.id);
    if (!ofSizes || diagnosis.atAnySize) return null;
    const guesses = failure.ranges.flatMap((range) => {
      const tensor = this.builder.profiles.tensorOf(range);
      const isGuess = range.kind === 'values' || (trial.stubs.has(tensor) && !this.followsInputs(tensor));
      return range.source === 'trial' && isGuess ? tensor : [];
    });
    const guess = evidence.entry
      ? evidence.traceUp(sourcesOf(evidence.facts.index, evidence.entry.id), (id) => guesses.includes(id))
      : (guesses[0] ?? null);
    if (guess === null) return null;
    if (trial.stubs.has(guess))
      return `Some of the other nodes were not built, because the size of ${evidence.name(guess)} is not known.`;
    return `The values of the input ${evidence.name(guess)} decide a shape, and none of the values that were tried fit. Give them with --optShapes.`;
  }

  private followsInputs(tensor: TensorId): boolean {
    return this.checkState.facts.inferred(tensor).shape?.every((dim) => sizesOf(dim).length === 0) ?? false;
  }

  private giveUp(reason: string): false {
    this.openQuestion ||= reason;
    return false;
  }

  /**
   * A model with thirty attention layers would otherwise be bisected thirty times. Each like node is built on its
   * own, or with the few nodes before it when the failure needs those.
   */
  private async probeLikeNodes(
    node: NodeId,
    witness: Judgement,
    trial: Trial,
    failure: BuildFailure,
  ): Promise<void> {
    const { facts, answers } = this.checkState;
    // The builder drops a node that no output needs, so that cannot be a blocker.
    const open = trial.nodes.filter((id) => !answers.isLeftOut(id) && facts.neededNodes().has(id));
    let groups = likeNodes(facts, node, open);
    if (groups.length === 0) return;
    const text = `Building the other ${witness.evidence.op} nodes on their own`;
    const refusalOf = async (id: NodeId, probe: Trial | null) => {
      const again =
        probe &&
        (await this.builder.failureOf(probe, failure.choice, { stage: 'locate', text, fraction: null }));
      const judgement = again && isSame(again, failure) ? this.builder.judge(id, again) : null;
      return judgement?.rule.id === witness.rule.id && !doubtAbout(judgement, probe!) ? judgement : null;
    };
    let probeOf = (id: NodeId) => cutProbe(facts, id, true);
    if (!(await refusalOf(node, probeOf(node)))) {
      probeOf = (id) => cutNeighbourhood(facts, answers, id);
      if (!(await refusalOf(node, probeOf(node)))) return;
      const feeders = (id: NodeId) =>
        predecessors(facts.index, id)
          .map((other) => facts.index.nodes[other]!.node.op)
          .join();
      groups = open
        .filter(
          (id) => facts.index.nodes[id]!.node.op === witness.evidence.op && feeders(id) === feeders(node),
        )
        .map((id) => [id]);
    }
    for (const group of groups) {
      for (const id of group) {
        const judgement = await refusalOf(id, probeOf(id));
        if (!judgement) break;
        record(this.context, judgement, 'probe');
      }
    }
  }

  private cut(alsoLeaveOut?: ReadonlySet<NodeId>): Trial {
    const { facts, answers } = this.checkState;
    const leaveOut = (id: NodeId) =>
      answers.isLeftOut(id) || this.doubtful.has(id) || !!alsoLeaveOut?.has(id);
    return cutTrial(facts, { ...answers, leaveOut, forBuild: true });
  }
}
