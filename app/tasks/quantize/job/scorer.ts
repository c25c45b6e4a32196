/** Measures converted forms of one model on one data set. The reference is run once for all of them. */
import { AppError } from '../../../base/errors.ts';
import { memoize, per } from '../../../base/per-owner.ts';
import { byteSize, elementCount, isFloat } from '../../../model/onnx/data-type.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { splitData, type Batch, type DataSet } from '../../../runtime/data/data-set.ts';
import { modelInputs } from '../../../runtime/data/model-inputs.ts';
import { seededInputs } from '../../../runtime/data/seeded-inputs.ts';
import { ErrorMeter } from '../../../runtime/measure/error-meter.ts';
import { errorOf } from '../../../runtime/measure/error.ts';
import type { OnnxRuntime } from '../../../runtime/onnx-runtime/onnx-runtime.ts';
import type { Refusal, Runner } from '../../../runtime/runner/runner.ts';
import { planSteps } from '../../../runtime/stepwise/plan.ts';
import { numbersOf, valueOf } from '../../../runtime/stepwise/value.ts';
import { BatchErrors, INCOMPARABLE } from '../../run/values/batch-errors.ts';
import type { OutputError, WorstSample } from '../result/contract.ts';
import { comparisonOf, type Comparison } from './comparison.ts';

export interface Score {
  /** That of the worst output. */
  readonly error: number;
  readonly worst: WorstSample | null;
  readonly outputs: readonly OutputError[];
  /** The error of each sample, by its position in the data set. */
  readonly samples: readonly number[];
}

/** Scorers outlive a job, so each job that takes them up sets these. */
export interface Watcher {
  signal?: AbortSignal;
  onFraction?: (fraction: number) => void;
}

/** The code of the `AppError` that says why there is nothing to measure with. */
export const CANNOT_MEASURE = 'cannot-measure';

/** Past this, the reference's outputs are computed again for each candidate. */
const MOST_KEPT_BYTES = 2 ** 29;
/** Four images of 224 by 224. A larger batch is no faster on a CPU, and takes more memory. */
const ELEMENTS_IN_A_BATCH = 4 * 3 * 224 * 224;
const LARGEST_BATCH = 8;
/** A token soon becomes a vector of about this many elements. */
const ELEMENTS_OF_A_TOKEN = 512;

const comparisonFor = per(comparisonOf);
const planFor = per(planSteps);

export class Scorer {
  /** By the batch's first sample. Null for made-up inputs that the model does not take. */
  private readonly expected = new Map<number, readonly Tensor[] | null>();
  private room = MOST_KEPT_BYTES;
  private batchSize: number | undefined;
  private readonly spread = memoize((count: number) => this.over(splitData(this.data, count)[0]));
  private refusal: Refusal | null = null;

  constructor(
    private readonly runtime: OnnxRuntime,
    private readonly model: Model,
    readonly data: DataSet,
    private readonly watcher: Watcher,
  ) {}

  get comparison(): Comparison {
    return comparisonFor(this.model);
  }

  /** The made-up samples that the model has refused so far. They count in no score. */
  get refused(): number[] {
    return [...this.expected].flatMap(([sample, outputs]) => (outputs ? [] : sample));
  }

  /** For a part of the data. */
  over(data: DataSet): Scorer {
    return new Scorer(this.runtime, this.model, data, this.watcher);
  }

  /** For at most so many samples, the same ones each time. */
  some(count: number): Scorer {
    return count < this.data.count ? this.spread(count) : this;
  }

