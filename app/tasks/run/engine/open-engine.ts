/** Loads an engine, and works out what it was built from and with. */
import { AppError } from '../../../base/errors.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import type { Model } from '../../../model/onnx/model.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import { budgetFor } from '../../../runtime/agreement/budget.ts';
import { modelInputs } from '../../../runtime/data/model-inputs.ts';
import type { Profile } from '../../../runtime/profiles/profile.ts';
import { EngineRunner } from '../../../runtime/tensorrt/engine-runner.ts';
import type { BuildOptions } from '../../../runtime/tensorrt/engine/build-flags.ts';
import {
  builderFeatures,
  convertsToFp16,
  validateOptions,
} from '../../../runtime/tensorrt/engine/builder-features.ts';
import type { EngineFacts } from '../../../runtime/tensorrt/engine/engine.ts';
import { engineInputName } from '../../../runtime/tensorrt/engine/network-inputs.ts';
import { DEFAULT_SETTINGS, type BuildSettings } from '../../../runtime/tensorrt/engine/settings.ts';
import type { TensorRTWorker } from '../../../runtime/tensorrt/worker-client.ts';
import { modelToBuild } from '../../export/model-to-build.ts';
import type { EngineContent, EngineReport } from '../contract.ts';
import { inspectEngine } from '../inspect-engine.ts';
import type { SettingsOrigin } from './contract.ts';
import { Rebuilder } from './rebuilder.ts';
import type { Subject } from './subject.ts';

export interface EngineTarget {
  readonly path: string;
  /** The model that it was built from, where that is not the reference. */
  readonly source?: Model;
  /** What it was built with. The profiles are always read from the engine. */
  readonly known?: { readonly options: BuildOptions; readonly origin: Exclude<SettingsOrigin, 'engine'> };
  readonly device?: number;
  /** Loads an engine that holds a runtime or plugins of its own, which executes them. */
  readonly allowHostCode?: boolean;
}

export interface OpenEngine extends Subject, Disposable {
  readonly facts: EngineFacts;
  readonly gpu: string;
  readonly settings: BuildSettings;
  readonly settingsOrigin: SettingsOrigin;
}

export async function openEngine(
  worker: TensorRTWorker,
  reference: Model,
  { path, source = reference, known, allowHostCode = false, ...target }: EngineTarget,
  signal?: AbortSignal,
): Promise<OpenEngine> {
  const device = target.device ?? known?.options.device ?? null;
  const report = await inspectEngine(worker, path, { device: device ?? 0, allowHostCode, signal });
  const { content } = report;
  if (!content) throw unloadable(report);
  checkInputs(reference, content, report.path);
  const features = builderFeatures(report.tensorrt!);
  const options = { ...(known?.options ?? toldBy(content, source)), device };
  const refused = validateOptions(features, options).map(({ message }) => message);
  if (known && refused.length) throw new AppError('bad-option', refused);
  const settings = { ...options, profiles: profilesOf(content) };
  const toFp16 = convertsToFp16(features, options)
    ? { profiles: withFixedInputs(settings.profiles, content) }
    : null;
  const built = await modelToBuild(worker, source, toFp16, signal);
  const runner = new EngineRunner(worker, { path: report.path, device: device ?? 0, trusted: allowHostCode });
  const facts = await runner.describe(signal);
  const rebuilder = new Rebuilder(worker, settings);
  return {
    runner,
    facts,
    built,
    gpu: report.gpu!.name,
    settings,
    settingsOrigin: known?.origin ?? 'engine',
    budget: Math.max(budgetFor(settings, reference), budgetFor(settings, source)),
    showsUnfused: features.showsUnfused,
    rebuild: (...given) => rebuilder.build(...given),
    [Symbol.dispose]() {
      runner[Symbol.dispose]();
      rebuilder[Symbol.dispose]();
    },
  };
}

function unloadable({ path, faults }: EngineReport): AppError {
  const code = faults.find(({ rule }) => rule === 'no-gpu' || rule === 'no-tensorrt')?.rule;
  const reasons = faults.map(
    ({ rule, explanation, advice }) =>
      `${explanation} ${rule === 'host-code' ? 'If you trust its source, allow that (--allowHostCode).' : advice}`,
  );
  return new AppError(code ?? 'engine-unloadable', [`${path} cannot be run here.`, ...reasons]);
}

function checkInputs(reference: Model, { tensors }: EngineContent, path: string): void {
  const ports = tensors.filter(({ isInput }) => isInput);
  const fed = modelInputs(reference).map(({ name }) => engineInputName(ports, name));
  const unfed = ports.find(({ name }) => !fed.includes(name));
  if (unfed) {
    const message = `${path} has the input "${unfed.name}", and the model has none of that name. Both must run on the same inputs.`;
    throw new AppError('bad-input', message);
  }
}

/** Only an engine with layer details tells its precision. A type that the model lacks was asked for. */
function toldBy({ layers, refittable, hardwareCompatibility }: EngineContent, source: Model): BuildOptions {
  const declared = new Set(inferShapes(indexModel(source)).types.map(({ dtype }) => dtype));
  const uses = (wanted: string) => layers.some(({ precision }) => precision === wanted);
  return {
    ...DEFAULT_SETTINGS,
    fp16: uses('FP16') && !declared.has('float16'),
    bf16: uses('BF16') && !declared.has('bfloat16'),
    refit: refittable,
    hardwareCompatibility,
    detailedLayers: layers.some(({ type }) => type !== null),
  };
}

function profilesOf({ tensors, profileCount }: EngineContent): Profile[] {
  const open = tensors.filter((port) => port.isInput && (port.isShapeTensor || port.shape.includes(-1)));
  return Array.from({ length: open.length && profileCount }, (_, profile) =>
    open.flatMap(({ name, ranges }) => {
      const { min, opt, max } = ranges[profile] ?? {};
      return min && opt && max ? { name, min, opt, max } : [];
    }),
  );
}

/** A profile of one size leaves no range in the engine, and its conversion has followed that size too. */
function withFixedInputs(profiles: readonly Profile[], { tensors }: EngineContent): Profile[] {
  const fixed = tensors
    .filter((port) => port.isInput && !port.isShapeTensor && !port.shape.includes(-1))
    .map(({ name, shape }) => ({ name, min: shape, opt: shape, max: shape }));
  return (profiles.length ? profiles : [[]]).map((profile) => [...profile, ...fixed]);
}
