import { wholeModelChange, type Change } from '../../../model/edit/change.ts';
import { isInteger } from '../../../model/onnx/data-type.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import { compareTensors } from '../../../runtime/measure/compare-tensors.ts';
import {
  judge,
  roundingTolerance,
  USUAL_MIN_COSINE,
  type Tolerance,
} from '../../../runtime/measure/judge.ts';
import { aroundCustomOperators } from '../../../runtime/onnx-runtime/around-custom-operators.ts';
import type { OnnxRuntime } from '../../../runtime/onnx-runtime/onnx-runtime.ts';
import {
  mayLowerAccuracy,
  repeatable,
  withHalfRounding,
} from '../../../runtime/onnx-runtime/repeatable-model.ts';
import type { Runner, RunResult } from '../../../runtime/runner/runner.ts';
import type { FixLabel } from '../definition/fix-info.ts';
import { deadBranches } from './bodies.ts';
import { tellsSomething } from './evidence.ts';
import { GraphSide } from './graph-side.ts';
import { noiseExplains, withRoundingNoise } from './magnified.ts';
import { ModelPair } from './model-pair.ts';
import { cutToCounts } from './padded-results.ts';
import { PartProver, type Parts } from './part-prover.ts';
import { proofOf, type Proof, type Trial } from './proof.ts';
import { findReference, TRIALS, type Reference, type Run, type SuppliedInputs } from './reference.ts';
import { batchesOf } from './regions.ts';
import { interfaceFault, named, translatedFeed, comparable } from './translation.ts';

const MAGNIFIED = 'The rest of the model magnifies their rounding errors.';
const BY_REGIONS =
  'The outputs cannot judge the fix: the old model moves them as far when the last digits of the same tensors change. An engine may differ as much, so judge it by what its results mean.';
const FULL_ACCURACY =
  'The original was run without its accuracy_level, which lets a CPU round the activations. The new nodes do not round them.';
const SILENT = 'The whole model gives only zeros or NaN on these inputs';
const WITHOUT_CUSTOM = 'The custom operators were left out, and what they read was compared too.';
const ALONE = 'ONNX Runtime cannot run the whole model, so only the rewritten nodes were compared.';

/** Runs a model before and after a change in ONNX Runtime, whole and in its changed parts, and compares the results. */
export class Prover {
  /** In a series of changes, each model is the next one's reference. */
  private latest: { readonly model: Model; readonly runs: readonly Run[] } | null = null;

  constructor(
    readonly runtime: OnnxRuntime,
    readonly supplied: SuppliedInputs = {},
    readonly signal?: AbortSignal,
  ) {}

  async runOnce(model: Model): Promise<RunResult> {
    using runner = this.load(model);
    return await runner.run([], this.signal);
  }

  async prove(before: Model, change: Change, label: FixLabel): Promise<Proof> {
    const fault = label === 'changes-interface' ? null : interfaceFault(before, change.model);
    if (fault) return proofOf('failed', fault);
    const hasRun = ({ outcome, trials }: Proof) => outcome !== 'unprovable' || trials.length > 0;
    const noted = (proof: Proof, note: string) => ({ ...proof, reason: `${proof.reason} ${note}`.trim() });
    const { standIn, ...hints } = change.hints;
    if (standIn) {
      const proof = await this.prove(
        standIn.make(),
        { ...change, hints: { ...hints, types: undefined } },
        label,
      );
      return noted(proof, standIn.note);
    }
    const whole = await this.compare(before, change, label, this.supplied);
    if (whole.outcome === 'proved' && dropsAccuracyLevel(before, change)) return noted(whole, FULL_ACCURACY);
    // A change that states its own bound, as FP16 does, is all about rounding.
    if (
      label === 'approximate' &&
      whole.outcome === 'failed' &&
      whole.trials.length &&
      !change.hints.minCosine
    ) {
      const regional = await this.compare(before, change, label, this.supplied, true);
      if (regional.outcome === 'proved') return regional;
    }
    if (hasRun(whole)) return whole;
    const rest = aroundCustomOperators(before, change);
    const around = rest && (await this.compare(rest.before, rest.change, label, this.supplied));
    if (around && hasRun(around)) return noted(around, WITHOUT_CUSTOM);
    const alone = label === 'exact' && !change.hints.fixedBatch && (await this.compareAlone(before, change));
    return alone && hasRun(alone) ? noted(alone, ALONE) : whole;
  }

  private load(model: Model): Runner {
    return this.runtime.load(repeatable(model));
  }

  private prepare(before: Model, { model, hints }: Change, label: FixLabel, byRegions = false) {
    const isExact = label !== 'approximate';
    const pair = new ModelPair(
      new GraphSide(before, [], hints.types),
      new GraphSide(model),
      isExact || byRegions,
      hints.padded,
    );
    const roughly = { minCosine: hints.minCosine ?? USUAL_MIN_COSINE };
    const options = {
      load: (each: Model, isNew: boolean) => this.load(isNew && !isExact ? withHalfRounding(each) : each),
      signal: this.signal,
      hints,
      tolerance: isExact ? roundingTolerance(before) : roughly,
      mayPad: label === 'changes-interface' && !hints.paddedOutputs,
      deadBranches: deadBranches(before, model),
      inlines: model.functions.length < before.functions.length,
    };
    const partProver = new PartProver(options);
    return { ...options, roughly, pair, partProver, parts: partProver.partsOf(pair) };
  }

