/**
 * Runs two models side by side, a node at a time. The other model runs twice: once as it is, which gives each
 * tensor's error, and once with every node reading the reference's tensors, which gives the error that it adds.
 */
import { MAIN_SCOPE, type TensorId } from '../../../model/onnx/model-index.ts';
import { ErrorMeter } from '../../../runtime/measure/error-meter.ts';
import type { BodyWalk } from '../../../runtime/stepwise/body-walk.ts';
import { Pass } from '../../../runtime/stepwise/pass.ts';
import type { Step } from '../../../runtime/stepwise/plan.ts';
import type { Stepper } from '../../../runtime/stepwise/stepper.ts';
import {
  isIdentical,
  isValue,
  relabel,
  sameDims,
  tensorOf,
  valueOf,
} from '../../../runtime/stepwise/value.ts';
import type { Gap, Outcome, Value } from '../../../runtime/stepwise/value.ts';
import { BatchErrors, INCOMPARABLE, isInfinite } from './batch-errors.ts';
import type { Counterparts } from './counterparts.ts';
import { inputValues, type Feed } from './feed.ts';
import { NonFiniteTrace, type Overflows, type Source } from './non-finite.ts';
import { Stops, ValuesMeter } from './values-meter.ts';

/** What was found at one of the other model's tensors, over all batches. */
export interface TensorFindings {
  readonly error: ErrorMeter;
  readonly added: ErrorMeter;
  /** These are of the node on the reference's inputs. `isSpoiled` counts the padding too. */
  isSpoiled?: boolean;
  nonFiniteFrom?: Step;
  shapes?: readonly [expected: readonly number[], actual: readonly number[]];
  failure?: Gap;
}

export interface OutputFindings {
  readonly meter: ErrorMeter;
  shapes?: TensorFindings['shapes'];
  /** For some batch, this side had no value. */
  lackedBy?: 'reference' | 'other';
}

export class Comparer {
  readonly values: ValuesMeter;
  readonly otherStops: Stops;
  readonly tensors = new Map<TensorId, TensorFindings>();
  /** One for each of the counterparts' outputs. */
  readonly outputs: readonly OutputFindings[];
  readonly overflows: Overflows = new Map();
  /** Where the NaNs and infinities in the other model's outputs come from, each with the first such sample. */
  readonly sources = new Map<Step, Source & { readonly sample: number }>();

  constructor(
    readonly counterparts: Counterparts,
    readonly reference: Stepper,
    readonly other: Stepper,
  ) {
    this.values = new ValuesMeter(reference.plan);
    this.otherStops = new Stops(other.plan);
    this.outputs = counterparts.outputs.map(() => ({ meter: new ErrorMeter() }));
  }

  findingsAt(id: TensorId): TensorFindings {
    if (!this.tensors.has(id)) this.tensors.set(id, { error: new ErrorMeter(), added: new ErrorMeter() });
    return this.tensors.get(id)!;
  }

  /** `onStep` is called before each step of either model. */
  async add(feed: Feed, onStep: (stepper: Stepper, step: Step) => void): Promise<void> {
    await new BatchComparison(this, feed, onStep).run();
  }
}

class BatchComparison {
  private readonly errors: BatchErrors;
  private readonly reference: Pass;
  private readonly bodies: BodyWalk;
  private readonly real: Pass;
  private readonly isolated: Pass;
  private readonly realTrace: NonFiniteTrace;
  private readonly isolatedTrace: NonFiniteTrace;
  /** The reference's tensors whose counterparts are still to come. */
  private readonly waiting = new Map<TensorId, Outcome>();
  /** The ends of the counterparts' outputs, which one of the two models may have in its midst. */
  private readonly kept: readonly [ReadonlySet<TensorId | null>, ReadonlySet<TensorId | null>];
  private referenceSteps = 0;

  constructor(
    private readonly comparer: Comparer,
    private readonly feed: Feed,
    private readonly onStep: (stepper: Stepper, step: Step) => void,
  ) {
    const { reference, other, counterparts, values, overflows } = comparer;
    const inputs = inputValues(reference.plan, feed);
    for (const [id, value] of inputs) values.record(id, value, feed);
    const otherInputs = other.plan.index.scopes[MAIN_SCOPE]!.inputs.map((id) => {
      const value = inputs.get(counterparts.inReference.get(id)!)!;
      const dtype = other.plan.types[id]!.dtype ?? value.dtype;
      return [id, dtype === value.dtype ? value : valueOf(tensorOf('', relabel(value, dtype)))] as const;
    });
    this.errors = new BatchErrors(reference.plan, feed);
    this.reference = new Pass(reference, inputs);
    this.bodies = values.bodyWalk(feed);
    this.real = new Pass(other, otherInputs);
    this.isolated = new Pass(other, otherInputs);
    this.realTrace = new NonFiniteTrace(this.real, overflows);
    this.isolatedTrace = new NonFiniteTrace(this.isolated, overflows);
    this.kept = [
      new Set(counterparts.outputs.map(([id]) => id)),
      new Set(counterparts.outputs.map(([, id]) => id)),
    ];
  }

