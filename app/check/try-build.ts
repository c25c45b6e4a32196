/** Tries a build. When it fails, finds the node at fault, leaves it out, and goes on to the next. */
import { BuildProgress } from '../build/build-progress.ts';
import type { GivenProfile } from '../build/profile.ts';
import { MAIN_SCOPE, type NodeId } from '../onnx/model-index.ts';
import { sizesOf } from '../shapes/expr/expr.ts';
import type { Crash } from '../tensorrt/outcome.ts';
import type { NetworkPort } from '../tensorrt/parse.ts';
import { firstFailing } from './bisect.ts';
import type { Blocker, CheckProgress, TrialInput } from './contract.ts';
import { findBlockers } from './find-blockers.ts';
import type { Inquiry } from './inquiry.ts';
import { doubtAbout, judge, record, type Judgement } from './judge.ts';
import { likeNodes } from './like-nodes.ts';
import { locateInLog } from './locate-in-log.ts';
import { cleanMessage, complainsOfNoGpu, errorText, fingerprint } from './noise.ts';
import { wholeTrial } from './parse-whole.ts';
import { OUT_OF_MEMORY } from './rules/failures.ts';
import { PROFILE_VIOLATION } from './rules/shapes.ts';
import { TrialProfiles, type Choice } from './trial-profile.ts';
import { cutProbe, cutTrial, type Trial } from './trial.ts';

/** Failures that a stub or a guess may have caused. Each costs a build, and says nothing of the model. */
const MAX_DOUBTFUL = 8;

interface Failure {
  /** The builder's errors as they came. */
  readonly errors: string;
  readonly crash?: Crash;
  readonly lacksGpu: boolean;
  readonly ranges: readonly TrialInput[];
  readonly choice: Choice;
}

/** Each profile is tried in turn, until one does not build. */
export async function tryBuild(inquiry: Inquiry, profiles: readonly GivenProfile[]): Promise<void> {
  for (const given of profiles.length ? profiles : [[]]) {
    await new BuildSearch(inquiry, given).run();
    if (inquiry.ledger.build.outcome !== 'builds') break;
  }
}

class BuildSearch {
  private readonly ledger;
  private profiles: TrialProfiles;
  private choice: Choice | null = null;
  /** Left out without being blamed. */
  private readonly doubtful = new Set<NodeId>();
  private openQuestion = '';

  constructor(
    private readonly inquiry: Inquiry,
    private readonly given: GivenProfile,
  ) {
    this.ledger = inquiry.ledger;
    this.profiles = new TrialProfiles(this.ledger.facts, this.ledger.networkInputs, given);
  }

  async run(): Promise<void> {
    const { ledger } = this;
    const isWhole = ledger.findings.length === 0 && ledger.answers.setAside.size === 0;
    const built = isWhole ? await this.buildWhole() : await this.buildRest();
    const blocked = ledger.findings.some(({ stage }) => stage === 'build');
    let reason = this.openQuestion;
    if (!reason && built && (blocked || !isWhole))
      reason = 'The rest of the model builds, without the nodes that were refused or not checked.';
    const outcome = blocked ? 'blocked' : isWhole && !reason ? 'builds' : 'unchecked';
    ledger.build = { ...ledger.build, outcome, reason };
  }

  private async buildWhole(): Promise<boolean> {
    const { inquiry, ledger } = this;
    const asItIs = ledger.facts;
    const trial = wholeTrial(asItIs);
    const failure = await this.buildFitting(trial, ledger.networkInputs, 'Building');
    if (!failure) return true;
    if (asItIs.index.scopes.length > 1) {
      await findBlockers(inquiry, null);
      this.profiles = new TrialProfiles(ledger.facts, ledger.networkInputs, this.given);
    }
    if (ledger.facts.working.sameIds) return (await this.handle(this.cut(), failure)) && this.buildRest();
    const built = await this.buildRest();
    if (ledger.findings.length === 0 && !this.openQuestion) {
      // It fails only with its functions in place.
      const refusal = {
        stage: 'build',
        message: failure.errors,
        crash: failure.crash,
        node: locateInLog(asItIs, failure.errors).node,
      } as const;
      record(inquiry, judge(inquiry, refusal, asItIs), 'log');
    }
    return built;
  }

