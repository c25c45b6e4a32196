import { AppError } from '../../../base/errors.ts';
import type { Change } from '../../../model/edit/change.ts';
import { makeTensor, rawTensor } from '../../../model/onnx/make.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { readNumbers, readTensorBytes } from '../../../model/onnx/tensor-data.ts';
import { seededInputs, type OpenSizes, type SeedOptions } from '../../../runtime/data/seeded-inputs.ts';
import { compareTensors } from '../../../runtime/measure/compare-tensors.ts';
import {
  judge,
  roundingTolerance,
  USUAL_MIN_COSINE,
  type Tolerance,
} from '../../../runtime/measure/judge.ts';
import { aroundCustomOperators } from '../../../runtime/onnx-runtime/around-custom-operators.ts';
import type { OnnxRuntime } from '../../../runtime/onnx-runtime/onnx-runtime.ts';
import { repeatable, withHalfRounding } from '../../../runtime/onnx-runtime/repeatable-model.ts';
import type { RunResult } from '../../../runtime/runner/runner.ts';
import type { FixLabel } from '../definition/fix-info.ts';
import { agreesNodeByNode } from './node-by-node.ts';
import type { Proof, Trial } from './proof.ts';

/** What the user gave for the first trial. Whatever it leaves out is seeded. */
export type SuppliedInputs = Pick<SeedOptions, 'given' | 'shapes'>;

interface Run {
  readonly feed: readonly Tensor[];
  readonly source: Trial['source'];
  readonly outputs: readonly Tensor[];
}

const MAGNIFIED = 'Each rewritten node agrees up to rounding; the rest of the model magnifies that.';

const TRIALS = 2;
/** Unlike each other in every dimension, so that a size that a rewrite took for fixed shows. */
const FIRST_SIZES: readonly OpenSizes[] = [
  { batch: 1, length: 12, side: 64 },
  { batch: 2, length: 21, side: 96 },
];
/** For models that want a batch of one, or more room. */
const OTHER_SIZES: readonly OpenSizes[] = [
  { batch: 1, length: 32, side: 224 },
  { batch: 1, length: 64, side: 256 },
];

/** Runs a model before and after a change in ONNX Runtime, and compares the results. */
export class Prover {
  /** In a series of changes, each model is the next one's reference. */
  private latest: { readonly model: Model; readonly runs: readonly Run[] } | null = null;

  constructor(
    private readonly runtime: OnnxRuntime,
    private readonly supplied: SuppliedInputs = {},
    readonly signal?: AbortSignal,
  ) {}

  async runOnce(model: Model): Promise<RunResult> {
    return (await this.run(model, [[]]))[0]!;
  }

  async prove(before: Model, change: Change, label: FixLabel): Promise<Proof> {
    const whole = await this.compareModels(before, change, label);
    const rest =
      whole.outcome === 'unprovable' && whole.trials.length === 0
        ? aroundCustomOperators(before, change)
        : null;
    const proof = rest && (await this.compareModels(rest.before, rest.change, label));
    if (!proof || proof.outcome === 'unprovable') return whole;
    return {
      ...proof,
      reason:
        `${proof.reason} The custom operators were left out, and what they read was compared too.`.trim(),
    };
  }