  async run(): Promise<void> {
    const { reference, other, inReference } = this.comparer.counterparts;
    for (const step of other.steps) {
      for (const id of step.outputs) {
        const needed = reference.stepOf.get(inReference.get(id) ?? -1);
        if (needed) await this.advanceReference(needed.position + 1);
      }
      this.onStep(this.comparer.other, step);
      const hasSameInputs = step.inputs.every(
        (id) => other.weights.has(id) || this.real.get(id) === this.isolated.get(id),
      );
      const real = await this.real.run(step);
      const isolated = hasSameInputs ? real : await this.isolated.run(step);
      for (const [at, id] of step.outputs.entries()) await this.measure(step, id, real[at]!, isolated[at]!);
      this.real.leave(step, this.kept[1]);
      this.isolated.leave(step);
    }
    await this.advanceReference(reference.steps.length);
    this.measureOutputs();
  }

  private async advanceReference(until: number): Promise<void> {
    const { counterparts, values } = this.comparer;
    while (this.referenceSteps < until) {
      const step = counterparts.reference.steps[this.referenceSteps++]!;
      this.onStep(this.comparer.reference, step);
      for (const [at, outcome] of (await this.reference.run(step)).entries()) {
        const id = step.outputs[at]!;
        values.record(id, outcome, this.feed);
        if (counterparts.inOther.has(id)) this.waiting.set(id, outcome);
      }
      await this.bodies.inside(this.reference, step);
      this.reference.leave(step, this.kept[0]);
    }
  }

  private async measure(step: Step, id: TensorId, real: Outcome, isolated: Outcome): Promise<void> {
    const { counterparts, values, otherStops } = this.comparer;
    const counterpart = counterparts.inReference.get(id) ?? -1;
    const expected = this.waiting.get(counterpart);
    this.waiting.delete(counterpart);
    if (!isValue(real)) otherStops.note(real, this.feed);
    if (!isValue(expected)) {
      this.isolated.set(id, isolated);
      if (isValue(real)) await this.realTrace.follow(step, id, real, null);
      if (isValue(isolated)) await this.isolatedTrace.follow(step, id, isolated, null);
      return;
    }

    const findings = this.comparer.findingsAt(id);
    const { samples } = this.feed;
    const { lowest } = values.tallyOf(counterpart)!;
    const differenceOf = (actual: Value) => this.errors.between(counterpart, expected, actual, lowest);
    // Once it is the reference's own object, the next node need not run twice.
    const actual = isValue(real) && isIdentical(expected, real) ? expected : real;
    this.real.set(id, actual);
    const whole = isValue(actual) ? differenceOf(actual) : null;
    if (whole) {
      findings.error.addSamples(whole.squares, samples);
      await this.realTrace.follow(step, id, actual as Value, whole.isSpoiled());
    }

    if (isValue(isolated)) {
      const own = isolated === real ? whole! : differenceOf(isolated);
      findings.added.addSamples(own.squares, samples);
      findings.isSpoiled ||= this.realTrace.sourceOf(id)?.seenAt === id && own.isSpoiled();
      if (!sameDims(expected, isolated)) findings.shapes ??= [expected.dims, isolated.dims];
      await this.isolatedTrace.follow(step, id, isolated, isInfinite(own.squares) && own.isSpoiled());
      findings.nonFiniteFrom ??= this.isolatedTrace.sourceOf(id)?.step;
      this.isolatedTrace.forget(id);
    } else if (isolated.stage === 'run' && !isValue(real)) {
      findings.added.addSamples([INCOMPARABLE], samples);
      findings.failure ??= isolated;
    }
    // Not rounded to the other model's type: that rounding is this node's error, and not its readers'.
    const dtype = isValue(isolated)
      ? isolated.dtype
      : (counterparts.other.types[id]!.dtype ?? expected.dtype);
    this.isolated.set(id, relabel(expected, dtype));
  }

  private measureOutputs(): void {
    const { counterparts, outputs, sources } = this.comparer;
    const { samples } = this.feed;
    for (const [at, [id, counterpart]] of counterparts.outputs.entries()) {
      if (counterpart === null) continue;
      const [expected, actual, findings] = [this.reference.get(id), this.real.get(counterpart), outputs[at]!];
      if (!isValue(expected)) findings.lackedBy = 'reference';
      else if (!isValue(actual)) {
        findings.lackedBy = 'other';
        if (actual?.stage === 'run') findings.meter.addSamples([INCOMPARABLE], samples);
      } else {
        const { squares } = this.errors.between(id, expected, actual);
        findings.meter.addSamples(squares, samples);
        if (!sameDims(expected, actual)) findings.shapes ??= [expected.dims, actual.dims];
        const spoiled = squares.findIndex(({ difference }) => difference === Infinity);
        const source = spoiled < 0 ? undefined : this.realTrace.sourceOf(counterpart);
        if (source && !sources.has(source.step))
          sources.set(source.step, { ...source, sample: samples[spoiled]! });
      }
    }
  }
}
