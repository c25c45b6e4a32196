/** A model in the precisions that suit it. Where a GPU can run them, their engines have the last word. See docs/export.md. */
import type { ModelFile } from '../../model/onnx/model-file.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { DataChoice } from '../../runtime/data/data-choice.ts';
import { openData } from '../../runtime/data/open-data.ts';
import type { RunInputs } from '../../runtime/data/run-inputs.ts';
import { OnnxRuntime } from '../../runtime/onnx-runtime/onnx-runtime.ts';
import { profilesKnownTo } from '../../runtime/profiles/declared-inputs.ts';
import { builderFeatures } from '../../runtime/tensorrt/engine/builder-features.ts';
import type { Gpu } from '../../runtime/tensorrt/engine/engine.ts';
import { fitProfiles } from '../../runtime/tensorrt/engine/network-inputs.ts';
import { chooseGpu, listGpus, whyNoGpu } from '../../runtime/tensorrt/gpus.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { checkModel } from '../check/check-model.ts';
import { checkOptions, type ExportJob } from '../export/export-engine.ts';
import { parseAsIs } from '../export/parse-as-is.ts';
import { quantize } from '../quantize/quantize.ts';
import type { Check } from '../quantize/refusals.ts';
import type { Precision } from '../quantize/result/contract.ts';
import type { PrecisionWish } from '../record/contract.ts';
import type { CandidateProgress } from './contract.ts';
import { stronglyTyped, whyNotRunnable, type Targets } from './fitting.ts';
import { holdContest, type Standings } from './hold-contest.ts';
import type { Contest } from './try-candidate.ts';
import { openWorkshop } from './workshop.ts';

export interface CandidateJob extends Pick<ExportJob, 'model' | 'options' | 'profiles'> {
  readonly file: Pick<ModelFile, 'path' | 'model'>;
  readonly wish: PrecisionWish;
  /** For the file's model. Inputs that a fix has added are made up. */
  readonly data: DataChoice | null;
  readonly shapes?: RunInputs['shapes'];
  /** The profiles are not the user's, so made-up inputs do not follow them. */
  readonly areSizesSuggested?: boolean;
  readonly seed?: number;
  readonly skipInference?: boolean;
  /** Also converts to precisions that are unlikely to be the fastest, or whose speed cannot be measured. */
  readonly all?: boolean;
  /** A clause on why TensorRT cannot judge this model at all. Only the CPU is then asked. */
  readonly withoutTensorRT?: string;
}

export interface CandidateWatcher {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: CandidateProgress) => void;
}

/** The engines' files last until it is disposed of. */
export interface Candidates extends Standings, Disposable {
  readonly models: ReadonlyMap<Precision, Model>;
}

/** Takes a worker that has not parsed yet, or whose GPU has been chosen. */
export async function findCandidates(
  worker: TensorRTWorker,
  job: CandidateJob,
  { signal, onProgress }: CandidateWatcher = {},
): Promise<Candidates> {
  const { file, model, wish, profiles, seed = 1 } = job;
  const targets = job.withoutTensorRT ? null : await targetsOf(worker, job.options, signal);
  const options = targets?.options ?? job.options;
  const shapes = new Map(job.shapes?.map(({ name, dims }) => [name, dims]));
  const data =
    job.data && (await openData(model, job.data, { original: file.model, shapes, onlyGiven: true }));

  const place = targets ? await gpuToMeasureOn(worker, job, targets, signal) : job.withoutTensorRT!;
  const hasTimingCache = !!targets && builderFeatures(targets.library).options.includes('timingCacheFile');
  const workshop =
    typeof place === 'string'
      ? null
      : openWorkshop(worker, { file, options, profiles }, place, hasTimingCache);
  const dispose = () => workshop?.[Symbol.dispose]();
  using runtime = new OnnxRuntime();
  const contest: Contest = {
    reference: model,
    wish,
    options,
    inputs: { data, shapes: job.shapes ?? [], seed },
    workshop,
    watcher: (precision, step) => ({
      signal,
      onProgress: ({ text, fraction }) => onProgress?.({ precision, step, text, fraction }),
    }),
    convert(settings, tryBuild) {
      const check: Check = (converted, depth) =>
        checkModel(converted, {
          ...depth,
          build: tryBuild && depth.build,
          modelPath: file.path,
          toolchain: worker.toolchain,
          worker,
          settings: { ...options, profiles: [] },
          profiles: profilesKnownTo(converted, profiles),
          signal,
        });
      return quantize(
        model,
        { ...settings, data, shapes, profiles: job.areSizesSuggested ? undefined : profiles },
        {
          runtime,
          check: targets ? check : undefined,
          signal,
          onProgress: (progress) =>
            onProgress?.({ ...progress, precision: settings.target, step: 'convert' }),
        },
      );
    },
  };
  try {
    const whyUnmeasured = typeof place === 'string' ? place : null;
    const standings = await holdContest(contest, { targets, all: !!job.all, whyUnmeasured });
    const models = new Map(
      Array.from(standings.entrants, ([precision, entrant]) => [precision, entrant.model]),
    );
    return { ...standings, models, [Symbol.dispose]: dispose };
  } catch (error) {
    dispose();
    throw error;
  }
}

async function targetsOf(
  worker: TensorRTWorker,
  asked: Targets['options'],
  signal?: AbortSignal,
): Promise<Targets> {
  const options = stronglyTyped(await worker.info(signal), asked);
  const library = await checkOptions(worker, options, signal);
  return { library, options, gpu: await chooseGpu(worker, options, signal) };
}

/** Or a clause on why there is none. */
async function gpuToMeasureOn(
  worker: TensorRTWorker,
  { model, profiles, skipInference }: CandidateJob,
  targets: Targets,
  signal?: AbortSignal,
): Promise<Gpu | string> {
  const { gpu } = targets;
  if (!gpu) return whyNoGpu(await listGpus(worker, signal));
  if (skipInference) return 'you asked for no run (--skipInference)';
  const obstacle = whyNotRunnable(targets, gpu);
  if (obstacle) return obstacle;
  const { inputs } = await parseAsIs(worker, model, signal, targets.options.stronglyTyped);
  if (!inputs) return 'TensorRT refuses the model';
  return fitProfiles(inputs, profiles).problems.length ? 'the sizes of the inputs are not set' : gpu;
}