  private async compareModels(before: Model, change: Change, label: FixLabel): Promise<Proof> {
    const { hints, model } = change;
    const { runs, refusal } = await this.reference(before, change);
    if (runs.length === 0) return verdict('unprovable', `There is nothing to compare with. ${refusal}`);
    const feeds = runs.map((run) => [
      ...run.feed.map((input) => asDeclared(input, model)),
      ...lengthInputs(change, run),
    ]);
    const results = await this.run(label === 'approximate' ? withHalfRounding(model) : model, feeds);
    const newRuns: Run[] = [];
    for (const [nth, result] of results.entries()) {
      if ('refusal' in result) return verdict('failed', `The model no longer runs. ${result.refusal}`);
      newRuns.push({ feed: feeds[nth]!, source: runs[nth]!.source, outputs: result.outputs });
    }
    const compare = (tolerance: Tolerance): Trial[] =>
      newRuns.map(({ source, feed, outputs }, nth) => ({
        source,
        inputs: feed.map(({ name, dims }) => ({ name, shape: dims })),
        outputs: before.graph.outputs.map(({ name }) =>
          judge(named(runs[nth]!.outputs, name)!, named(outputs, name), tolerance),
        ),
      }));
    const roughly = { minCosine: hints.minCosine ?? USUAL_MIN_COSINE };
    let trials = compare(label === 'approximate' ? roughly : roundingTolerance(before));
    const wrong = firstWrong(trials);
    if (wrong) {
      const roughTrials = label === 'exact' ? compare(roughly) : trials;
      if (firstWrong(roughTrials) || !(await this.agreesAtEachNode(before, change, feeds))) {
        const fault =
          wrong.maxDifference === null
            ? 'has another shape, or NaN or infinity in other places'
            : 'is further off than is allowed';
        return verdict('failed', `Output ${wrong.name} ${fault}.`, trials);
      }
      trials = roughTrials;
    }
    if (runs.every(({ outputs }) => outputs.every(saysNothing))) {
      return verdict(
        'unprovable',
        'Both models give only zeros or NaN on these inputs, which proves nothing.',
        trials,
      );
    }
    if (runs.length === TRIALS) this.latest = { model, runs: newRuns };
    return verdict('proved', wrong ? MAGNIFIED : caveat(runs, refusal), trials);
  }

  private async agreesAtEachNode(
    before: Model,
    change: Change,
    feeds: readonly (readonly Tensor[])[],
  ): Promise<boolean> {
    for (const feed of feeds) {
      if (!(await agreesNodeByNode(before, change, feed, this.run.bind(this)))) return false;
    }
    return true;
  }

  private run(model: Model, feeds: readonly (readonly Tensor[])[], extraOutputs: string[] = []) {
    return this.runtime.run(repeatable(model), feeds, { signal: this.signal, extraOutputs });
  }

  /** Up to two sets of inputs that the old model runs on, and why any other was refused. */
  private async reference(before: Model, change: Change): Promise<{ runs: readonly Run[]; refusal: string }> {
    const { lengths = [], fixedBatch, narrowsInputs } = change.hints;
    if (this.latest?.model === before && !lengths.length && !fixedBatch && !narrowsInputs)
      return { runs: this.latest.runs, refusal: '' };
    const runs: Run[] = [];
    let refusal = '';
    for (const sizes of [FIRST_SIZES, OTHER_SIZES]) {
      const candidates = this.candidates(narrowsInputs ? change.model : before, sizes, fixedBatch);
      if (typeof candidates === 'string') return { runs, refusal: candidates };
      const feeds = candidates.map(({ feed }) => feed);
      const results = fixedBatch
        ? await this.runInPieces(before, feeds, fixedBatch)
        : await this.run(
            before,
            feeds,
            lengths.map(({ tensor }) => tensor),
          );
      for (const [nth, result] of results.entries()) {
        const candidate = candidates[nth]!;
        if ('outputs' in result) runs.push({ ...candidate, outputs: result.outputs });
        else if (result.stage !== 'run') return { runs: [], refusal: result.refusal };
        else if (candidate.source === 'seeded') refusal ||= `${result.refusal} Supplied inputs may help.`;
        else
          throw new AppError(
            'input-refused',
            `The model does not run on the supplied inputs. ${result.refusal}`,
          );
      }
      if (runs.length >= TRIALS) break;
    }
    return { runs: runs.slice(0, TRIALS), refusal };
  }

  private candidates(
    model: Model,
    choices: readonly OpenSizes[],
    batchUnit = 1,
  ): Omit<Run, 'outputs'>[] | string {
    const hasSupplied = !!(this.supplied.given?.length || this.supplied.shapes?.size);
    const candidates: Omit<Run, 'outputs'>[] = [];
    for (const choice of choices) {
      const isSupplied = hasSupplied && choice === FIRST_SIZES[0];
      const options = { sizes: { ...choice, batch: choice.batch * batchUnit }, seed: choice.length };
      try {
        const feed = seededInputs(model, isSupplied ? { ...options, ...this.supplied } : options);
        candidates.push({ feed, source: isSupplied ? 'supplied' : 'seeded' });
      } catch (error) {
        if (!(error instanceof AppError)) throw error;
        return candidates.length ? candidates : error.message;
      }
    }
    return candidates;
  }