  /** Resolves to whether what is left of the model builds. */
  private async buildRest(): Promise<boolean> {
    for (;;) {
      const trial = this.cut();
      const ports = await this.portsOf(trial);
      if (!ports) return false;
      const failure = await this.buildFitting(trial, ports, 'Building the rest of the model');
      if (!failure) return true;
      if (!(await this.handle(trial, failure))) return false;
    }
  }

  /** Resolves to whether the search can go on. */
  private async handle(trial: Trial, failure: Failure): Promise<boolean> {
    const { errors, crash } = failure;
    if (failure.lacksGpu)
      return this.giveUp('This build needs an NVIDIA GPU and its driver, and this machine has none.');
    const ofNoNode =
      OUT_OF_MEMORY.test(errors) ||
      crash?.cause === 'SIGKILL' ||
      /must have at least one output/.test(errors);
    const { node, foundBy, related } = ofNoNode ? NOWHERE : await this.locate(trial, failure);
    const judgement = this.judge(node, failure);
    const doubt = this.doubt(judgement, trial, failure);
    if (doubt) {
      this.giveUp(doubt);
      return node !== null && this.doubtful.add(node).size < MAX_DOUBTFUL;
    }
    record(this.inquiry, judgement, foundBy, related);
    this.inquiry.tell({ stage: 'build', text: 'Looking for more', fraction: null }, 'news');
    if (node !== null && !PROFILE_VIOLATION.test(errors))
      await this.probeLikeNodes(node, judgement, trial, failure);
    return node !== null;
  }

  private judge(node: NodeId | null, { errors, crash, ranges }: Failure): Judgement {
    return judge(this.inquiry, {
      stage: 'build',
      message: errors,
      node,
      crash,
      profile: this.profiles.ownRanges(ranges),
    });
  }

  /** Why a failure may be the doing of the trial, and not of the model. */
  private doubt(judgement: Judgement, trial: Trial, { errors, ranges }: Failure): string | null {
    const { evidence } = judgement;
    if (trial.stubs.size && !evidence.entry && !OUT_OF_MEMORY.test(errors))
      return 'The rest of the model could not be built with stubs for the refused nodes.';
    const stubbed = doubtAbout(judgement, trial);
    if (stubbed) return `${evidence.nodeName(evidence.entry!.id)} was not built. ${stubbed.text}`;
    if (!PROFILE_VIOLATION.test(errors)) return null;
    const guesses = new Map(
      ranges.flatMap((range) =>
        range.source === 'trial' ? [[this.profiles.tensorOf(range), range] as const] : [],
      ),
    );
    const isGuess = (id: number) =>
      guesses.get(id)?.kind === 'values' ||
      (guesses.has(id) && trial.stubs.has(id) && !this.followsInputs(id));
    const guess = evidence.entry
      ? evidence.traceUp(evidence.inputs, isGuess)
      : ([...guesses.keys()].find(isGuess) ?? null);
    if (guess === null) return null;
    if (trial.stubs.has(guess))
      return `Not all of the rest was built: the size of ${evidence.name(guess)} is not known.`;
    return `The values of the input ${evidence.name(guess)} decide a shape, and none that were tried fit. Give them with --optShapes.`;
  }

  private followsInputs(tensor: number): boolean {
    return this.ledger.facts.inferred(tensor).shape?.every((dim) => sizesOf(dim).length === 0) ?? false;
  }

  private giveUp(reason: string): false {
    this.openQuestion ||= reason;
    return false;
  }