  private async compare(
    before: Model,
    change: Change,
    label: FixLabel,
    supplied: SuppliedInputs,
    /** Gives an approximate change regions too, each within the approximate bound. */
    byRegions = false,
  ): Promise<Proof> {
    const { model, hints } = change;
    const prepared = this.prepare(before, change, label, byRegions);
    const { load, tolerance, roughly, mayPad, pair, partProver, parts } = prepared;
    const seams = [...parts.seams, ...(hints.lengths ?? []).map(({ tensor }) => tensor)];
    const { runs, refusal } = await this.reference(pair.before, change, seams, supplied);
    if (runs.length === 0) return proofOf('unprovable', `There is nothing to compare with. ${refusal}`);
    const newRuns = await this.runChanged(load(model, true), change, runs);
    if (typeof newRuns === 'string') return proofOf('failed', `The model no longer runs. ${newRuns}`);

    const cutRuns = newRuns.map((run) => ({
      ...run,
      outputs: cutToCounts(run.outputs, hints.paddedOutputs),
    }));
    const judged = (bound: Tolerance) => cutRuns.map((run, nth) => trialOf(runs[nth]!, run, bound, mayPad));
    let trials = judged(tolerance);
    const wrong = firstWrong(trials);
    // Even a right rewrite moves the outputs of a model that magnifies rounding. Its regions then decide.
    const mayBeMagnified = (label === 'exact' || byRegions) && parts.regions.length + parts.bodies.length > 0;
    if (wrong && !mayBeMagnified) return proofOf('failed', faultOf(wrong), trials);
    const untold = runs.map((run, nth) => mayPad && untoldLength(run, newRuns[nth]!, change)).find(Boolean);
    if (untold) return proofOf('failed', untold, trials);

    await partProver.prove(
      pair,
      parts,
      runs.map(({ recording }) => recording),
    );
    if (partProver.fault) return proofOf('failed', wrong ? faultOf(wrong) : partProver.fault, trials);
    if (partProver.gap)
      return proofOf(wrong ? 'failed' : 'unprovable', wrong ? faultOf(wrong) : partProver.gap, trials);
    const isFar = !!wrong && !!firstWrong(judged(roughly));
    if (isFar && !(await this.magnifiesNoise(before, parts, runs, newRuns, roughly)))
      return proofOf('failed', faultOf(wrong), trials);
    if (wrong) trials = judged(roughly);
    const { regionCount: regions, bodyCount: bodies } = partProver;
    const isSilent = !runs.some(({ outputs }) => outputs.some(tellsSomething));
    const isInBodiesOnly = bodies > 0 && !pair.after.nodes.some((node) => pair.isRewritten(pair.after, node));
    if (isSilent && (pair.isExact ? regions === 0 : !isInBodiesOnly))
      return proofOf('unprovable', `${SILENT}, which proves nothing.`, trials);
    if (
      hints.fixedBatch &&
      runs.every(({ feed, recording }) => feed.every((input) => recording.get(input.name) === input))
    )
      return proofOf('unprovable', `The model was not run on a larger batch. ${refusal}`.trim(), trials);
    if (runs.length >= TRIALS) this.latest = { model, runs: newRuns };
    const magnified = isFar ? BY_REGIONS : MAGNIFIED;
    const note = wrong ? magnified : isSilent ? `${SILENT}.` : caveat(runs, refusal, regions);
    const data = runs[0]!.source === 'supplied' ? supplied.data?.description : undefined;
    return { ...proofOf('proved', note, trials), regions, bodies, data, ...(isFar && { byRegions: true }) };
  }

  private async magnifiesNoise(
    before: Model,
    { regions }: Parts,
    runs: readonly Run[],
    newRuns: readonly Run[],
    bound: Tolerance,
  ): Promise<boolean> {
    const noisy = withRoundingNoise(before, new Set(regions.flatMap(({ outputs }) => outputs)));
    const noisyRuns = await this.runChanged(this.load(noisy), wholeModelChange(noisy), runs);
    const outputsOf = (all: readonly Run[]) => all.map(({ outputs }) => outputs);
    return (
      typeof noisyRuns !== 'string' &&
      noiseExplains(outputsOf(runs), outputsOf(newRuns), outputsOf(noisyRuns), bound)
    );
  }

