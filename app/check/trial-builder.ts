/** Builds trials, with sizes that fit them. */
import { BuildProgress, type Progress } from '../build/build-progress.ts';
import type { GivenProfile } from '../build/profile.ts';
import { makeModel, makeNode, tensorInfo } from '../onnx/make.ts';
import type { NodeId } from '../onnx/model-index.ts';
import { describeCrash, type Crash } from '../tensorrt/outcome.ts';
import type { NetworkPort } from '../tensorrt/parse.ts';
import type { CheckProgress, TrialInput } from './contract.ts';
import type { Inquiry } from './inquiry.ts';
import { judge, type Judgement } from './judge.ts';
import { locateInLog } from './locate-in-log.ts';
import { cleanMessage, complainsOfNoGpu, errorText } from './noise.ts';
import { isAboutSizes } from './rules/shapes.ts';
import { TrialProfiles, type Choice } from './trial-profile.ts';
import type { Trial } from './trial.ts';
import { profileWarning } from './warnings.ts';

export interface BuildFailure {
  /** The builder's errors as they came. */
  readonly errors: string;
  readonly crash?: Crash;
  readonly lacksGpu: boolean;
  readonly ranges: readonly TrialInput[];
  readonly choice: Choice;
}

interface Built {
  readonly failure: BuildFailure | null;
  /** The builder insists only on the opt sizes. Of the other two bounds it merely warns. */
  readonly unfitBound: string | undefined;
}

export class TrialBuilder {
  readonly profiles: TrialProfiles;
  private buildsAtAll = false;
  private settled: Choice | null = null;

  constructor(
    private readonly inquiry: Inquiry,
    given: GivenProfile,
  ) {
    this.profiles = new TrialProfiles(inquiry.ledger.facts, inquiry.ledger.networkInputs, given);
  }

  judge(node: NodeId | null, { errors, crash, ranges }: BuildFailure): Judgement {
    const profile = this.profiles.ownRanges(ranges);
    return judge(this.inquiry, { stage: 'build', message: errors, node, crash, profile });
  }

  /** Whether other sizes, or other values of a shape tensor, might not draw this failure. */
  mayBeOfSizes(failure: BuildFailure): boolean {
    return (
      isAboutSizes(failure.errors) ||
      /^(unrecognized|tensor-too-large)$/.test(this.judge(null, failure).rule.id)
    );
  }

  /** Tries the likeliest sizes, and others while only the sizes fail. Of those failures, the furthest is returned. */
  async buildFitting(
    trial: Trial,
    ports: readonly NetworkPort[],
    text: string,
  ): Promise<BuildFailure | null> {
    const { ledger } = this.inquiry;
    const position = ({ errors }: BuildFailure) =>
      trial.nodes.indexOf(locateInLog(ledger.facts, errors).node ?? -1);
    const tried = new Set<string>();
    let furthest: BuildFailure | null = null;
    for (const choice of this.choices(trial)) {
      const key = JSON.stringify(this.profiles.rangesFor(ports, choice));
      if (tried.has(key)) continue;
      tried.add(key);
      this.settle(choice);
      this.inquiry.tell({ stage: 'build', text, fraction: null }, 'news');
      const { failure, unfitBound } = await this.build(trial, ports, choice, (now) => {
        return { stage: 'build', text: `${text}: ${now.text}`, fraction: now.fraction };
      });
      if (!failure) {
        // Sizes that were bent until one of them fits are not the range that the model promises.
        if (unfitBound && furthest) continue;
        if (unfitBound && trial.stubs.size === 0)
          ledger.warnings.push(profileWarning(ledger.facts, unfitBound));
        return null;
      }
      if (this.mayBeOfSizes(failure)) {
        if (!furthest || position(failure) > position(furthest)) furthest = failure;
      } else if (!furthest || this.judge(null, failure).rule.id !== 'out-of-memory') return failure;
    }
    this.settle(furthest!.choice);
    return furthest;
  }

  /** What is wrong with TensorRT itself, when it cannot even build a single Relu. */
  async faultOfInstallation({ choice }: BuildFailure): Promise<string | null> {
    if (this.buildsAtAll) return null;
    const [inputs, outputs] = ['x', 'y'].map((name) => [tensorInfo(name, 'float32', [1, 8])]);
    const model = makeModel({ nodes: [makeNode('Relu', ['x'], ['y'])], inputs, outputs });
    const { failure } = await this.build({ model }, [], choice);
    this.buildsAtAll = !failure;
    if (!failure) return null;
    const said = failure.crash
      ? `It ${describeCrash(failure.crash)}.`
      : `It says: ${cleanMessage(failure.errors) || failure.errors}`;
    return `This TensorRT cannot build even a single Relu with these settings, so the fault is not the model's. Run "trtscope doctor". ${said}`;
  }

  /** Null also when the piece has nothing to build. */
  async failureOf(piece: Trial, choice: Choice, progress: CheckProgress): Promise<BuildFailure | null> {
    const ports = await this.portsOf(piece);
    this.inquiry.tell(progress);
    return ports && (await this.build(piece, ports, choice)).failure;
  }

  /** Which inputs decide shapes is known only from a parse. Null when the piece has nothing to build. */
  async portsOf({ model }: Trial): Promise<readonly NetworkPort[] | null> {
    if (model.graph.outputs.length === 0) return null;
    const { value } = await this.inquiry.oracle.parse(model, { isProbe: true });
    return value?.errors.length === 0 ? value.inputs : null;
  }

  private *choices(trial: Trial): Generator<Choice> {
    if (this.settled) yield this.settled;
    yield* this.profiles.choices(trial.nodes);
  }

  private settle(choice: Choice): void {
    const { ledger } = this.inquiry;
    this.settled = choice;
    ledger.build = { ...ledger.build, profile: this.profiles.rangesFor(this.profiles.ownPorts, choice) };
  }

  private async build(
    trial: Pick<Trial, 'model'>,
    ports: readonly NetworkPort[],
    choice: Choice,
    /** Words the builder's progress. A probe's is not shown. */
    report?: (now: Progress) => CheckProgress,
  ): Promise<Built> {
    const { oracle } = this.inquiry;
    const ranges = this.profiles.rangesFor(ports, choice);
    const progress = new BuildProgress();
    const { value, crash, log } = await oracle.build(
      trial.model,
      ranges.length ? [ranges] : [],
      (event) => {
        if (report) this.inquiry.tell(report(progress.add(event)));
      },
      !report,
    );
    const unfitBound = log.find(({ message }) => message.includes('not self-consistent'))?.message;
    if (value?.planBytes) return { failure: null, unfitBound };
    const errors = errorText(log);
    const lacksGpu = !crash && complainsOfNoGpu(log) && cleanMessage(errors) === '';
    return { failure: { errors, crash: crash ?? undefined, lacksGpu, ranges, choice }, unfitBound };
  }
}
