/** The verdict of the real TensorRT on a model: every blocker, on its node, in plain words. */
import { AppError, toFailure } from '../../base/errors.ts';
import { customOutputsOf } from '../../model/declarations/declared-shapes.ts';
import { asItIs, type WorkingModel } from '../../model/edit/inline.ts';
import { findWeightFaults, type WeightFault } from '../../model/onnx/external-data.ts';
import type { FileFault } from '../../model/onnx/file-fault.ts';
import { makeModel } from '../../model/onnx/make.ts';
import { indexModel, MAIN_SCOPE, numberNodes } from '../../model/onnx/model-index.ts';
import type { Model, TensorStorage } from '../../model/onnx/model.ts';
import type { Shapes } from '../../model/shapes/infer.ts';
import type { GivenProfile } from '../../runtime/profiles/profile.ts';
import { builderFeatures, validateOptions } from '../../runtime/tensorrt/engine/builder-features.ts';
import { DEFAULT_SETTINGS, type BuildSettings } from '../../runtime/tensorrt/engine/settings.ts';
import type { Release } from '../../runtime/tensorrt/installations/installation.ts';
import type { Toolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { loadPlugins, modelForPlugins } from '../../runtime/tensorrt/load-plugins.ts';
import { explainPluginLookup } from '../../runtime/tensorrt/plugins/explain-lookup.ts';
import { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { assembleResult } from './assemble.ts';
import type { CheckContext } from './check-context.ts';
import { CheckState } from './check-state.ts';
import { forUsersLog } from './noise.ts';
import { parseWhole, wholeTrial } from './parse-whole.ts';
import type { CheckProgress, CheckResult, UncheckedReason } from './result/contract.ts';
import { Facts } from './rules/facts.ts';
import { fileFinding } from './rules/files.ts';
import { TensorRTQueries } from './tensorrt-queries.ts';
import { findWarnings, libraryWarnings } from './warnings.ts';

export interface CheckOptions {
  /** Where the model lies, or would lie: its weights are looked for there. */
  readonly modelPath: string;
  readonly toolchain: Toolchain;
  /** Also tries a build, and locates what fails in it. */
  readonly build?: boolean;
  /** False takes the builder's first failure as it comes, without the further builds that find its node. */
  readonly locate?: boolean;
  /** Inputs that a profile leaves out get trial ranges. The default is the profiles of `settings`. */
  readonly profiles?: readonly GivenProfile[];
  readonly settings?: BuildSettings;
  /** The GPUs to build for, where `settings` is not given. */
  readonly computeCapabilities?: BuildSettings['computeCapabilities'];
  /** Rejects the check. The last `onUpdate` before that has what was found, with the rest `cancelled`. */
  readonly signal?: AbortSignal;
  /** Each result but the last, which is returned. */
  readonly onUpdate?: (result: CheckResult) => void;
  readonly onProgress?: (progress: CheckProgress) => void;
  /** The model's shapes under the toolchain's declarations, for a caller that needs them too. */
  readonly shapes?: () => Shapes;
  /** Of the same toolchain. Without one, a worker is started and disposed of. */
  readonly worker?: TensorRTWorker;
  readonly buildWorker?: TensorRTWorker;
}

/** With no usable TensorRT the result is `unchecked`, with the reason. A profile that fits no input is thrown. */
export async function checkModel(model: Model, options: CheckOptions): Promise<CheckResult> {
  using own = options.worker ? null : new TensorRTWorker(options.toolchain);
  return await new Check(model, options, options.worker ?? own!).run();
}

/** The result for a file that holds no model. */
export function faultyFileResult(fault: FileFault, release: Release | null): CheckResult {
  const checkState = new CheckState(new Facts(asItIs(indexModel(makeModel({}))), undefined, new Set()));
  checkState.findings.push(fileFinding(fault));
  return assembleResult(checkState, {
    tensorrt: release && { product: release.product, version: release.version },
    progress: null,
    parseFinished: true,
    parse: { parses: 0, probes: 0, milliseconds: 0 },
    build: { builds: 0, milliseconds: 0 },
  });
}

/** Failures that leave the rest of the nodes unchecked, for this reason. Any other is thrown. */
const ENDS_WITH_A_RESULT = new Map<string, UncheckedReason['kind']>([
  ['no-tensorrt', 'no-tensorrt'],
  ['plugin-crashed', 'no-tensorrt'],
  ['worker-killed', 'not-reached'],
  ['weights-too-large', 'not-reached'],
]);

class Check {
  private openedState: CheckState | null = null;
  private readonly faults: readonly WeightFault[];
  private readonly unreadable: ReadonlySet<TensorStorage>;
  private release: Release | null = null;
  private queries: TensorRTQueries | null = null;
  private parseFinished = false;
  private readonly started = performance.now();
  private parseEnded: number | null = null;

  constructor(
    private readonly model: Model,
    private readonly options: CheckOptions,
    private readonly worker: TensorRTWorker,
  ) {
    this.faults = findWeightFaults(model);
    this.unreadable = new Set(this.faults.flatMap(({ tensors }) => tensors.map(({ storage }) => storage)));
  }

  private get checkState(): CheckState {
    if (this.openedState) return this.openedState;
    const index = indexModel(this.model);
    const checkState = new CheckState(this.factsOf(asItIs(index), this.options.shapes));
    for (const fault of this.faults) {
      const affected = new Set(fault.tensors);
      const tensors = index.tensors.flatMap(({ id, initializer }) =>
        initializer && affected.has(initializer) ? id : [],
      );
      checkState.findings.push(fileFinding(fault, tensors));
    }
    return (this.openedState = checkState);
  }

  async run(): Promise<CheckResult> {
    const { options } = this;
    try {
      this.tell({ stage: 'parse', text: 'Starting TensorRT', fraction: null }, 'news');
      const context = await this.open();
      await this.parse(context);
      if (options.build) await this.build(context);
    } catch (error) {
      const cancelled = options.signal?.aborted;
      const reason = error instanceof AppError ? ENDS_WITH_A_RESULT.get(error.code) : undefined;
      if (cancelled) this.stop('cancelled', 'The check was cancelled.');
      else this.stop(reason ?? 'not-reached', toFailure(error).message);
      if (cancelled || !reason) {
        options.onUpdate?.(this.result(null));
        throw error;
      }
    }
    return this.result(null);
  }

  private async open(): Promise<CheckContext> {
    const { model, options, worker, unreadable } = this;
    const checkState = () => this.checkState;
    const { modelPath, toolchain, signal, buildWorker = worker } = options;
    const targeted = { ...DEFAULT_SETTINGS, computeCapabilities: options.computeCapabilities ?? [] };
    const settings = options.settings ?? { ...targeted, stronglyTyped: toolchain.stronglyTyped };
    const library = (this.release = await worker.ready(signal));
    const [refused] = validateOptions(builderFeatures(library), targeted);
    if (refused) throw new AppError('bad-option', refused.message);
    const queries = (this.queries = new TensorRTQueries({
      worker,
      buildWorker,
      library,
      unreadable,
      settings,
      willBuild: !!options.build,
      signal,
      reword: (message) => forUsersLog(checkState().facts, message),
    }));
    const plugins =
      library.capabilities.userPlugins || toolchain.customOps.libraries.length
        ? await loadPlugins(worker, signal)
        : null;
    if (plugins) {
      const served = modelForPlugins(model, plugins);
      if (served !== model) checkState().continueOn(this.factsOf(asItIs(indexModel(served))));
      for (const warning of libraryWarnings(plugins)) checkState().warnings.push(warning);
    }
    return {
      get checkState() {
        return checkState();
      },
      queries,
      library,
      toolchain,
      modelPath,
      explainPluginLookup: (node) => plugins && explainPluginLookup(node, plugins),
      factsOf: (working) => this.factsOf(working),
      tell: (progress, news) => this.tell(progress, news),
    };
  }

  private async parse(context: CheckContext): Promise<void> {
    // The tensors are indexed and their shapes inferred while the parser works. Any sooner would hold it up.
    const whole = wholeTrial(this.openedState?.facts.index ?? numberNodes(this.model));
    const first = this.needsStubs()
      ? null
      : await parseWhole(context, whole, 'Parsing', () => this.checkState.facts.shapes);
    const { checkState, queries } = context;
    this.parseFinished = first?.value?.errors.length === 0;
    if (!this.parseFinished) {
      const { findBlockers } = await import('./find-blockers.ts');
      this.parseFinished = await findBlockers(context, first);
    }
    checkState.warnings.push(
      ...(await findWarnings(checkState, context.toolchain.customOps.declarations, (ops) =>
        queries.builtIn(ops),
      )),
    );
    this.parseEnded = performance.now();
  }

  /** Whether some weights cannot be read that zeros will not do for. */
  private needsStubs(): boolean {
    if (this.unreadable.size === 0) return false;
    const { facts } = this.checkState;
    return facts.index.tensors.some(
      ({ initializer, scope }) =>
        initializer &&
        this.unreadable.has(initializer.storage) &&
        (scope !== MAIN_SCOPE || facts.lacksVitalData(initializer)),
    );
  }

  private async build(context: CheckContext): Promise<void> {
    const { checkState, options } = this;
    if (this.unreadable.size || !this.parseFinished) {
      const reason = this.unreadable.size
        ? 'Nothing can be built without the weights.'
        : 'No part of the model could be parsed for a build.';
      checkState.build = { outcome: 'not-tried', reason, profile: [] };
      return;
    }
    checkState.build = { outcome: 'unchecked', reason: 'The build is still running.', profile: [] };
    const { tryBuild } = await import('./try-build.ts');
    await tryBuild(context, options.profiles ?? options.settings?.profiles ?? [], options.locate);
  }

  private stop(kind: UncheckedReason['kind'], text: string): void {
    const { checkState } = this;
    checkState.rest = { kind, text, node: null };
    if (checkState.build.outcome === 'not-tried') return;
    const blocked = checkState.findings.some(({ stage }) => stage === 'build');
    // A cancelled build takes nothing away from the parser's verdict.
    const outcome = blocked ? 'blocked' : kind === 'cancelled' ? 'not-tried' : 'unchecked';
    checkState.build = {
      ...checkState.build,
      outcome,
      reason: kind === 'cancelled' ? 'The build was cancelled.' : text,
    };
  }

  private factsOf(working: WorkingModel, shapes?: () => Shapes): Facts {
    return new Facts(
      working,
      customOutputsOf(this.options.toolchain.customOps.declarations),
      this.unreadable,
      shapes,
    );
  }

  private tell(progress: CheckProgress, news?: 'news'): void {
    const { onUpdate, onProgress } = this.options;
    if (news) onUpdate?.(this.result(progress));
    onProgress?.(progress);
  }

  private result(progress: CheckProgress | null): CheckResult {
    const { release, queries, started, parseFinished } = this;
    const now = performance.now();
    const parseEnded = this.parseEnded ?? now;
    const { parses = 0, probes = 0, builds = 0 } = queries ?? {};
    return assembleResult(this.checkState, {
      tensorrt: release && { product: release.product, version: release.version },
      progress,
      parseFinished,
      parse: { parses, probes, milliseconds: Math.round(parseEnded - started) },
      build: { builds, milliseconds: builds ? Math.round(now - parseEnded) : 0 },
    });
  }
}