  /** Each part as a model of its own, on inputs that are made up from their types. */
  private async compareAlone(before: Model, change: Change): Promise<Proof | null> {
    const { pair, parts } = this.prepare(before, change, 'exact');
    const models = [
      ...batchesOf(parts.regions).map((batch) =>
        pair.pieces(
          batch.flatMap(({ inputs }) => inputs),
          () => batch.flatMap(({ outputs }) => outputs),
        ),
      ),
      ...parts.bodies.map((body) => body.pair.sides.map((side) => side.model)),
    ];
    const proofs: Proof[] = [];
    for (const [old, present] of models) {
      const inputs = [
        ...new Map(
          [...old!.graph.inputs, ...present!.graph.inputs].map((info) => [info.name, info]),
        ).values(),
      ];
      const [first, second] = [old!, present!].map((each) => ({ ...each, graph: { ...each.graph, inputs } }));
      const proof = await this.compare(first!, wholeModelChange(second!), 'exact', {});
      if (proof.outcome !== 'proved') return proof;
      proofs.push(proof);
    }
    if (proofs.length === 0) return null;
    const sum = (count: (proof: Proof) => number) => proofs.reduce((total, proof) => total + count(proof), 0);
    return {
      ...proofOf(
        'proved',
        '',
        proofs.flatMap(({ trials }) => trials),
      ),
      regions: sum(({ regions }) => regions),
      bodies: parts.bodies.length + sum(({ bodies }) => bodies),
    };
  }

  /** A model that the last proof ran is run again only as far as the seams. */
  private async reference(
    before: GraphSide,
    change: Change,
    seams: readonly string[],
    supplied: SuppliedInputs,
  ): Promise<Reference> {
    const { signal } = this;
    const afresh = () =>
      findReference(before.model, change, { load: (model) => this.load(model), supplied, seams, signal });
    if (this.latest?.model !== before.model || change.hints.fixedBatch || change.hints.narrowsInputs)
      return afresh();
    const missing = seams.filter((name) => !this.latest!.runs[0]!.recording.has(name));
    if (missing.length === 0) return { runs: this.latest.runs, refusal: '' };
    using runner = this.load(before.piece([...new Set(missing)]));
    const runs: Run[] = [];
    for (const run of this.latest.runs) {
      const result = await runner.run(run.feed, signal);
      if ('refusal' in result) return afresh();
      const found = result.outputs.map((tensor) => [tensor.name, tensor] as const);
      runs.push({ ...run, recording: new Map([...run.recording, ...found]) });
    }
    return { runs, refusal: '' };
  }

  /** Disposes of the runner. Gives the refusal, if there is one. */
  private async runChanged(
    loaded: Runner,
    { model, hints }: Change,
    runs: readonly Run[],
  ): Promise<Run[] | string> {
    using runner = loaded;
    const newRuns: Run[] = [];
    for (const { source, ...old } of runs) {
      const feed = translatedFeed(old.feed, model, hints, [...old.recording.values()]);
      const result = await runner.run(feed, this.signal);
      if ('refusal' in result) return result.refusal;
      const recording = new Map([...feed, ...result.outputs].map((tensor) => [tensor.name, tensor]));
      newRuns.push({ source, feed, outputs: result.outputs, recording });
    }
    return newRuns;
  }
}

function dropsAccuracyLevel(before: Model, { model }: Change): boolean {
  const count = (each: Model) => indexModel(each).nodes.filter(({ node }) => mayLowerAccuracy(node)).length;
  return count(model) < count(before);
}

function trialOf(old: Run, { source, feed, outputs }: Run, tolerance: Tolerance, mayPad: boolean): Trial {
  return {
    source,
    inputs: feed.map(({ name, dims }) => ({ name, shape: dims })),
    outputs: old.outputs.map((expected) => {
      const actual = named(outputs, expected.name);
      return judge(expected, actual && comparable(actual, expected, mayPad), tolerance);
    }),
  };
}

function firstWrong(trials: readonly Trial[]) {
  return trials.flatMap(({ outputs }) => outputs).find(({ matches }) => !matches);
}

function faultOf({ name, maxDifference }: Trial['outputs'][number]): string {
  return maxDifference === null
    ? `Output ${name} has another shape, or NaN or infinity in other places.`
    : `Output ${name} differs by more than the tolerance.`;
}

/** Where the caller now sets a length, or gets a padded result, a new output must tell the true length. */
function untoldLength(old: Run, { outputs }: Run, { hints }: Change): string | null {
  const added = outputs.filter(({ name, dtype }) => isInteger(dtype) && !named(old.outputs, name));
  const told = new Set(added.flatMap((output) => [...readNumbers(output)]));
  const padded = old.outputs.find(({ name, dims }) =>
    dims.some((size, axis) => size !== named(outputs, name)?.dims[axis] && !told.has(size)),
  );
  const set = hints.lengths?.find(({ tensor }) => !told.has(readNumbers(old.recording.get(tensor)!)[0]!));
  const name = padded?.name ?? set?.input;
  return name === undefined ? null : `No new output tells the true length of ${name}.`;
}

function caveat([first, second]: readonly Run[], refusal: string, regions: number): string {
  if (!first || !second) return `The model ran on only one set of inputs. ${refusal}`;
  const isSame = (output: Tensor, at: number) =>
    compareTensors(output, second.outputs[at]!).maxDifference === 0;
  return regions === 0 && first.outputs.every(isSame)
    ? 'The outputs were the same for all inputs, so this test is weak.'
    : '';
}
