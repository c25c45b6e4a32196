/** Checks, fixes, converts, builds and verifies: the whole way from a model to an engine and its record. */
import { AppError } from '../../base/errors.ts';
import { findWeightFaults } from '../../model/onnx/external-data.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { DataChoice } from '../../runtime/data/data-choice.ts';
import { openData } from '../../runtime/data/open-data.ts';
import type { RunInputs } from '../../runtime/data/run-inputs.ts';
import type { Progress } from '../../runtime/tensorrt/engine/build-progress.ts';
import { builderFeatures, convertsToFp16 } from '../../runtime/tensorrt/engine/builder-features.ts';
import { chooseGpu } from '../../runtime/tensorrt/gpus.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { CandidateProgress } from '../candidates/contract.ts';
import { checkOptions, misfitOf, type ExportJob, type ExportOutcome } from '../export/export-engine.ts';
import { parseAsIs } from '../export/parse-as-is.ts';
import { checkTargets } from '../export/save-engine.ts';
import type { FixAllResult } from '../fix/fix-all.ts';
import type { Attempt } from '../fix/try-change.ts';
import { needsData, PRECISION_NAMES } from '../quantize/result/contract.ts';
import { exportAndRun, saveMeasured, type RecordedJob } from '../run/export-and-run.ts';
import { unknownOrigin } from '../run/make-record.ts';
import type {
  PipelinePlan,
  PipelineProgress,
  PipelineResult,
  PipelineStage,
  Preparation,
} from './contract.ts';
import type { EarlierSteps } from './origin.ts';

export interface PipelineJob extends Omit<ExportJob, 'review'> {
  readonly file: ModelFile;
  readonly plan: PipelinePlan;
  /** For the file's model. Inputs that a fix adds are made up. */
  readonly data: DataChoice | null;
  readonly shapes?: RunInputs['shapes'];
  readonly seed?: number;
  readonly skipInference?: boolean;
  /** For a working copy. */
  readonly earlier?: EarlierSteps;
}

export interface PipelineWatcher {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: PipelineProgress) => void;
  /** How the data was understood, in full sentences. */
  readonly onNote?: (note: string) => void;
}

export type PipelineOutcome = Preparation & {
  /** The fixes with the models that they lead to. */
  readonly attempts: readonly Attempt[];
  /** After the fixes and the conversion. The ids in a `run` are of this model. */
  readonly model: Model;
} & (
    | PipelineResult
    /** The fixes left a blocker. */
    | { readonly status: 'blocked'; readonly remains: FixAllResult }
    /** No conversion to the precision that was asked for holds the budget, so nothing was built. */
    | { readonly status: 'exceeds' }
    | Exclude<ExportOutcome, { status: 'built' }>
  );