  private async locate(trial: Trial, failure: Failure): Promise<Place> {
    const { facts } = this.ledger;
    const clue = locateInLog(facts, failure.errors);
    if (clue.node !== null && trial.nodes.includes(clue.node))
      return { node: clue.node, foundBy: 'log', related: [] };
    const foundBy = failure.crash ? 'crash' : 'bisection';
    const node = await this.bisect(trial, MAIN_SCOPE, [], failure, clue.among);
    return { node, foundBy, related: clue.among.filter((id) => facts.index.nodes[id]) };
  }

  /**
   * The first node of a scope with which the failure comes back. For an If or a Loop, its bodies are then built
   * without it: if one of them fails in the same way, the fault is inside.
   */
  private async bisect(
    trial: Trial,
    scope: number,
    dropped: readonly NodeId[],
    failure: Failure,
    among: readonly NodeId[],
  ): Promise<NodeId | null> {
    const { facts } = this.ledger;
    const { nodes } = facts.index;
    const kept = new Set(trial.nodes);
    const members = scope === MAIN_SCOPE ? trial.top : facts.order(scope).order.filter((id) => kept.has(id));
    const withBodies = (id: NodeId) => [...nodes[id]!.bodies.flatMap((body) => facts.importOrder(body)), id];
    const after = (count: number) => [...dropped, ...members.slice(count).flatMap(withBodies)];
    const recurs = (without: readonly NodeId[], fraction: number | null) =>
      this.recurs(this.cut(new Set(without)), failure, fraction);
    const inRange = among.map((id) => members.indexOf(facts.ownersOf(id)[0] ?? id)).filter((at) => at >= 0);
    let [low, high] = [0, members.length];
    if (inRange.length) {
      // The fused layer's ends narrow the search, if the builder bears them out.
      const [first, last] = [Math.min(...inRange), Math.max(...inRange) + 1];
      if (last < high && (await recurs(after(last), null))) high = last;
      if (first > 0 && !(await recurs(after(first), null))) low = first;
    }
    const count = await firstFailing(low, high, (length, fraction) => recurs(after(length), fraction));
    const node = members[count - 1];
    if (node === undefined) return null;
    const { bodies } = nodes[node]!;
    for (const body of bodies) {
      const others = bodies.flatMap((other) => (other === body ? [] : facts.importOrder(other)));
      const without = [...after(count), node, ...others];
      if (await recurs(without, null)) return (await this.bisect(trial, body, without, failure, [])) ?? node;
    }
    return node;
  }

  /** Only the same failure counts: a cut can bring about others, which are no fault of the model. */
  private async recurs(piece: Trial, failure: Failure, fraction: number | null): Promise<boolean> {
    const text = `Looking for the node that ${failure.crash ? 'crashes' : 'fails in'} the builder`;
    const ports = await this.portsOf(piece);
    const again =
      ports && (await this.build(piece, ports, failure.choice, () => ({ stage: 'locate', text, fraction })));
    if (!again) return false;
    return failure.crash
      ? again.crash?.kind === failure.crash.kind
      : !again.crash && fingerprint(again.errors) === fingerprint(failure.errors);
  }

  /** A model with thirty attention layers would otherwise be bisected thirty times. */
  private async probeLikeNodes(
    node: NodeId,
    witness: Judgement,
    trial: Trial,
    { choice }: Failure,
  ): Promise<void> {
    const { facts, answers } = this.ledger;
    const text = `Building the other ${witness.evidence.op} nodes on their own`;
    for (const group of likeNodes(
      facts,
      node,
      trial.nodes.filter((id) => !answers.isLeftOut(id) && this.isNeeded(id)),
    )) {
      for (const id of group) {
        const probe = cutProbe(facts, id, true);
        const ports = probe && (await this.portsOf(probe));
        const failure =
          ports &&
          (await this.build(probe, ports, choice, () => ({ stage: 'locate', text, fraction: null })));
        const judgement = failure && this.judge(id, failure);
        if (judgement?.rule.id !== witness.rule.id || doubtAbout(judgement, probe!)) break;
        record(this.inquiry, judgement, 'probe');
      }
    }
  }

