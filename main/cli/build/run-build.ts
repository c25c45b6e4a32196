import type { Command } from 'commander';
import { AppError } from '../../../app/base/errors.ts';
import { resolveTypedPath } from '../../../app/base/files/typed-path.ts';
import { makeModel } from '../../../app/model/onnx/make.ts';
import { indexModel, type ModelIndex } from '../../../app/model/onnx/model-index.ts';
import { refuseToReplace } from '../../../app/model/onnx/protect-model.ts';
import { readModelOrFault } from '../../../app/model/onnx/read-model.ts';
import { wholeNumber } from '../../../app/runtime/tensorrt/engine/build-flags.ts';
import type { EngineLayer } from '../../../app/runtime/tensorrt/engine/engine.ts';
import { TensorRTWorker } from '../../../app/runtime/tensorrt/worker-client.ts';
import { faultyFileResult } from '../../../app/tasks/check/check-model.ts';
import { checkReport, nodeReference, type CheckReport } from '../../../app/tasks/check/report.ts';
import type { BuiltEngine } from '../../../app/tasks/export/contract.ts';
import { explainFailure } from '../../../app/tasks/export/explain-failure.ts';
import type { Watcher } from '../../../app/tasks/export/export-engine.ts';
import type { RunReport } from '../../../app/tasks/run/contract.ts';
import { exportAndRun } from '../../../app/tasks/run/export-and-run.ts';
import { adviceOnWrong, describeUnusedPrecision, objectionTo } from '../../../app/tasks/run/run-text.ts';
import { readBuildOptions } from '../build-options.ts';
import { printReport } from '../check/print-report.ts';
import { ExitCode } from '../exit-code.ts';
import { openGivenData } from '../given-data.ts';
import { readDataOptions } from '../input-options.ts';
import { readShapeOptions } from '../shape-options.ts';
import { clearProgress, interruption, printable, showProgress, warn } from '../terminal.ts';
import { logPrinter, readToolchainOptions } from '../toolchain-options.ts';
import { causeCommand } from './cause-command.ts';
import { formatEngine, formatLayers, formatRun, printLines } from './print-engine.ts';
import { profileError, sizeError } from './size-errors.ts';

interface Flags {
  readonly saveEngine: string;
  readonly json?: boolean;
  readonly skipInference?: boolean;
  readonly seed?: string;
  readonly dumpProfile?: boolean;
}

export async function runBuild(modelPath: string, command: Command): Promise<void> {
  const flags = command.opts<Flags>();
  if (!flags.saveEngine.trim()) throw new AppError('bad-option', '--saveEngine takes a file name.');
  const enginePath = resolveTypedPath(flags.saveEngine);
  const typed = readBuildOptions(command);
  const options = {
    ...typed,
    timingCacheFile: typed.timingCacheFile && resolveTypedPath(typed.timingCacheFile),
  };
  const { profiles, runShapes } = readShapeOptions(command);
  const seed = wholeNumber('seed', flags.seed ?? '1', 2 ** 31 - 1);
  const choice = readDataOptions(command);
  await refuseToReplace(enginePath, [modelPath]);
  const signal = interruption();
  const watcher: Watcher = {
    signal,
    onProgress: ({ text, fraction }) =>
      showProgress(fraction === null ? text : `${Math.floor(fraction * 100)}% ${text}`),
  };

  using worker = new TensorRTWorker(await readToolchainOptions(command), logPrinter(command));
  // TensorRT loads while the model is read. Any failure shows again in the export.
  worker.info().catch(() => {});
  const file = await readModelOrFault(modelPath);
  if ('rule' in file) {
    const result = faultyFileResult(file, await worker.info(signal).catch(() => null));
    return reportFailure(checkReport(modelPath, indexModel(makeModel({})), result), flags);
  }
  const { model } = file;
  const data = await openGivenData(model, choice, runShapes);
  const job = { file, model, enginePath, options, profiles };
  const inputs = flags.skipInference ? null : { data, shapes: runShapes, seed };
  const outcome = await exportAndRun(worker, job, inputs, watcher);
  clearProgress();
  if (outcome.status === 'bad-profile') throw profileError(model, outcome);
  if (outcome.status === 'bad-sizes') throw sizeError(outcome.refusal, profiles.length);
  if (outcome.status === 'failed') {
    const result = await explainFailure(worker, outcome, file.path, watcher);
    return reportFailure(checkReport(modelPath, indexModel(outcome.model), result), flags);
  }

  const { engine, run } = outcome;
  const objection = objectionTo(run);
  if (objection) process.exitCode = objection === 'wrong' ? ExitCode.wrongResults : ExitCode.noAnswer;
  engine.warnings.forEach(warn);
  const unused = run.status === 'ran' && describeUnusedPrecision(engine, run.layers);
  if (unused) warn(unused);
  if (flags.json) return printLines([JSON.stringify(builtReport(modelPath, indexModel(model), engine, run))]);
  printLines([...formatEngine(engine, run), ...formatRun(run)]);
  if (objection)
    printLines([printable(`Nothing was written to ${enginePath}. The new engine is ${engine.path}.`)]);
  if (objection && run.status === 'ran') printLines([adviceOnWrong(engine, run)]);
  if (objection === 'wrong')
    printLines([
      'This command finds the node where the error starts:',
      `  ${printable(causeCommand(command, modelPath, engine.path))}`,
    ]);
  if (flags.dumpProfile && run.status === 'ran')
    printLines(['', ...formatLayers(run.layers, indexModel(model))]);
}

function reportFailure(report: CheckReport, { json }: Flags): void {
  clearProgress();
  process.exitCode = report.verdict === 'blocked' ? ExitCode.blocked : ExitCode.noAnswer;
  printLines(
    json
      ? [JSON.stringify({ ...report, engine: null, run: null })]
      : [printReport(report), 'No engine was written.'],
  );
}

function builtReport(path: string, index: ModelIndex, { tensorrt, ...engine }: BuiltEngine, run: RunReport) {
  const named = (layer: EngineLayer) => ({
    ...layer,
    nodes: layer.nodes.map((id) => nodeReference(index, id)),
  });
  return {
    schemaVersion: 1,
    model: path,
    tensorrt,
    verdict: objectionTo(run) ?? 'builds',
    blockers: [],
    engine,
    run: run.status === 'ran' ? { ...run, layers: run.layers.map(named) } : run,
  };
}
