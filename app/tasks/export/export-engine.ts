/** From a model to an engine file, which is written whole or not at all. */
import { readFile, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { describeFileError } from '../../base/files/file-error.ts';
import { isSameFile, replaceWhole, writeWhole } from '../../base/files/write-whole.ts';
import { findWeightFaults } from '../../model/onnx/external-data.ts';
import { assertUnchanged, currentStamp } from '../../model/onnx/file-stamp.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import type { Model } from '../../model/onnx/model.ts';
import { modelFiles, refuseToReplace, weightFiles } from '../../model/onnx/protect-model.ts';
import type { GivenProfile, ProfileInput } from '../../runtime/profiles/profile.ts';
import type { ProfileProblem } from '../../runtime/profiles/validate-profile.ts';
import { stageModel } from '../../runtime/runner/stage-model.ts';
import type { BuildOptions } from '../../runtime/tensorrt/engine/build-flags.ts';
import {
  BuildProgress,
  type BuildProgressEvent,
  type Progress,
} from '../../runtime/tensorrt/engine/build-progress.ts';
import {
  builderFeatures,
  convertsToFp16,
  validateOptions,
} from '../../runtime/tensorrt/engine/builder-features.ts';
import {
  describePrecision,
  describeRuntime,
  describeTargets,
} from '../../runtime/tensorrt/engine/engine-targets.ts';
import { fitProfiles, profileInputs } from '../../runtime/tensorrt/engine/network-inputs.ts';
import { isModelName, type BuildSettings } from '../../runtime/tensorrt/engine/settings.ts';
import { chooseGpu } from '../../runtime/tensorrt/gpus.ts';
import { describeCrash, type Outcome } from '../../runtime/tensorrt/library/outcome.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { BuiltEngine, ExportFailure } from './contract.ts';
import { modelToBuild } from './model-to-build.ts';
import { parseAsIs } from './parse-as-is.ts';

export interface ExportJob {
  /** The user's file, which is never written to. */
  readonly file: Pick<ModelFile, 'path' | 'model'>;
  /** What to build: the file's model, a working copy of it, or a piece cut from it. */
  readonly model: Model;
  readonly enginePath: string;
  readonly options: BuildOptions;
  readonly profiles: readonly GivenProfile[];
}

export interface Watcher {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

export interface FailedExport extends ExportFailure {
  /** As TensorRT got them: after any conversion to FP16. */
  readonly model: Model;
  readonly settings: BuildSettings;
}

export type ExportOutcome =
  | { readonly status: 'built'; readonly engine: BuiltEngine }
  | {
      readonly status: 'bad-profile';
      readonly inputs: readonly ProfileInput[];
      readonly problems: readonly ProfileProblem[];
    }
  | FailedExport;

/** Said of every int64 input and output, though nothing is amiss. */
const ROUTINE_WARNING = /Make sure (in|out)put .* has Int64 binding/;

export function announce({ onProgress }: Watcher, text: string): void {
  onProgress?.({ text, fraction: null, phases: [] });
}

/** Takes a worker that has not parsed yet, since the GPU is chosen before its builder exists. */
export async function exportEngine(
  worker: TensorRTWorker,
  job: ExportJob,
  watcher: Watcher = {},
): Promise<ExportOutcome> {
  const { signal, onProgress } = watcher;
  const { file, options } = job;
  const path = resolve(job.enginePath);
  const sources = [...modelFiles(file), ...weightFiles(job.model)];
  await checkTargets(path, options.timingCacheFile, [...sources, ...worker.toolchain.customOps.libraries]);

  announce(watcher, 'Loading TensorRT');
  const library = await worker.info(signal);
  const features = builderFeatures(library);
  const refused = validateOptions(features, options);
  if (refused.length)
    throw new AppError(
      'bad-option',
      refused.map(({ message }) => message),
    );
  const faults = findWeightFaults(job.model).map((fault) => fault.explanation);
  if (faults.length) {
    return {
      status: 'failed',
      stage: 'file',
      messages: faults,
      model: job.model,
      settings: { ...options, profiles: [] },
    };
  }
  const gpu = await chooseGpu(worker, options, signal);
  await worker.ready(signal);

  const converts = convertsToFp16(features, options);
  const misfit = converts && (await profileMisfit(worker, job, signal));
  if (misfit) return misfit;
  announce(watcher, converts ? 'Converting the model to FP16' : 'Parsing the model');
  const stamps = weightFiles(job.model).map((source) => [source, currentStamp(source) ?? undefined] as const);
  const model = await modelToBuild(worker, job.model, converts, signal);
  const given = { ...options, fp16: options.fp16 && !converts };
  const timingCache = await readTimingCache(options.timingCacheFile);
  using staged = await stageModel(model, signal);
  const progress = new BuildProgress();
  announce(watcher, 'Parsing the model');
  const outcome = await worker.request(
    'buildPlan',
    {
      ...staged.source,
      options: given,
      profiles: job.profiles,
      timingCache,
    },
    { signal, onEvent: (event: BuildProgressEvent) => onProgress?.(progress.add(event)) },
  );
  // TensorRT reads the weights from the user's files all through the build.
  for (const [source, stamp] of stamps) assertUnchanged(source, stamp);

  const { value: plan, crash } = outcome;
  if (plan?.problems.length) {
    return { status: 'bad-profile', inputs: profileInputs(plan.parse.inputs), problems: plan.problems };
  }
  if (!plan?.planBytes) {
    const stage = (plan ? plan.parse.parsed : crash?.stage === 'build') ? 'build' : 'parse';
    const profiles = plan?.profiles ?? (job.profiles as BuildSettings['profiles']);
    return { status: 'failed', stage, messages: errorsOf(outcome), model, settings: { ...given, profiles } };
  }

  announce(watcher, 'Writing the engine');
  await savePlan(worker, path, signal);
  const warnings = logged(outcome, ['warning']).filter((line) => !ROUTINE_WARNING.test(line));
  if (plan.timingCache) {
    // The engine is saved, so a cache that cannot be is no failure.
    await writeWhole(options.timingCacheFile!, plan.timingCache).catch((error: Error) =>
      warnings.push(error.message),
    );
  }
  const engine: BuiltEngine = {
    path,
    bytes: plan.planBytes,
    buildMilliseconds: Math.round(plan.milliseconds),
    tensorrt: { product: library.product, version: library.version },
    settings: { ...options, profiles: plan.profiles },
    precision: describePrecision(library, options),
    runsOn: describeTargets(library, options, gpu),
    loadsIn: describeRuntime(library, options),
    embeddedPlugins: options.versionCompatible ? plan.parse.vcPluginLibraries : [],
    warnings,
  };
  return { status: 'built', engine };
}

/** Before a conversion, which takes long and leaves the inputs as they are. */
async function profileMisfit(
  worker: TensorRTWorker,
  { model, options, profiles }: ExportJob,
  signal?: AbortSignal,
): Promise<ExportOutcome | null> {
  const { inputs } = await parseAsIs(worker, model, signal, options.stronglyTyped);
  if (!inputs) return null;
  const { problems } = fitProfiles(inputs, profiles);
  return problems.length ? { status: 'bad-profile', inputs, problems } : null;
}

/** Before the build, so that minutes of it are not lost to a mistyped folder. */
async function checkTargets(engine: string, cache: string | null, sources: readonly string[]): Promise<void> {
  if (cache !== null && (resolve(cache) === engine || (await isSameFile(cache, engine)))) {
    throw new AppError('bad-option', 'The engine and the timing cache need a file each.');
  }
  for (const target of cache === null ? [engine] : [engine, cache]) {
    await refuseToReplace(target, sources);
    if (isModelName(target)) {
      throw new AppError(
        'would-overwrite-model',
        `${target} is the name of an ONNX model. Choose another name.`,
      );
    }
    const rehearsal = new AppError('rehearsal', 'The draft could be created, and is removed again.');
    await replaceWhole(target, async (draft) => {
      await writeFile(draft, '', { flag: 'wx' });
      throw rehearsal;
    }).catch((error: unknown) => {
      if (error !== rehearsal) throw error;
    });
  }
}

async function readTimingCache(path: string | null): Promise<Uint8Array | null> {
  if (path === null) return null;
  return readFile(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return new Uint8Array();
    throw describeFileError(error, 'read', path);
  });
}

function savePlan(worker: TensorRTWorker, path: string, signal?: AbortSignal): Promise<void> {
  return replaceWhole(path, async (draft) => {
    await writeFile(draft, '', { flag: 'wx' });
    const { crash } = await worker.request('savePlan', { draft, shownPath: path }, { signal });
    if (crash)
      throw new AppError('engine-lost', `TensorRT ${describeCrash(crash)} while the engine was written.`);
    signal?.throwIfAborted();
  });
}

function logged({ log }: Outcome<unknown>, severities: readonly string[]): string[] {
  const lines = log.filter(({ severity, source }) => source === 'logger' && severities.includes(severity));
  return [...new Set(lines.map(({ message }) => message.trim()))];
}

export function errorsOf(outcome: Outcome<unknown>): string[] {
  const crashed = outcome.crash ? [`TensorRT ${describeCrash(outcome.crash)}.`] : [];
  return [...logged(outcome, ['error', 'internal-error']), ...crashed];
}
