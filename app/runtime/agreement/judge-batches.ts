/** Holds an engine to ONNX Runtime over a whole data set, one batch at a time. */
import type { Model } from '../../model/onnx/model.ts';
import type { Batch } from '../data/data-set.ts';
import { errorOf } from '../measure/error.ts';
import type { OnnxRuntime } from '../onnx-runtime/onnx-runtime.ts';
import type { Refusal, Runner } from '../runner/runner.ts';
import { judgeOutputs } from './judge-outputs.ts';
import type { JudgedOutput } from './judged-output.ts';

export interface DataTrial {
  /** The reference. */
  readonly model: Model;
  readonly engine: Pick<Runner, 'run'>;
  readonly batches: AsyncIterable<Batch>;
  readonly budget: number;
}

export interface DataJudgement {
  /** `worst.sample` is a number in the data set, where that has more than one sample. */
  readonly outputs: readonly JudgedOutput[];
  readonly notCompared: string | null;
}

/** A refusal is the engine's. */
export async function judgeBatches(
  runtime: OnnxRuntime,
  { model, engine, batches, budget }: DataTrial,
  signal?: AbortSignal,
): Promise<DataJudgement | Refusal> {
  using onCpu = runtime.load(model);
  const tallies = new Map<string, Tally>();
  let notCompared: string | null = null;
  for await (const batch of batches) {
    const { inputs, rows, samples } = batch;
    const result = await engine.run(inputs, signal);
    if ('refusal' in result) return result;
    const reference = await onCpu.run(inputs, signal);
    const filling = rows !== null && rows > samples.length ? { rows, from: samples.length } : undefined;
    const judged = await judgeOutputs(
      runtime,
      { model, inputs, ...result, budget, reference, filling },
      signal,
    );
    notCompared ??= judged.notCompared;
    for (const output of judged.outputs) {
      if (!tallies.has(output.name)) tallies.set(output.name, new Tally(budget));
      tallies.get(output.name)!.add(output, judged.squaredNorms.get(output.name), batch);
    }
    if ('refusal' in reference && reference.stage !== 'run') break;
  }
  return { outputs: Array.from(tallies.values(), (tally) => tally.result()), notCompared };
}

/** One output over all batches. The budget holds for its error over the whole set; any other fault counts at once. */
class Tally {
  private readonly squares = { difference: 0, reference: 0 };
  private readonly batches: {
    first?: JudgedOutput;
    faulty?: JudgedOutput;
    uncompared?: JudgedOutput;
    furthest?: JudgedOutput;
  } = {};
  private worst: JudgedOutput['worst'] = null;
  private count = 0;
  private allMatch = true;

  constructor(private readonly budget: number) {}

  add(output: JudgedOutput, squaredNorm: number | undefined, { rows, samples }: Batch): void {
    const { comparison } = output;
    const error = comparison?.error ?? null;
    const { batches, squares } = this;
    this.count++;
    // In a sample that is a batch of its own, the worst row is not a sample of the set.
    const row = rows === null ? null : output.worst;
    batches.first ??= { ...output, worst: row ? { ...row, sample: samples[row.sample]! } : output.worst };
    if (!comparison) batches.uncompared ??= output;
    else if (error !== null && squaredNorm) {
      squares.difference += error ** 2 * squaredNorm;
      squares.reference += squaredNorm;
      this.allMatch &&= comparison.matches;
    } else if (!comparison.matches) batches.faulty ??= output;
    if (error === null) return;
    if (error >= (batches.furthest?.comparison?.error ?? 0)) batches.furthest = output;
    const worst = { sample: samples[row?.sample ?? 0]!, error: row?.error ?? error };
    if (squaredNorm && worst.error >= (this.worst?.error ?? 0)) this.worst = worst;
  }

  result(): JudgedOutput {
    const { first, faulty, uncompared, furthest = first! } = this.batches;
    if (this.count === 1) return first!;
    if (faulty) return { ...faulty, worst: null };
    const error = this.squares.reference ? errorOf(this.squares) : null;
    const matches = this.allMatch || error! <= this.budget;
    if (uncompared && matches) return uncompared;
    const { comparison } = furthest;
    return {
      ...furthest,
      comparison: comparison && { ...comparison, error: error ?? comparison.error, matches },
      worst: this.worst,
    };
  }
}