  /** `candidate` keeps the model's names. With `samples`, only `some` are run. */
  async score(candidate: Model, { samples = Infinity } = {}): Promise<Score> {
    if (samples < this.data.count) return this.some(samples).score(candidate);
    const { compared, reference, formOf } = this.comparison;
    using referenceRunner = this.runtime.load(reference);
    using runner = this.runtime.load(formOf(candidate));
    const meters = compared.map(() => ({ meter: new ErrorMeter(), hasNumbers: false }));
    const errors: number[] = [];
    for await (const batch of this.batches()) {
      const first = errors.length;
      errors.push(...batch.samples.map(() => 0));
      const known = this.expected.get(batch.samples[0]!);
      const expected = known === undefined ? await this.runReference(referenceRunner, batch) : known;
      if (!expected) continue;
      const result = await runner.run(
        [...batch.inputs, ...expected.slice(compared.length)],
        this.watcher.signal,
      );
      if ('refusal' in result && result.stage !== 'run')
        throw new AppError(CANNOT_MEASURE, `The converted model cannot be measured. ${result.refusal}`);
      const between = new BatchErrors(planFor(this.model), { ...batch, label: '' });
      for (const [at, { id }] of compared.entries()) {
        const wanted = valueOf(expected[at]!);
        const difference =
          'outputs' in result ? between.between(id, wanted, valueOf(result.outputs[at]!)) : null;
        const squares =
          !difference || difference.isSpoiled() ? spoiled(difference?.squares) : difference.squares;
        meters[at]!.meter.addSamples(squares, batch.samples);
        meters[at]!.hasNumbers ||= numbersOf(wanted).some(Number.isFinite);
        squares.forEach((each, row) => (errors[first + row] = Math.max(errors[first + row]!, errorOf(each))));
      }
    }
    const results = meters.flatMap(({ meter, hasNumbers }) => (hasNumbers ? meter.result : []));
    if (!results.length) throw new AppError(CANNOT_MEASURE, this.whyNothing());
    const [worst] = results.flatMap((result) => result.worst ?? []).sort((a, b) => b.error - a.error);
    return {
      error: Math.max(...results.map(({ error }) => error)),
      worst: worst ? { ...worst, name: this.data.sampleName(worst.sample) } : null,
      outputs: compared.map(({ name }, at) => ({
        name,
        error: meters[at]!.hasNumbers ? meters[at]!.meter.result.error : null,
      })),
      samples: errors,
    };
  }

  /** Runs the reference with one more output at its end, and yields that. The other outputs are kept for `score`. */
  async *probe(probed: Model): AsyncIterable<{ probes: Tensor; samples: number }> {
    using runner = this.runtime.load(probed);
    for await (const batch of this.batches()) {
      const outputs = await this.runReference(runner, batch);
      if (outputs) yield { probes: outputs.at(-1)!, samples: batch.samples.length };
    }
  }

  private async runReference(runner: Runner, batch: Batch): Promise<readonly Tensor[] | null> {
    if (!this.comparison.compared.length) throw new AppError(CANNOT_MEASURE, this.whyNothing());
    const result = await runner.run(batch.inputs, this.watcher.signal);
    const first = batch.samples[0]!;
    if ('outputs' in result) {
      const own = result.outputs.slice(0, this.comparison.reference.graph.outputs.length);
      const bytes = own.reduce((sum, { dtype, dims }) => sum + byteSize(dtype, dims), 0);
      if (bytes <= this.room && !this.expected.has(first)) {
        this.room -= bytes;
        this.expected.set(first, own);
      }
      return result.outputs;
    }
    if (result.stage !== 'run') throw new AppError(CANNOT_MEASURE, result.refusal);
    if (this.data.origin !== 'made-up')
      throw new AppError(
        'bad-input',
        `The model does not run on ${this.data.sampleName(first)} of the data. ${result.refusal}`,
      );
    this.refusal = result;
    this.expected.set(first, null);
    return null;
  }

  private whyNothing(): string {
    const [custom] = this.comparison.custom;
    if (this.refusal)
      return `The model does not run on made-up inputs. Give it real ones (--data). ${this.refusal.refusal}`;
    return custom && !this.comparison.compared.length
      ? `ONNX Runtime cannot run the custom operator ${custom.op}.`
      : 'The model gives no finite number to compare on these inputs.';
  }

  private async *batches(): AsyncIterable<Batch> {
    const { signal, onFraction } = this.watcher;
    this.batchSize ??= await batchSizeFor(this.data);
    let done = 0;
    for await (const batch of this.data.batches({ batchSize: this.batchSize, signal })) {
      // A fix may have added an input since the data was saved.
      yield batch.inputs.length < modelInputs(this.model).length
        ? { ...batch, inputs: seededInputs(this.model, { given: batch.inputs }) }
        : batch;
      onFraction?.((done += batch.samples.length) / this.data.count);
    }
  }
}

/** A NaN in the padding belongs to no sample, and spoils whatever reads the tensor. */
function spoiled(squares: readonly { difference: number; reference: number }[] = []) {
  return squares.some(({ difference }) => difference === Infinity) ? squares : [INCOMPARABLE];
}

async function batchSizeFor(data: DataSet): Promise<number> {
  let elements = 0;
  for await (const { inputs } of data.filter((position) => position === 0).batches()) {
    for (const { dtype, dims } of inputs)
      elements += elementCount(dims) * (isFloat(dtype) || dtype.endsWith('int8') ? 1 : ELEMENTS_OF_A_TOKEN);
  }
  return Math.min(Math.max(Math.floor(ELEMENTS_IN_A_BATCH / elements), 1), LARGEST_BATCH);
}
