/** From an engine's wrong output to its culprit, on the one batch that shows the fault best. */
import { formatCount } from '../../../base/counts.ts';
import { AppError } from '../../../base/errors.ts';
import type { TensorId } from '../../../model/onnx/model-index.ts';
import type { Model } from '../../../model/onnx/model.ts';
import type { Batch, DataSet } from '../../../runtime/data/data-set.ts';
import { formatError } from '../../../runtime/measure/format-error.ts';
import type { Refusal, Runner } from '../../../runtime/runner/runner.ts';
import { planSteps } from '../../../runtime/stepwise/plan.ts';
import type { Culprit, TensorComparison } from '../values/contract.ts';
import { findCounterparts } from '../values/counterparts.ts';
import { isConversion } from '../values/explain.ts';
import { compareModels } from '../values/measure-values.ts';
import { ValuesRun, type RunOptions } from '../values/values-run.ts';
import { onlyBatch } from './engine-data.ts';
import { explainStretch } from './explain-stretch.ts';
import { MOST_BUILDS, narrow, type Narrowed, type Narrowing, type Sighting } from './narrow.ts';
import { Probes } from './probes.ts';
import type { SearchReport, Subject } from './subject.ts';

export interface Fault {
  /** The output that is most wrong, and the batch on which it is. */
  readonly name: string;
  readonly batch: Batch;
  readonly maxError: number;
}

export interface Cause {
  /** The outputs of the engine under test on that batch, by the reference's names. */
  readonly outputs: ReadonlyMap<string, TensorComparison>;
  readonly culprit: Culprit | null;
  /** Of the tensors that were exposed, by the reference's names. */
  readonly errors: ReadonlyMap<string, TensorComparison>;
  readonly search: SearchReport;
}

export async function findCause(
  reference: Model,
  subject: Subject,
  data: DataSet,
  { batch, ...wrong }: Fault,
  { signal, onProgress }: RunOptions,
): Promise<Cause> {
  const { built } = subject;
  const probes = new Probes(findCounterparts(planSteps(reference), planSteps(built)));
  const ids = new Map(Array.from(probes.plan.stepOf.keys(), (id) => [probes.nameOf(id), id]));
  const output = ids.get(wrong.name);
  const peaks = new Map<string, number>();
  const outputs = new Map<string, TensorComparison>();
  let builds = 0;

  const narrowing = await ValuesRun.of([reference], data, { signal }, async (run): Promise<Narrowing> => {
    const read = async (runner: Pick<Runner, 'run'>): Promise<Sighting | Refusal> => {
      const result = await runner.run(batch.inputs, signal);
      if ('refusal' in result) return result;
      const shared = result.outputs.flatMap((tensor) => {
        const id = ids.get(tensor.name) ?? -1;
        const name = probes.referenceNameOf(id);
        return name === undefined ? [] : { id, tensor: { ...tensor, name } };
      });
      const readings = await run.readStretches(
        batch,
        shared.map(({ tensor }) => tensor),
      );
      for (const [name, peak] of readings.peaks) peaks.set(name, peak);
      const idOf = new Map(shared.map(({ id, tensor }) => [tensor.name, id]));
      return new Map(readings.tensors.map(([name, reading]) => [idOf.get(name)!, reading]));
    };
    const look = async (exposed: readonly TensorId[], watched?: readonly TensorId[]) => {
      const what = exposed.length ? `with ${formatCount(exposed.length, 'tensor')} exposed` : 'as it is';
      const text = `Rebuilding the engine ${what} (build ${++builds} of at most ${MOST_BUILDS})`;
      // Most searches end after three builds, so each build fills a third of what is left.
      const report = (done: number) => onProgress?.({ text, fraction: 1 - (2 / 3) ** (builds - 1 + done) });
      report(0);
      const rebuilt = await subject.rebuild(
        probes.exposing(exposed),
        { signal, onProgress: ({ fraction }) => fraction !== null && report(fraction) },
        watched?.map((id) => probes.nameOf(id)),
      );
      if (!('run' in rebuilt)) return rebuilt;
      using runner = rebuilt;
      return await read(runner);
    };
    const untouched = await read(subject.runner);
    if ('refusal' in untouched)
      throw new AppError('run-failed', `The engine did not run. ${untouched.refusal}`);
    for (const [id, reading] of untouched) outputs.set(probes.referenceNameOf(id)!, reading);
    if (output === undefined || !untouched.has(output))
      return {
        stage: 'load',
        refusal: `No node of its source computes "${wrong.name}" as the reference does.`,
      };
    return narrow({
      probes,
      output,
      untouched,
      budget: wrong.maxError,
      look,
      showsUnfused: subject.showsUnfused,
    });
  });

  if (!('stretch' in narrowing))
    return { outputs, culprit: null, errors: new Map(), search: { ...failureOf(narrowing), builds } };
  onProgress?.({ text: 'Explaining the culprit', fraction: 1 - (2 / 3) ** builds });
  const onCpu =
    built === reference
      ? []
      : (await compareModels(reference, built, onlyBatch(data, batch), { signal })).culprits;
  const mayUseFp16 = subject.settings.fp16 || probes.plan.types.some(({ dtype }) => dtype === 'float16');
  const { result, culprit } = explainStretch(probes, narrowing, { peaks, mayUseFp16, onCpu });
  const diffuse =
    culprit.addedError > wrong.maxError
      ? ''
      : ' The culprit adds less than the limit, so the error builds up over many nodes.';
  const explanation = `The engine was rebuilt ${builds === 1 ? 'once' : `${builds} times`}, to look inside it on the batch that holds ${data.sampleName(culprit.sample)}.${diffuse}`;
  return { outputs, culprit, errors: errorsOf(probes, narrowing), search: { result, builds, explanation } };
}

function failureOf(narrowing: Exclude<Narrowing, Narrowed>): Omit<SearchReport, 'builds'> {
  if ('refusal' in narrowing) {
    const explanation = `The cause was not found, since the engine could not be rebuilt. ${narrowing.refusal}`;
    return { result: 'not-rebuilt', explanation };
  }
  const error = narrowing.notReproduced ? `: its error is ${formatError(narrowing.notReproduced.error)}` : '';
  return {
    result: 'not-reproduced',
    explanation: `A rebuild of the engine does not have this fault${error}. So the cause was not found. The engine may come from another model (--built-from), or from other settings. Or TensorRT chose other kernels this time, which the first build's timing cache prevents (--timingCacheFile).`,
  };
}

/** An added error is one node's only where that node is all of its stretch. */
function errorsOf(probes: Probes, { seen }: Narrowed): Map<string, TensorComparison> {
  return new Map(
    Array.from(seen, ([id, { error, worst, addedError }]) => {
      const nodes = probes.stretchBefore(id, seen).filter((step) => !isConversion(probes.plan, step));
      return [
        probes.referenceNameOf(id)!,
        { error, worst, addedError: nodes.length > 1 ? null : addedError },
      ];
    }),
  );
}
