import type { Command } from 'commander';
import { resolveTypedPath } from '../../../app/base/files/typed-path.ts';
import type { ModelFile } from '../../../app/model/onnx/model-file.ts';
import { readModel } from '../../../app/model/onnx/read-model.ts';
import type { DataSet } from '../../../app/runtime/data/data-set.ts';
import { openData } from '../../../app/runtime/data/open-data.ts';
import { BUILD_FLAGS } from '../../../app/runtime/tensorrt/engine/build-flags.ts';
import { TensorRTWorker } from '../../../app/runtime/tensorrt/worker-client.ts';
import { RememberedSettings } from '../../../app/tasks/export/remembered-settings.ts';
import {
  compareWithEngine,
  reproduceEngineCulprit,
} from '../../../app/tasks/run/engine/compare-with-engine.ts';
import type { EngineSearch } from '../../../app/tasks/run/engine/contract.ts';
import type { EngineTarget } from '../../../app/tasks/run/engine/open-engine.ts';
import type { Culprit, ModelComparison } from '../../../app/tasks/run/values/contract.ts';
import type { CompareOptions, Repro } from '../../../app/tasks/run/values/measure-values.ts';
import { readBuildOptions } from '../build-options.ts';
import { readDataOptions } from '../input-options.ts';
import { warn } from '../terminal.ts';
import { logPrinter, readToolchainOptions } from '../toolchain-options.ts';

/** Of a comparison with a model or with an engine. */
export interface Findings {
  readonly other: Pick<ModelFile, 'path' | 'model'>;
  readonly data: DataSet;
  readonly comparison: ModelComparison;
  readonly engine: EngineSearch | null;
  readonly reproduce: (culprit: Culprit) => Promise<Repro>;
}

interface Flags {
  readonly against: string;
  readonly builtFrom?: string;
  readonly allowHostCode?: boolean;
  readonly seed?: number;
}

/** TensorRT stays loaded until `conclude` ends, since a repro builds another engine. */
export async function withEngine(
  file: ModelFile,
  command: Command,
  shapes: ReadonlyMap<string, readonly number[]>,
  options: CompareOptions,
  conclude: (findings: Findings) => Promise<void>,
): Promise<void> {
  const { against, builtFrom, allowHostCode, seed } = command.opts<Flags>();
  const path = resolveTypedPath(against);
  const source = builtFrom === undefined ? file : await readModel(builtFrom);
  const target = { path, source: source.model, allowHostCode, ...settingsOf(command, source.path, path) };
  const choice = readDataOptions(command);
  const given = choice && (await openData(file.model, choice, { shapes, onlyGiven: true }));
  using worker = new TensorRTWorker(await readToolchainOptions(command), logPrinter(command));
  const found = await compareWithEngine(worker, file.model, target, given, {
    ...options,
    seed,
    shapes: Array.from(shapes, ([name, dims]) => ({ name, dims })),
  });
  const { comparison, built, data } = found;
  await conclude({
    other: { path, model: built },
    data,
    comparison,
    engine: comparison.engine,
    reproduce: (culprit) => reproduceEngineCulprit(worker, file.model, found, culprit, options),
  });
}

/** Without flags, those that the app exported this engine with. */
function settingsOf(
  command: Command,
  modelPath: string,
  enginePath: string,
): Pick<EngineTarget, 'known' | 'device'> {
  const typed = readBuildOptions(command);
  const device = typed.device ?? undefined;
  if (BUILD_FLAGS.some(({ flag }) => flag !== 'device' && command.getOptionValue(flag) !== undefined)) {
    const timingCacheFile = typed.timingCacheFile && resolveTypedPath(typed.timingCacheFile);
    return { device, known: { options: { ...typed, timingCacheFile }, origin: 'given' } };
  }
  const remembered = new RememberedSettings(warn).read(modelPath);
  if (remembered?.enginePath !== enginePath) return { device };
  return { device, known: { options: remembered.settings, origin: 'remembered' } };
}
