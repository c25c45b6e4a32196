import type { Command } from 'commander';
import { wholeNumber } from '../../../app/build/build-flags.ts';
import { exampleShapeFlags } from '../../../app/build/command-line.ts';
import type { BuiltEngine, RunReport } from '../../../app/build/contract.ts';
import { exportEngine, type ExportOutcome, type Watcher } from '../../../app/build/export-engine.ts';
import { runEngine } from '../../../app/build/run-engine.ts';
import { readInputFiles } from '../../../app/build/run-inputs.ts';
import { parseInputFiles } from '../../../app/build/shape-flags.ts';
import { shellOf } from '../../../app/build/shell-words.ts';
import { AppError } from '../../../app/errors.ts';
import { refuseToReplace } from '../../../app/onnx/protect-model.ts';
import { resolveTypedPath } from '../../../app/files/typed-path.ts';
import type { ModelFile } from '../../../app/onnx/model-file.ts';
import { indexModel } from '../../../app/onnx/model-index.ts';
import { readModel } from '../../../app/onnx/read-model.ts';
import { TensorRTWorker } from '../../../app/tensorrt/worker-client.ts';
import { readBuildOptions } from '../build-options.ts';
import { ExitCode } from '../exit-code.ts';
import { readShapeOptions } from '../shape-options.ts';
import { clearProgress, interruption, showProgress, warn } from '../terminal.ts';
import { logPrinter, readToolchainOptions } from '../toolchain-options.ts';
import { formatEngine, formatLayers, formatRun, printLines } from './print-engine.ts';

interface Flags {
  readonly saveEngine: string;
  readonly json?: boolean;
  readonly skipInference?: boolean;
  readonly loadInputs?: string;
  readonly seed?: string;
  readonly dumpProfile?: boolean;
}

const SKIPPED: RunReport = {
  status: 'not-run',
  reason: 'The engine was built and not run, as --skipInference asks.',
};

export async function runBuild(modelPath: string, command: Command): Promise<void> {
  const flags = command.opts<Flags>();
  if (!flags.saveEngine.trim()) throw new AppError('bad-option', '--saveEngine takes a file name.');
  // No shell expands a ~ that follows an equals sign.
  const enginePath = resolveTypedPath(flags.saveEngine);
  const typed = readBuildOptions(command);
  const options = {
    ...typed,
    timingCacheFile: typed.timingCacheFile && resolveTypedPath(typed.timingCacheFile),
  };
  const { profiles, runShapes } = readShapeOptions(command);
  const seed = wholeNumber('seed', flags.seed ?? '1', 2 ** 31 - 1);
  const inputFiles = (flags.loadInputs === undefined ? [] : parseInputFiles(flags.loadInputs)).map(
    ({ name, path }) => ({ name, path: resolveTypedPath(path) }),
  );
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
  const file = await readModel(modelPath);
  const { model } = file;
  const given = await readInputFiles(model, inputFiles);
  const outcome = await exportEngine(worker, { file, model, enginePath, options, profiles }, watcher);
  clearProgress();
  if (outcome.status === 'bad-profile') throw profileError(outcome);
  if (outcome.status === 'failed') {
    process.exitCode = ExitCode.blocked;
    return printLines(outcome.messages);
  }

  const { engine } = outcome;
  engine.warnings.forEach(warn);
  if (!flags.json) printLines(formatEngine(engine));
  const job = { engine, model, modelPath: file.path, inputs: { given, shapes: runShapes, seed } };
  const run = flags.skipInference ? SKIPPED : await runEngine(worker, job, watcher);
  clearProgress();
  if (flags.json) return printLines([JSON.stringify(builtReport(file, engine, run))]);
  printLines(formatRun(run));
  if (flags.dumpProfile && run.status === 'ran')
    printLines(['', ...formatLayers(run.layers, indexModel(model))]);
}

function profileError({ inputs, problems }: Extract<ExportOutcome, { status: 'bad-profile' }>): AppError {
  const lines = problems.map(({ message }) => message);
  if (problems.some(({ rule }) => rule === 'missing-range')) {
    const flags = exampleShapeFlags(inputs, shellOf(process.platform)).map((flag) => `  ${flag}`);
    lines.push(
      'An engine takes only the sizes that it was built for. Add these flags, with your own sizes:',
      ...flags,
    );
  }
  return new AppError('bad-profile', lines.join('\n'));
}

function builtReport(file: ModelFile, { tensorrt, ...engine }: BuiltEngine, run: RunReport) {
  const { nodes, scopes } = indexModel(file.model);
  const reference = (id: number) => {
    const { node, scope, index } = nodes[id]!;
    return { name: node.name, op: node.op, scope: scopes[scope]!.path, index };
  };
  const layers =
    run.status === 'ran' && run.layers.map((layer) => ({ ...layer, nodes: layer.nodes.map(reference) }));
  return {
    schemaVersion: 1,
    model: file.path,
    tensorrt,
    verdict: 'builds',
    blockers: [],
    engine,
    run: layers ? { ...run, layers } : run,
  };
}
