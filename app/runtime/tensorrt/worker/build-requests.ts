import { closeSync, openSync, writeFileSync } from 'node:fs';
import { AppError } from '../../../base/errors.ts';
import { describeFileError } from '../../../base/files/file-error.ts';
import type { GivenProfile } from '../../profiles/profile.ts';
import type { BuildOptions } from '../engine/build-flags.ts';
import { loadLeanRuntime } from '../engine/lean-runtime.ts';
import { fitProfiles, profileInputs, type FittedProfiles } from '../engine/network-inputs.ts';
import type { BuildSettings } from '../engine/settings.ts';
import type { ParseRequest, ParseResult } from '../library/parse.ts';
import { requireInstallation } from '../library/toolchain.ts';
import type { NativeParser } from './addon.ts';
import type { WorkerContext } from './context.ts';
import { addonOf, type NativeBuild } from './engine-addon.ts';
import { parseModel } from './parse-model.ts';

interface BuildRequest extends ParseRequest {
  readonly settings: BuildSettings;
}

export interface BuildAttempt {
  readonly parse: ParseResult;
  /** Null when no engine came of it. */
  readonly planBytes: number | null;
}

/** It has no room for stand-in plugins or zeroed weights: an engine that held either would compute nonsense. */
export interface PlanRequest {
  readonly model: Uint8Array;
  readonly modelPath: string;
  readonly options: BuildOptions;
  readonly profiles: readonly GivenProfile[];
  readonly timingCache: Uint8Array | null;
  readonly marksUnfused?: boolean;
}

export interface PlanResult extends FittedProfiles {
  readonly parse: ParseResult;
  readonly planBytes: number | null;
  readonly milliseconds: number;
  readonly timingCache: Uint8Array | null;
}

/** Between `buildPlan` and `savePlan`, so that no draft file lies about during a long build. */
let unsaved: { readonly build: NativeBuild; readonly pieces: readonly Uint8Array[] } | null = null;

const sizeOf = (pieces: readonly Uint8Array[] | null) =>
  pieces && pieces.reduce((sum, piece) => sum + piece.length, 0);

function configure(parser: NativeParser, settings: BuildSettings, context: WorkerContext): NativeBuild {
  context.stage('build');
  if (settings.versionCompatible && !settings.excludeLeanRuntime) {
    const { addon, library, toolchain } = context;
    loadLeanRuntime(library, requireInstallation(toolchain).folder, (path) => addon.readVersion(path));
  }
  try {
    return new (addonOf(context).EngineBuild)(parser, settings);
  } catch (error) {
    throw new AppError('bad-option', (error as Error).message.trim());
  }
}

/** Given a file that is no cache, TensorRT warns and starts an empty one, which would then be written over that file. */
function loadTimingCache(native: NativeBuild, stored: Uint8Array): boolean {
  const sizeAfter = (bytes: Uint8Array) =>
    native.setTimingCache(bytes) && native.serializeTimingCache()?.length;
  const empty = sizeAfter(new Uint8Array());
  if (stored.length === 0) return empty !== false;
  const loaded = sizeAfter(stored);
  return loaded !== false && (loaded !== empty || stored.length === empty);
}

/** A trial: the plan is discarded. */
export function build(request: BuildRequest, context: WorkerContext): BuildAttempt {
  const { settings } = request;
  const { parser, result } = parseModel({ stronglyTyped: settings.stronglyTyped, ...request }, context);
  if (result.errors.length > 0) return { parse: result, planBytes: null };
  const native = configure(parser, settings, context);
  context.defer(() => native.dispose());
  return { parse: result, planBytes: sizeOf(native.buildSerializedNetwork()) };
}

export function buildPlan(request: PlanRequest, context: WorkerContext): PlanResult {
  const { model, modelPath, options } = request;
  const { stronglyTyped } = options;
  const { parser, result: parse } = parseModel({ model, modelPath, method: 'parse', stronglyTyped }, context);
  const unbuilt = { parse, profiles: [], problems: [], planBytes: null, milliseconds: 0, timingCache: null };
  if (!parse.parsed) return unbuilt;
  const { profiles, problems } = fitProfiles(profileInputs(parse.inputs), request.profiles);
  if (problems.length) return { ...unbuilt, problems };

  const native = configure(parser, { ...options, profiles }, context);
  context.defer(() => unsaved?.build !== native && native.dispose());
  if (request.marksUnfused) native.markUnfusedTensors();
  if (request.timingCache && !loadTimingCache(native, request.timingCache)) {
    throw new AppError(
      'bad-timing-cache',
      `${options.timingCacheFile} is not a timing cache of this TensorRT and this GPU. It was left as it is: name another file.`,
    );
  }
  const start = performance.now();
  const pieces = native.buildSerializedNetwork();
  const milliseconds = performance.now() - start;
  unsaved?.build.dispose();
  unsaved = pieces && { build: native, pieces };
  const timingCache = pieces && request.timingCache && native.serializeTimingCache();
  return { parse, profiles, problems, planBytes: sizeOf(pieces), milliseconds, timingCache };
}

/** Fills a draft that the caller has created. Creating it here could bring it back after a cancel removed it. */
export function savePlan({ draft, shownPath }: { draft: string; shownPath: string }): null {
  if (!unsaved)
    throw new AppError('engine-lost', 'TensorRT crashed after the build, before the engine was saved.');
  const { build: native, pieces } = unsaved;
  unsaved = null;
  let file: number | undefined;
  try {
    file = openSync(draft, 'r+');
    for (const piece of pieces) writeFileSync(file, piece);
    return null;
  } catch (error) {
    throw describeFileError(error, 'write', shownPath);
  } finally {
    if (file !== undefined) closeSync(file);
    native.dispose();
  }
}
