/** Proves the parts of a change on their own: each rewritten region, and each changed branch or loop body. */
import type { ProofHints } from '../../../model/edit/change.ts';
import type { Model, Node, Tensor } from '../../../model/onnx/model.ts';
import { judge, USUAL_MIN_COSINE, type Tolerance } from '../../../runtime/measure/judge.ts';
import type { Runner } from '../../../runtime/runner/runner.ts';
import { changedBodies, titleOf, type Body } from './bodies.ts';
import { Evidence, tellsSomething } from './evidence.ts';
import type { GraphSide } from './graph-side.ts';
import type { ModelPair } from './model-pair.ts';
import { cutToCounts } from './padded-results.ts';
import { batchesOf, findRegions, type Region } from './regions.ts';
import { Steering, withoutSuppression } from './steered-selections.ts';
import { named, translatedFeed, comparable } from './translation.ts';
import { variedFeeds, withFullMasks } from './varied-inputs.ts';

/** The old model's tensors in one run, by name. */
export type Recording = ReadonlyMap<string, Tensor>;

export interface Parts {
  readonly regions: readonly Region[];
  readonly bodies: readonly Body[];
  /** The old model's tensors that they start from. */
  readonly seams: readonly string[];
}

export interface PartOptions {
  readonly load: (model: Model, isNew: boolean) => Runner;
  readonly signal?: AbortSignal;
  readonly hints: ProofHints;
  readonly tolerance: Tolerance;
  /** Whether a result may have grown to a fixed size. */
  readonly mayPad: boolean;
  readonly deadBranches: ReadonlyMap<Node, string>;
  /** Whether the change copies nodes out of functions. An If among them is new here, but was not rewritten. */
  readonly inlines: boolean;
}

/** Made-up values are larger than the model's own, and less forgiving of another order of operations. */
const VARIED_SLACK = 10;
const MOST_VARIED_ROUNDING = 0.05;
/** Where a region rounds to whole levels, a value on the edge between two may go either way. */
const EDGE_CASES: Tolerance = { error: 1e-3 };
const MAGNIFIED: Tolerance = { minCosine: USUAL_MIN_COSINE };

export class PartProver {
  /** The first difference that was found. Nothing more is run after it. */
  fault: string | null = null;
  /** The first part that could not be shown to agree. */
  gap: string | null = null;
  regionCount = 0;
  bodyCount = 0;

  constructor(private readonly options: PartOptions) {}

  partsOf(pair: ModelPair): Parts {
    const regions = pair.isExact ? findRegions(pair) : [];
    const bodies = changedBodies(pair, this.options.deadBranches);
    const inputs = [
      ...regions.flatMap((region) => region.inputs),
      ...bodies.flatMap((body) => body.pair.sides.flatMap((side) => [...side.inputs])),
    ];
    return { regions, bodies, seams: [...new Set(inputs)].filter((name) => pair.before.data.has(name)) };
  }

  async prove(pair: ModelPair, { regions, bodies }: Parts, recordings: readonly Recording[]): Promise<void> {
    this.regionCount += regions.length;
    this.bodyCount += bodies.length;
    for (const batch of batchesOf(regions)) await this.proveRegions(pair, batch, recordings);
    for (const body of bodies) await this.proveBody(body, recordings);
    // An approximate change has no regions, in which such an If would be watched.
    const lost = pair.isExact ? [] : pair.before.nodes.filter((node) => !pair.twinOf(pair.before, node));
    const unseen = lost.find((node) => node.op === 'If' && !this.isSettled(node));
    if (unseen) this.gap ??= `The branches of ${titleOf(unseen)} cannot be compared one by one.`;
  }

  private isSettled(node: Node): boolean {
    return this.options.inlines || this.options.deadBranches.has(node);
  }

  private async proveRegions(
    pair: ModelPair,
    regions: readonly Region[],
    recordings: readonly Recording[],
  ): Promise<void> {
    if (this.fault) return;
    const evidence = regions.map(
      (region) => new Evidence(region, (node) => this.isSettled(node), pair.before),
    );
    const { ran, refusal } = await this.runRegions(pair, evidence, recordings);
    if (this.fault) return;
    // One region that refuses some inputs must not keep them from the others.
    if (refusal && regions.length > 1) {
      const half = regions.length >> 1;
      await this.proveRegions(pair, regions.slice(0, half), recordings);
      return this.proveRegions(pair, regions.slice(half), recordings);
    }
    if (!ran) this.gap ??= `The nodes that compute ${regions[0]!.outputs[0]} do not run alone. ${refusal}`;
    for (const { gap } of evidence) this.gap ??= gap;
  }

