/** From a model to an engine file, which is written whole or not at all. */
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { describeFileError } from '../../base/files/file-error.ts';
import { writeWhole } from '../../base/files/write-whole.ts';
import { customOutputsOf } from '../../model/declarations/declared-shapes.ts';
import { findWeightFaults } from '../../model/onnx/external-data.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { GivenProfile, ProfileInput } from '../../runtime/profiles/profile.ts';
import type { NamedShape } from '../../runtime/profiles/shape-flags.ts';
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
import type { BuildSettings } from '../../runtime/tensorrt/engine/settings.ts';
import { chooseGpu } from '../../runtime/tensorrt/gpus.ts';
import { assertNotKilled, describeCrash, type Outcome } from '../../runtime/tensorrt/library/outcome.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { BuiltEngine, ExportFailure, SizeRefusal } from './contract.ts';
import { modelToBuild } from './model-to-build.ts';
import { parseAsIs } from './parse-as-is.ts';
import { checkRunShapes, mayRefuseRunShapes } from './run-shapes.ts';
import { mayRefuseSizes, refuseSizes } from './runnable-sizes.ts';
import { checkTargets, saveEngine, writePlan, type Review } from './save-engine.ts';

export interface ExportJob {
  /** The user's file, which is never written to. */
  readonly file: Pick<ModelFile, 'path' | 'model'>;
  /** What to build: the file's model, a working copy of it, or a piece cut from it. */
  readonly model: Model;
  readonly enginePath: string;
  readonly options: BuildOptions;
  readonly profiles: readonly GivenProfile[];
  /** The sizes that the engine will be run with. Some profile must admit them. */
  readonly runShapes?: readonly NamedShape[];
  /** Looks at the new engine before it replaces anything. Without it, no record is written. */
  readonly review?: (draft: BuiltEngine) => Promise<Review>;
  /** For an engine that is built only to look inside it. */
  readonly marksUnfused?: boolean;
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
  | { readonly status: 'bad-sizes'; readonly refusal: SizeRefusal }
  | FailedExport;

/** Said of every int64 input and output, though nothing is amiss. */
const ROUTINE_WARNING = /Make sure (in|out)put .* has Int64 binding/;

export function announce({ onProgress }: Watcher, text: string): void {
  onProgress?.({ text, fraction: null, phases: [] });
}

/** Throws `bad-option` for what the worker's release lacks. */
export async function checkOptions(worker: TensorRTWorker, options: BuildOptions, signal?: AbortSignal) {
  const library = await worker.info(signal);
  const refused = validateOptions(builderFeatures(library), options).map(({ message }) => message);
  if (refused.length) throw new AppError('bad-option', refused);
  return library;
}

/** Takes a worker that has not parsed yet, since the GPU is chosen before its builder exists. */
export async function exportEngine(
  worker: TensorRTWorker,
  job: ExportJob,
  watcher: Watcher = {},
): Promise<ExportOutcome> {
  const { signal, onProgress } = watcher;
  const { options } = job;
  const path = resolve(job.enginePath);
  await checkTargets(worker, job);

  announce(watcher, 'Loading TensorRT');
  const library = await checkOptions(worker, options, signal);
  const features = builderFeatures(library);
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
  const misfit = await profileMisfit(worker, job, converts, signal);
  if (misfit) return misfit;
  announce(watcher, converts ? 'Converting the model to FP16' : 'Parsing the model');
  const model = await modelToBuild(worker, job.model, converts ? job : null, signal);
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
      marksUnfused: job.marksUnfused,
    },
    { signal, onEvent: (event: BuildProgressEvent) => onProgress?.(progress.add(event)) },
  );
  // TensorRT reads the weights from the user's files all through the build.
  await staged.confirm();

  const { value: plan, crash } = outcome;
  assertNotKilled(crash);
  if (plan?.problems.length) {
    return { status: 'bad-profile', inputs: profileInputs(plan.parse.inputs), problems: plan.problems };
  }
  if (!plan?.planBytes) {
    const stage = (plan ? plan.parse.parsed : crash?.stage === 'build') ? 'build' : 'parse';
    const profiles = plan?.profiles ?? (job.profiles as BuildSettings['profiles']);
    return { status: 'failed', stage, messages: errorsOf(outcome), model, settings: { ...given, profiles } };
  }

  const warnings = logged(outcome, ['warning']).filter((line) => !ROUTINE_WARNING.test(line));
  if (plan.timingCache) {
    // The engine is built, so a cache that cannot be saved is no failure.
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
    inputs: profileInputs(plan.parse.inputs),
    outputs: profileInputs(plan.parse.outputs),
    gpu,
    precision: describePrecision(library, options),
    runsOn: describeTargets(library, options, gpu),
    loadsIn: describeRuntime(library, options),
    embeddedPlugins: options.versionCompatible ? plan.parse.vcPluginLibraries : [],
    warnings,
  };
  announce(watcher, 'Writing the engine');
  const write = (draft: string) => writePlan(worker, draft, path, signal);
  return { status: 'built', engine: await saveEngine(engine, write, job.review, signal) };
}

/** The build checks the profiles too, so the model is parsed for them only before a conversion or a refusal. */
async function profileMisfit(
  worker: TensorRTWorker,
  job: ExportJob,
  converts: boolean,
  signal?: AbortSignal,
): Promise<ExportOutcome | null> {
  const { model, options, profiles, runShapes = [] } = job;
  const customOutputs = customOutputsOf(worker.toolchain.customOps.declarations);
  if (
    !converts &&
    !mayRefuseRunShapes(profiles, runShapes) &&
    !mayRefuseSizes(model, profiles, customOutputs)
  )
    return null;
  const { inputs, outcome } = await parseAsIs(worker, model, signal, options.stronglyTyped);
  assertNotKilled(outcome.crash);
  return inputs && misfitOf(worker, job, inputs);
}

/** `inputs` are the parser's. Throws `bad-input` for sizes to run with that no profile admits. */
export function misfitOf(
  { toolchain }: TensorRTWorker,
  { model, profiles, runShapes = [] }: ExportJob,
  inputs: readonly ProfileInput[],
): Exclude<ExportOutcome, { status: 'built' | 'failed' }> | null {
  const customOutputs = customOutputsOf(toolchain.customOps.declarations);
  const fitted = fitProfiles(inputs, profiles);
  if (fitted.problems.length) return { status: 'bad-profile', inputs, problems: fitted.problems };
  const refusal = refuseSizes(model, inputs, fitted.profiles, customOutputs);
  if (refusal) return { status: 'bad-sizes', refusal };
  checkRunShapes(inputs, fitted.profiles, runShapes);
  return null;
}

async function readTimingCache(path: string | null): Promise<Uint8Array | null> {
  if (path === null) return null;
  return readFile(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return new Uint8Array();
    throw describeFileError(error, 'read', path);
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