/** Takes a worker that has not parsed yet. The tasks that a plain build does not need are loaded late. */
export async function runPipeline(
  worker: TensorRTWorker,
  asked: PipelineJob,
  watcher: PipelineWatcher = {},
): Promise<PipelineOutcome> {
  const { signal } = watcher;
  // The export's own conversion knows only made-up inputs.
  const plan =
    asksForConversion(worker, asked) && asked.data && 'path' in asked.data ? inFp16(asked.plan) : asked.plan;
  const { file, shapes = [], seed = 1, skipInference, earlier } = asked;
  const tell = (stage: PipelineStage, progress: Pick<Progress, 'text'> & Partial<Progress>) =>
    watcher.onProgress?.({ fraction: null, phases: [], ...progress, stage });
  const open = (model: Model) => {
    const sizes = new Map(shapes.map(({ name, dims }) => [name, dims]));
    return (
      asked.data && openData(model, asked.data, { original: file.model, shapes: sizes, onlyGiven: true })
    );
  };

  tell('check', { text: 'Loading TensorRT' });
  let data = await open(asked.model);
  data?.notes.forEach((note) => watcher.onNote?.(note));
  let job = await prepare(worker, { ...asked, plan, runShapes: skipInference ? [] : shapes }, signal);
  let done: Preparation & { attempts: readonly Attempt[] } = { fixes: [], attempts: [], precision: null };

  if (plan.fix) {
    const { applyFixes } = await import('./apply-fixes.ts');
    let stage: PipelineStage = 'check';
    const onProgress = (text: string) => tell((stage = text.startsWith('Proving') ? 'fix' : stage), { text });
    const fixed = await applyFixes(worker, { ...job, wish: plan.fix, data, shapes }, onProgress, signal);
    done = { ...done, attempts: fixed.attempts, fixes: fixed.attempts.map(({ step }) => step) };
    if (fixed.check.verdict === 'blocked')
      return { ...done, model: fixed.model, status: 'blocked', remains: fixed };
    if (fixed.model !== job.model) data = await open(fixed.model);
    job = { ...job, model: fixed.model };
  }

  const recorded = async (change: Partial<RecordedJob>): Promise<RecordedJob> => {
    const origin =
      earlier || plan.fix || plan.precision
        ? (await import('./origin.ts')).originOf(
            earlier ?? { fixes: [], conversion: null },
            plan,
            done,
            asked.data,
          )
        : { ...unknownOrigin(asked.model !== file.model), data: asked.data };
    return { ...job, ...change, origin };
  };
  const build = async (change: Partial<RecordedJob>): Promise<PipelineOutcome> => {
    const whole = await recorded(change);
    let stage: PipelineStage = 'build';
    const outcome = await exportAndRun(worker, whole, skipInference ? null : { data, shapes, seed }, {
      signal,
      onProgress: (progress) => tell(stage, progress),
      onRun: () => (stage = 'verify'),
    });
    return { ...done, model: whole.model, ...outcome };
  };
  if (!plan.precision) {
    // A fix after the conversion may have changed the outputs.
    const conversion = job.model === asked.model ? earlier?.conversion : null;
    const outcome = await build({ reference: conversion?.reference, maxError: conversion?.wish.maxError });
    if (outcome.status !== 'failed' || outcome.stage !== 'build' || !asksForConversion(worker, job))
      return outcome;
    // The builder may have refused a node only in FP16, which the full conversion puts back.
    return runPipeline(worker, { ...asked, plan: inFp16(plan) }, { signal, onProgress: watcher.onProgress });
  }

  // Before minutes of converting. The export of a model that does not parse fails at once, with the reasons.
  const hasWeights = !findWeightFaults(job.model).length;
  const inputs = hasWeights && (await parseAsIs(worker, job.model, signal, job.options.stronglyTyped)).inputs;
  if (!inputs) return build({});
  const misfit = misfitOf(worker, job, inputs);
  if (misfit) return { ...done, model: job.model, ...misfit };
  const { findCandidates } = await import('../candidates/find-candidates.ts');
  const onProgress = ({ precision, step, text, fraction }: CandidateProgress) =>
    tell(step, { text: `${PRECISION_NAMES[precision]}: ${text}`, fraction });
  using found = await findCandidates(worker, { ...job, wish: plan.precision }, { signal, onProgress });
  done = { ...done, precision: found.report };
  const { candidate, model, built } = found.entrants.get(found.report.chosen)!;
  const converted = { model, reference: job.model, maxError: candidate.maxError };
  if (built)
    return { ...done, model, ...(await saveMeasured(worker, await recorded(converted), built, signal)) };
  return candidate.verdict === 'exceeds' ? { ...done, model, status: 'exceeds' } : await build(converted);
}

/** By the builder's flag `fp16`, where a network is strongly typed. */
function asksForConversion({ toolchain: { installation } }: TensorRTWorker, job: PipelineJob): boolean {
  const isDecided = !!(job.plan.precision ?? job.earlier?.conversion);
  return !isDecided && !!installation && convertsToFp16(builderFeatures(installation), job.options);
}

const inFp16 = (plan: PipelinePlan): PipelinePlan => ({ ...plan, precision: { target: 'fp16' } });

/** Refuses at once what would otherwise fail only after the fixes or the conversion. */
async function prepare(worker: TensorRTWorker, job: PipelineJob, signal?: AbortSignal): Promise<PipelineJob> {
  const { plan, earlier } = job;
  if (!plan.fix && !plan.precision && !earlier?.conversion) return job;
  await checkTargets(worker, job);
  const { stronglyTyped, refuseUnsupported } = await import('../candidates/fitting.ts');
  const library = await worker.info(signal);
  const options = plan.precision || earlier?.conversion ? stronglyTyped(library, job.options) : job.options;
  await checkOptions(worker, options, signal);
  const gpu = await chooseGpu(worker, options, signal);
  const target = plan.precision?.target ?? 'auto';
  if (target !== 'auto' && target !== 'fp32' && needsData(target) && !job.data) {
    const message = `${PRECISION_NAMES[target]} needs real inputs, because their range decides the scales. Give some (--data).`;
    throw new AppError('needs-data', message);
  }
  if (target !== 'auto') refuseUnsupported(target, { library, options, gpu });
  return { ...job, options };
}
