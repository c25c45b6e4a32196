/** What a build does inside the worker process. */
import { writeFileSync } from 'node:fs';
import type { ParseRequest, ParseResult } from '../tensorrt/parse.ts';
import type { Addon, NativeParser } from '../tensorrt/worker/addon.ts';
import type { WorkerContext } from '../tensorrt/worker/context.ts';
import { parseModel } from '../tensorrt/worker/parse-model.ts';
import type { BuildSettings } from './settings.ts';

/** native/src/engine-build.cpp: an `IBuilderConfig` for one parsed network. */
interface NativeBuild {
  isNetworkSupported(): boolean;
  /** Null when the build failed, with the reasons in the log. */
  buildSerializedNetwork(): Uint8Array | null;
  dispose(): void;
}

type BuildAddon = Addon & { EngineBuild: new (parser: NativeParser, settings: BuildSettings) => NativeBuild };

export interface BuildRequest extends ParseRequest {
  readonly settings: BuildSettings;
  /** Without it the plan is discarded. */
  readonly planPath?: string;
}

export interface BuildAttempt {
  readonly parse: ParseResult;
  /** Null when the model did not parse. */
  readonly networkSupported: boolean | null;
  /** Null when no engine came of it. */
  readonly planBytes: number | null;
}

/** The calls of `IProgressMonitor`, which reach `onEvent`. */
export type BuildProgressEvent =
  | { readonly kind: 'start'; readonly phase: string; readonly parent: string | null; readonly steps: number }
  | { readonly kind: 'step'; readonly phase: string; readonly step: number }
  | { readonly kind: 'finish'; readonly phase: string };

export const buildRequests = {
  build(request: BuildRequest, context: WorkerContext): BuildAttempt {
    const { settings, planPath } = request;
    const { parser, result } = parseModel({ stronglyTyped: settings.stronglyTyped, ...request }, context);
    if (result.errors.length > 0) return { parse: result, networkSupported: null, planBytes: null };
    context.stage('build');
    const build = new (context.addon as BuildAddon).EngineBuild(parser, settings);
    context.defer(() => build.dispose());
    const networkSupported = build.isNetworkSupported();
    const plan = build.buildSerializedNetwork();
    if (plan && planPath) writeFileSync(planPath, plan);
    return { parse: result, networkSupported, planBytes: plan?.length ?? null };
  },
};