  /** Runs each feed as several batches of the one size that the model takes, and joins the results. */
  private async runInPieces(
    model: Model,
    feeds: readonly (readonly Tensor[])[],
    batch: number,
  ): Promise<RunResult[]> {
    const isBatched = ({ name }: Tensor) => {
      const type = named(model.graph.inputs, name)?.type;
      return type?.kind === 'tensor' && !!type.shape?.length && typeof type.shape[0] !== 'number';
    };
    const results: RunResult[] = [];
    for (const feed of feeds) {
      const count = Math.max(Math.floor((feed.find(isBatched)?.dims[0] ?? 0) / batch), 1);
      const pieces = Array.from({ length: count }, (_, nth) =>
        feed.map((input) => (isBatched(input) ? pieceOf(input, nth, count) : input)),
      );
      const parts = await this.run(model, pieces);
      const outputs = parts.flatMap((part) => ('outputs' in part ? [part.outputs] : []));
      results.push(
        parts.find((part) => 'refusal' in part) ?? {
          outputs: outputs[0]!.map((_, at) => joined(outputs.map((all) => all[at]!))),
        },
      );
    }
    return results;
  }
}

function firstWrong(trials: readonly Trial[]) {
  return trials.flatMap(({ outputs }) => outputs).find(({ matches }) => !matches);
}

function named<T extends { readonly name: string }>(items: readonly T[], name: string): T | undefined {
  return items.find((item) => item.name === name);
}

/** The same values, where the new model takes them in another type. */
function asDeclared(input: Tensor, { graph }: Model): Tensor {
  const type = named(graph.inputs, input.name)?.type;
  return type?.kind === 'tensor' && type.dtype !== input.dtype
    ? makeTensor(input.name, type.dtype, input.dims, readNumbers(input))
    : input;
}

function lengthInputs({ hints }: Change, { outputs }: Run): Tensor[] {
  return (hints.lengths ?? []).map(({ input, tensor }) =>
    makeTensor(input, 'int64', [readNumbers(named(outputs, tensor)!)[0]!]),
  );
}

function pieceOf(tensor: Tensor, nth: number, count: number): Tensor {
  const bytes = readTensorBytes(tensor);
  const size = bytes.length / count;
  return rawTensor(
    tensor.name,
    tensor.dtype,
    tensor.dims.with(0, tensor.dims[0]! / count),
    bytes.subarray(nth * size, (nth + 1) * size),
  );
}

function joined(pieces: readonly Tensor[]): Tensor {
  const { name, dtype, dims } = pieces[0]!;
  if (pieces.length === 1) return pieces[0]!;
  return rawTensor(
    name,
    dtype,
    [(dims[0] ?? 1) * pieces.length, ...dims.slice(1)],
    Buffer.concat(pieces.map(readTensorBytes)),
  );
}

function caveat([first, second]: readonly Run[], refusal: string): string {
  if (!first || !second) return `The model ran on only one set of inputs. ${refusal}`;
  const isSame = (output: Tensor, at: number) =>
    compareTensors(output, second.outputs[at]!).maxDifference === 0;
  return first.outputs.every(isSame)
    ? 'The outputs did not change with the inputs, so this shows little.'
    : '';
}

function saysNothing(output: Tensor): boolean {
  return readNumbers(output).every((element) => !element);
}

function verdict(outcome: Proof['outcome'], reason: string, trials: readonly Trial[] = []): Proof {
  const outputs = trials.flatMap((trial) => trial.outputs);
  const differences = outputs.map(({ maxDifference }) => maxDifference ?? Infinity);
  const worst = Math.max(...differences);
  return {
    outcome,
    reason,
    maxDifference: Number.isFinite(worst) ? worst : null,
    cosine: outputs.length ? Math.min(...outputs.map(({ cosine }) => cosine)) : null,
    trials,
  };
}
