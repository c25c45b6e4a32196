/** The comparison with an engine, for anything that runs like one. */
import { formatCount } from '../../../base/counts.ts';
import { AppError } from '../../../base/errors.ts';
import type { Model } from '../../../model/onnx/model.ts';
import { judgeBatches, type DataJudgement } from '../../../runtime/agreement/judge-batches.ts';
import type { JudgedOutput } from '../../../runtime/agreement/judged-output.ts';
import type { Batch, DataSet } from '../../../runtime/data/data-set.ts';
import { OnnxRuntime } from '../../../runtime/onnx-runtime/onnx-runtime.ts';
import { INFINITE_ERROR, type ModelComparison, type OutputComparison } from '../values/contract.ts';
import { measureValues, type CompareOptions } from '../values/measure-values.ts';
import type { RunOptions } from '../values/values-run.ts';
import { onlyBatch } from './engine-data.ts';
import { findCause, type Cause } from './find-cause.ts';
import type { SearchReport, Subject } from './subject.ts';

/** One share of the whole progress. */
function between(from: number, to: number, { signal, onProgress }: RunOptions): RunOptions {
  return {
    signal,
    onProgress: ({ text, fraction }) => onProgress?.({ text, fraction: from + (to - from) * fraction }),
  };
}

export async function compareWithRunner(
  reference: Model,
  subject: Subject,
  data: DataSet,
  options: CompareOptions = {},
): Promise<ModelComparison & { readonly search: SearchReport }> {
  const { signal, maxError = subject.budget } = options;
  const judged = await judge(reference, subject, data, maxError, between(0, 0.1, options));
  const [worst] = judged.outputs.filter(isWrong).sort((a, b) => errorOf(b) - errorOf(a));
  const values = await measureValues(reference, data, between(0.1, worst ? 0.3 : 1, options));

  let cause: Cause | undefined;
  if (worst) {
    const batch = await wrongBatch(data, worst, (some) =>
      judge(reference, subject, some, maxError, { signal }),
    );
    const fault = { name: worst.name, batch, maxError };
    cause = await findCause(reference, subject, data, fault, between(0.3, 1, options));
  }
  const outputs = reference.graph.outputs.map(({ name }): OutputComparison => {
    const output = judged.outputs.find((each) => each.name === name);
    if (!output) return { name, measured: null, note: 'The engine has no such output.' };
    // Made-up inputs are one sample, however many rows they have.
    const sample = data.count > 1 ? (output.worst ?? cause?.outputs.get(name)?.worst ?? null) : null;
    return described({ ...output, worst: sample }, judged.notCompared);
  });
  const errors = values.tensors.map(({ name }) => {
    const inside = cause?.errors.get(name);
    const output = outputs.find((each) => each.name === name)?.measured;
    return output ? { ...output, addedError: inside?.addedError ?? null } : (inside ?? null);
  });
  return {
    ...values,
    computedBy: 'engine',
    verdict: worst ? 'mismatch' : outputs.every(({ measured }) => measured) ? 'matches' : 'unchecked',
    maxError,
    outputs,
    errors,
    culprits: cause?.culprit ? [cause.culprit] : [],
    otherStops: [],
    search: cause?.search ?? { result: 'not-needed', builds: 0, explanation: null },
  };
}

/** As `trtscope build` judges, with its allowance for ties and random numbers. */
async function judge(model: Model, { runner }: Subject, data: DataSet, budget: number, options: RunOptions) {
  const { signal, onProgress } = options;
  async function* batches(): AsyncIterable<Batch> {
    let done = 0;
    for await (const batch of data.batches({ signal })) {
      const text = `Running the engine on ${formatCount(data.count, 'sample')}`;
      onProgress?.({ text, fraction: done / data.count });
      yield batch;
      done += batch.samples.length;
    }
  }
  using runtime = new OnnxRuntime();
  const judged = await judgeBatches(runtime, { model, engine: runner, batches: batches(), budget }, signal);
  if ('refusal' in judged) throw new AppError('run-failed', `The engine did not run. ${judged.refusal}`);
  return judged;
}

const isWrong = ({ comparison }: JudgedOutput) => comparison?.matches === false;
const errorOf = (output: JudgedOutput) => output.comparison?.error ?? (isWrong(output) ? INFINITE_ERROR : 0);

/** A NaN or a wrong shape has no worst sample, so the batches are then judged again, one by one. */
async function wrongBatch(
  data: DataSet,
  { name, worst }: JudgedOutput,
  judgeOn: (some: DataSet) => Promise<DataJudgement>,
): Promise<Batch> {
  let first: Batch | undefined;
  for await (const batch of data.batches()) {
    if (batch.samples.length === data.count) return batch;
    const isIt = worst
      ? batch.samples.includes(worst.sample)
      : (await judgeOn(onlyBatch(data, batch))).outputs.some((each) => each.name === name && isWrong(each));
    if (isIt) return batch;
    first ??= batch;
  }
  return first!;
}

function described(output: JudgedOutput, notCompared: string | null): OutputComparison {
  const { name, shape, comparison, worst } = output;
  const note = output.note && `${output.note[0]!.toUpperCase()}${output.note.slice(1)}.`;
  if (!comparison) return { name, measured: null, note: note ?? notCompared };
  const error = errorOf(output);
  const measured = { error, worst: { sample: worst?.sample ?? 0, error: worst?.error ?? error } };
  const { expectedShape, matches } = comparison;
  if (matches || expectedShape.join() === shape.join()) return { name, measured, note };
  const shapes = `Its shape is [${shape.join(', ')}], and the reference has [${expectedShape.join(', ')}].`;
  return { name, measured, note: shapes };
}