  private async runRegions(pair: ModelPair, evidence: readonly Evidence[], recordings: readonly Recording[]) {
    const { load, signal, hints, tolerance } = this.options;
    const inputs = new Set(evidence.flatMap(({ region }) => region.inputs));
    const counts = (hints.paddedOutputs ?? []).flatMap(({ output, count }) =>
      evidence.some(({ region }) => region.outputs.includes(output)) ? count : [],
    );
    const outputsOf = (side: GraphSide) => [
      ...new Set([
        ...evidence.flatMap(({ region }) => region.outputs),
        ...(side === pair.after ? counts : []),
        ...evidence.flatMap(({ conditions }) =>
          conditions.flatMap(({ side: own, name }) => (own === side && !inputs.has(name) ? name : [])),
        ),
      ]),
    ];
    const steering = new Steering(pair, evidence, inputs);
    const [before, after] = pair.pieces(inputs, outputsOf).map((piece) => steering.steered(piece)) as [
      Model,
      Model,
    ];
    using old = load(before, false);
    using present = load(after, true);
    const suppresses = evidence.some((each) => each.awaitsSuppression);
    using unsuppressed = suppresses ? load(withoutSuppression(before), false) : null;
    const recorded = recordings.map((recording) => [...inputs].flatMap((name) => recording.get(name) ?? []));
    const selects = evidence.some((each) => each.selects);
    const outcome = { ran: false, refusal: '' };
    const trial = async (feed: readonly Tensor[], bound: Tolerance): Promise<string | null> => {
      const expected = await old.run(feed, signal);
      if ('refusal' in expected) {
        outcome.refusal ||= expected.refusal;
        steering.noteRefusal();
        return null;
      }
      const actual = await present.run(translatedFeed(feed, after, hints, expected.outputs), signal);
      if ('refusal' in actual) return `The new nodes refuse inputs that the old ones take. ${actual.refusal}`;
      outcome.ran = true;
      const [oldValues, newValues] = [expected.outputs, cutToCounts(actual.outputs, hints.paddedOutputs)].map(
        (outputs) => new Map([...feed, ...outputs].map((tensor) => [tensor.name, tensor])),
      );
      const unsuppressedRun =
        evidence.some((each) => each.awaitsSuppression) && (await unsuppressed?.run(feed, signal));
      for (const each of evidence) {
        const outputs = each.region.outputs.map((name) => oldValues!.get(name)!);
        const rounds = each.region.rewritten.some(
          ({ side, node }) => side === pair.after && /^(Round|QuantizeLinear)$/.test(node.op),
        );
        const bounds = rounds ? [bound, EDGE_CASES] : [bound];
        const wrong = outputs.find((output) => !this.agrees(output, newValues!.get(output.name), bounds));
        if (wrong) return `Run alone, the new nodes give another ${wrong.name} than the old ones.`;
        each.add(outputs, (side, name) => (side === pair.before ? oldValues : newValues)!.get(name)!);
        if (unsuppressedRun && 'outputs' in unsuppressedRun)
          each.awaitsSuppression &&= outputs.every(
            (output) => judge(output, named(unsuppressedRun.outputs, output.name), bound).matches,
          );
      }
      return null;
    };
    // A costly region gets further inputs only while some of it has not been seen at work.
    const { isCostly } = steering;
    for (const feed of recorded.slice(isCostly ? -1 : 0))
      this.fault ??= await trial(steering.feed(feed), tolerance);
    for (const feed of steering.feeds(withFullMasks(recorded.at(-1)!))) {
      if (this.fault) break;
      this.fault = await trial(feed, slackened(tolerance));
    }
    // A new input stands for what the model computes, so it cannot be varied beside that.
    const isVariable = [...inputs].every((name) => pair.before.data.has(name));
    const held = new Set(evidence.flatMap(({ imageNumbers }) => imageNumbers));
    for (const feed of isVariable ? variedFeeds(recorded, { selects, suppresses, held }) : []) {
      if (this.fault || (isCostly && !evidence.some(({ gap }) => gap))) break;
      this.fault = await trial(steering.feed(feed), slackened(tolerance));
    }
    return outcome;
  }

  private async proveBody({ title, pair }: Body, outer: readonly Recording[]): Promise<void> {
    if (this.fault) return;
    const { load, signal, hints, tolerance } = this.options;
    const parts = this.partsOf(pair);
    const isComputed = (name: string) => !pair.before.inputs.has(name);
    const results = pair.before.model.graph.outputs
      .map(({ name }) => name)
      .filter((name) => isComputed(name) && pair.before.isPassable(name));
    const wanted = [...new Set([...results, ...parts.seams.filter(isComputed)])];
    const after = pair.after.piece(results);
    using old = load(pair.before.piece(wanted), false);
    using present = load(after, true);
    const recordings: Recording[] = [];
    let [refusal, hasTold] = ['', parts.regions.length + parts.bodies.length > 0];
    for (const recording of outer) {
      const feed = pair.sides.flatMap((side) =>
        [...side.inputs].flatMap((name) => recording.get(name) ?? []),
      );
      const expected = wanted.length ? await old.run(feed, signal) : { outputs: [] };
      if ('refusal' in expected) {
        refusal ||= expected.refusal;
        continue;
      }
      recordings.push(new Map([...feed, ...expected.outputs].map((tensor) => [tensor.name, tensor])));
      if (results.length === 0) continue;
      const actual = await present.run(translatedFeed(feed, after, hints, [...recording.values()]), signal);
      if ('refusal' in actual)
        return void (this.fault = `In ${title}, the model no longer runs. ${actual.refusal}`);
      const outputs = results.map((name) => named(expected.outputs, name)!);
      // As for a whole model, rounding may grow on the way, and the regions then decide.
      const bounds = parts.regions.length ? [tolerance, MAGNIFIED] : [tolerance];
      const wrong = outputs.find(
        (output) => !this.agrees(output, named(actual.outputs, output.name), bounds),
      );
      if (wrong) return void (this.fault = `In ${title}, ${wrong.name} differs by more than the tolerance.`);
      hasTold ||= outputs.some(tellsSomething);
    }
    if (recordings.length === 0)
      return void (this.gap ??= `No inputs were found on which ${title} runs. ${refusal}`);
    if (!hasTold) this.gap ??= `On all inputs that were tried, ${title} gives only zeros or NaN.`;
    await this.prove(pair, parts, recordings);
  }

  private agrees(expected: Tensor, actual: Tensor | undefined, bounds: readonly Tolerance[]): boolean {
    const compared = actual && comparable(actual, expected, this.options.mayPad);
    return bounds.some((bound) => judge(expected, compared, bound).matches);
  }
}

function slackened(tolerance: Tolerance): Tolerance {
  if (!('rounding' in tolerance)) return tolerance;
  return { rounding: Math.min(tolerance.rounding * VARIED_SLACK, MOST_VARIED_ROUNDING) };
}
