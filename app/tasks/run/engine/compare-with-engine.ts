/** Compares a model with an engine, and rebuilds a wrong engine to find where its error starts. See docs/gpu.md. */
import type { Model } from '../../../model/onnx/model.ts';
import type { DataSet } from '../../../runtime/data/data-set.ts';
import type { NamedShape } from '../../../runtime/profiles/shape-flags.ts';
import type { TensorRTWorker } from '../../../runtime/tensorrt/worker-client.ts';
import type { Culprit } from '../values/contract.ts';
import type { CompareOptions, Repro } from '../values/measure-values.ts';
import type { RunOptions } from '../values/values-run.ts';
import { compareWithRunner } from './compare-with-runner.ts';
import type { EngineComparison } from './contract.ts';
import { engineData } from './engine-data.ts';
import { openEngine, type EngineTarget } from './open-engine.ts';
import { reproduceInEngine } from './reproduce-in-engine.ts';

export interface EngineOptions extends CompareOptions {
  /** For made-up inputs, and for the size of a batch. The default is the profile's opt. */
  readonly shapes?: readonly NamedShape[];
  readonly seed?: number;
}

export interface EngineFindings {
  readonly comparison: EngineComparison;
  /** What the culprits' `place` is in: the engine's source, after any conversion to FP16. */
  readonly built: Model;
  /** As the engine got it. */
  readonly data: DataSet;
}

/**
 * `given` is opened with `onlyGiven`, and null runs one batch of made-up inputs. Takes a worker that has not parsed yet.
 * Throws `no-gpu`, `no-tensorrt`, `not-an-engine`, `engine-unloadable`, `run-failed` and `bad-input`.
 */
export async function compareWithEngine(
  worker: TensorRTWorker,
  reference: Model,
  target: EngineTarget,
  given: DataSet | null,
  options: EngineOptions = {},
): Promise<EngineFindings> {
  const { shapes = [], seed = 1 } = options;
  options.onProgress?.({ text: 'Loading the engine', fraction: 0 });
  using engine = await openEngine(worker, reference, target, options.signal);
  const data = engineData(reference, engine.facts, { data: given, shapes, seed });
  const { search, ...comparison } = await compareWithRunner(reference, engine, data, options);
  const { gpu, settings, settingsOrigin, built } = engine;
  return { comparison: { ...comparison, engine: { gpu, settings, settingsOrigin, ...search } }, built, data };
}

/** The culprit as two small models and their inputs. Its `error` is that of a real engine of the second. */
export function reproduceEngineCulprit(
  worker: TensorRTWorker,
  reference: Model,
  { comparison, built, data }: EngineFindings,
  culprit: Culprit,
  options: RunOptions = {},
): Promise<Repro> {
  return reproduceInEngine(worker, { reference, built, data, culprit, ...comparison.engine }, options);
}