  /** The builder drops a node that no output needs, so it cannot be a blocker. */
  private isNeeded(node: NodeId): boolean {
    return this.ledger.facts.neededNodes().has(node);
  }

  /** Builds with the likeliest sizes. While they only break the shapes, tries others. */
  private async buildFitting(
    trial: Trial,
    ports: readonly NetworkPort[],
    text: string,
  ): Promise<Failure | null> {
    const { ledger, profiles } = this;
    const position = ({ errors }: Failure) =>
      trial.nodes.indexOf(locateInLog(ledger.facts, errors).node ?? -1);
    const tried = new Set<string>();
    let furthest: Failure | null = null;
    const earlier = this.choice;
    const choices = (function* () {
      if (earlier) yield earlier;
      yield* profiles.choices(trial.nodes);
    })();
    const settle = (choice: Choice) => {
      this.choice = choice;
      ledger.build = { ...ledger.build, profile: profiles.rangesFor(profiles.ownPorts, choice) };
    };
    for (const choice of choices) {
      const key = JSON.stringify(profiles.rangesFor(ports, choice));
      if (tried.has(key)) continue;
      tried.add(key);
      settle(choice);
      this.inquiry.tell({ stage: 'build', text, fraction: null }, 'news');
      const failure = await this.build(trial, ports, choice, (now) => ({
        stage: 'build',
        text: `${text}: ${now.text}`,
        fraction: now.fraction,
      }));
      if (!failure) return null;
      if (!PROFILE_VIOLATION.test(failure.errors)) {
        // Larger sizes can fail for being large, which says less than the violation that led to them.
        if (!furthest || !(OUT_OF_MEMORY.test(failure.errors) || /volume exceeds/.test(failure.errors)))
          return failure;
      } else if (!furthest || position(failure) > position(furthest)) furthest = failure;
    }
    settle(furthest!.choice);
    return furthest;
  }

  private async build(
    trial: Trial,
    ports: readonly NetworkPort[],
    choice: Choice,
    describe: (now: { text: string; fraction: number | null }) => CheckProgress,
  ): Promise<Failure | null> {
    const ranges = this.profiles.rangesFor(ports, choice);
    const progress = new BuildProgress();
    const { value, crash, log } = await this.inquiry.oracle.build(
      trial.model,
      ranges.length ? [ranges] : [],
      (event) => {
        this.inquiry.tell(describe(progress.add(event)));
      },
    );
    if (value?.planBytes) return null;
    const errors = errorText(log);
    const lacksGpu = !crash && complainsOfNoGpu(log) && cleanMessage(errors) === '';
    return { errors, crash: crash ?? undefined, lacksGpu, ranges, choice };
  }

  /** Which inputs decide shapes is known only from a parse. Null when the piece has nothing to build. */
  private async portsOf({ model }: Trial): Promise<readonly NetworkPort[] | null> {
    if (model.graph.outputs.length === 0) return null;
    const { value } = await this.inquiry.oracle.parse(model, { isProbe: true });
    return value?.errors.length === 0 ? value.inputs : null;
  }

  private cut(alsoLeaveOut?: ReadonlySet<NodeId>): Trial {
    const { facts, answers } = this.ledger;
    const leaveOut = (id: NodeId) =>
      answers.isLeftOut(id) || this.doubtful.has(id) || !!alsoLeaveOut?.has(id);
    return cutTrial(facts, { ...answers, leaveOut, forBuild: true });
  }
}

interface Place {
  readonly node: NodeId | null;
  readonly foundBy: Blocker['foundBy'];
  readonly related: readonly NodeId[];
}

const NOWHERE: Place = { node: null, foundBy: 'log', related: [] };
