/** Builds trials, with sizes that fit them. */
import { makeModel, makeNode, tensorInfo } from '../../model/onnx/make.ts';
import type { NodeId } from '../../model/onnx/model-index.ts';
import type { GivenProfile } from '../../runtime/profiles/profile.ts';
import { BuildProgress, type Progress } from '../../runtime/tensorrt/engine/build-progress.ts';
import { describeCrash, type Crash } from '../../runtime/tensorrt/library/outcome.ts';
import type { NetworkPort } from '../../runtime/tensorrt/library/parse.ts';
import type { CheckContext } from './check-context.ts';
import { judge, type Judgement } from './judge.ts';
import { locateInLog } from './locate-in-log.ts';
import { cleanMessage, complainsOfNoGpu, errorText } from './noise.ts';
import type { CheckProgress, TrialInput } from './result/contract.ts';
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
    private readonly context: CheckContext,
    given: GivenProfile,
  ) {
    this.profiles = new TrialProfiles(context.checkState.facts, context.checkState.networkInputs, given);
  }

  judge(node: NodeId | null, { errors, crash, ranges }: BuildFailure): Judgement {
    const profile = this.profiles.ownRanges(ranges);
    return judge(this.context, { stage: 'build', message: errors, node, crash, profile });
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
    const { checkState } = this.context;
    const position = ({ errors }: BuildFailure) =>
      trial.nodes.indexOf(locateInLog(checkState.facts, errors).node ?? -1);
    const tried = new Set<string>();
    let furthest: BuildFailure | null = null;
    for (const choice of this.choices(trial)) {
      const key = JSON.stringify(this.profiles.rangesFor(ports, choice));
      if (tried.has(key)) continue;
      tried.add(key);
      this.settle(choice);
      this.context.tell({ stage: 'build', text, fraction: null }, 'news');
      const { failure, unfitBound } = await this.build(trial, ports, choice, (now) => {
        return { stage: 'build', text: `${text}: ${now.text}`, fraction: now.fraction };
      });
      if (!failure) {
        // Sizes that were bent until one of them fits are not the range that the model promises.
        if (unfitBound && furthest) continue;
        if (unfitBound && trial.stubs.size === 0)
          checkState.warnings.push(profileWarning(checkState.facts, unfitBound));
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
    this.context.tell(progress);
    return ports && (await this.build(piece, ports, choice)).failure;
  }

  /** Which inputs decide shapes is known only from a parse. Null when the piece has nothing to build. */
  async portsOf({ model }: Trial): Promise<readonly NetworkPort[] | null> {
    if (model.graph.outputs.length === 0) return null;
    const { value } = await this.context.queries.parse(model, { isProbe: true });
    return value?.errors.length === 0 ? value.inputs : null;
  }

  private *choices(trial: Trial): Generator<Choice> {
    if (this.settled) yield this.settled;
    yield* this.profiles.choices(trial.nodes);
  }

  private settle(choice: Choice): void {
    const { checkState } = this.context;
    this.settled = choice;
    checkState.build = {
      ...checkState.build,
      profile: this.profiles.rangesFor(this.profiles.ownPorts, choice),
    };
  }

  private async build(
    trial: Pick<Trial, 'model'>,
    ports: readonly NetworkPort[],
    choice: Choice,
    /** Words the builder's progress. A probe's is not shown. */
    report?: (now: Progress) => CheckProgress,
  ): Promise<Built> {
    const { queries } = this.context;
    const ranges = this.profiles.rangesFor(ports, choice);
    const progress = new BuildProgress();
    const { value, crash, log } = await queries.build(
      trial.model,
      ranges.length ? [ranges] : [],
      (event) => {
        if (report) this.context.tell(report(progress.add(event)));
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
