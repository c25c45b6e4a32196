import type { Command } from 'commander';
import { makeModel } from '../../../app/model/onnx/make.ts';
import { indexModel } from '../../../app/model/onnx/model-index.ts';
import { refuseToReplace } from '../../../app/model/onnx/protect-model.ts';
import { readModelOrFault } from '../../../app/model/onnx/read-model.ts';
import type { EngineLayer } from '../../../app/runtime/tensorrt/engine/engine.ts';
import { TensorRTWorker } from '../../../app/runtime/tensorrt/worker-client.ts';
import { faultyFileResult } from '../../../app/tasks/check/check-model.ts';
import { checkReport, nodeReference, type CheckReport } from '../../../app/tasks/check/report.ts';
import { explainFailure } from '../../../app/tasks/export/explain-failure.ts';
import type { Watcher } from '../../../app/tasks/export/export-engine.ts';
import type { Preparation } from '../../../app/tasks/pipeline/contract.ts';
import { runPipeline, type PipelineOutcome } from '../../../app/tasks/pipeline/run-pipeline.ts';
import { recordPathOf } from '../../../app/tasks/record/contract.ts';
import { describeCalling, describeOverheads } from '../../../app/tasks/run/record-text.ts';
import { adviceOnWrong, describeUnusedPrecision, objectionTo } from '../../../app/tasks/run/run-text.ts';
import { printReport } from '../check/print-report.ts';
import { ExitCode } from '../exit-code.ts';
import { clearProgress, interruption, printable, showProgress, shownPath, warn } from '../terminal.ts';
import { logPrinter } from '../toolchain-options.ts';
import { causeCommand } from './cause-command.ts';
import { formatPreparation } from './print-account.ts';
import { formatEngine, formatLayers, formatRows, formatRun, printLines } from './print-engine.ts';
import { readRequest, type BuildFlags } from './read-request.ts';
import { profileError, sizeError } from './size-errors.ts';

type Ending<Status> = Extract<PipelineOutcome, { status: Status }>;

const UNPREPARED: Preparation = { fixes: [], precision: null };
const NOTHING_WRITTEN = 'No engine was written.';

export async function runBuild(modelPath: string, command: Command): Promise<void> {
  const flags = command.opts<BuildFlags>();
  const { job, toolchain, recipe } = await readRequest(command);
  await refuseToReplace(job.enginePath, [modelPath]);
  const signal = interruption();
  const watcher: Watcher = {
    signal,
    onProgress: ({ text, fraction }) =>
      showProgress(fraction === null ? text : `${Math.floor(fraction * 100)}% ${text}`),
  };
  const onNote = (note: string) => {
    clearProgress();
    process.stderr.write(`note: ${printable(note)}\n`);
  };

  using worker = new TensorRTWorker(toolchain, logPrinter(command));
  // TensorRT loads while the model is read. Any failure shows again in the export.
  worker.info().catch(() => {});
  const file = await readModelOrFault(modelPath);
  if ('rule' in file) {
    const result = faultyFileResult(file, await worker.info(signal).catch(() => null));
    return reportFailure(checkReport(modelPath, indexModel(makeModel({})), result), UNPREPARED, flags);
  }
  const outcome = await runPipeline(worker, { ...job, file, model: file.model }, { ...watcher, onNote });
  clearProgress();
  switch (outcome.status) {
    case 'bad-profile':
      throw profileError(outcome.model, outcome);
    case 'bad-sizes':
      throw sizeError(outcome.refusal, job.profiles.length);
    case 'blocked':
      return reportUnfixed(modelPath, outcome, flags);
    case 'failed': {
      const result = await explainFailure(worker, outcome, file.path, watcher);
      return reportFailure(checkReport(modelPath, indexModel(outcome.model), result), outcome, flags);
    }
    case 'exceeds': {
      process.exitCode = ExitCode.wrongResults;
      const { product, version } = await worker.info(signal);
      const report = {
        schemaVersion: 1,
        model: modelPath,
        tensorrt: { product, version },
        verdict: 'wrong',
        blockers: [],
      };
      return printLines(
        flags.json ? [withoutEngine(report, outcome)] : [...formatPreparation(outcome), NOTHING_WRITTEN],
      );
    }
    case 'built':
      recipe?.warnOfChanges(outcome.record);
      return reportEngine(modelPath, job.enginePath, outcome, command, !job.plan.fix && !recipe);
  }
}

function withoutEngine(report: object, { fixes, precision }: Preparation): string {
  return JSON.stringify({ ...report, fixes, precision, engine: null, run: null, record: null });
}

function reportFailure(report: CheckReport, done: Preparation, { json }: BuildFlags): void {
  clearProgress();
  process.exitCode = report.verdict === 'blocked' ? ExitCode.blocked : ExitCode.noAnswer;
  printLines(
    json
      ? [withoutEngine(report, done)]
      : [...formatPreparation({ ...done, precision: null }), printReport(report), NOTHING_WRITTEN],
  );
}

async function reportUnfixed(
  modelPath: string,
  outcome: Ending<'blocked'>,
  { json }: BuildFlags,
): Promise<void> {
  const { fixReport } = await import('../../../app/tasks/fix/report.ts');
  const { printFixReport } = await import('../fix/print-fixes.ts');
  const report = fixReport(modelPath, outcome.remains, null);
  process.exitCode = ExitCode.blocked;
  printLines([json ? withoutEngine(report, outcome) : printFixReport(report, NOTHING_WRITTEN).trimEnd()]);
}

/** `isAsTyped`: the command's own words are enough to build this engine from the model's file. */
function reportEngine(
  modelPath: string,
  asked: string,
  outcome: Ending<'built'>,
  command: Command,
  isAsTyped: boolean,
): void {
  const flags = command.opts<BuildFlags>();
  const { engine, run, record, model, precision } = outcome;
  const objection = objectionTo(run);
  if (objection) process.exitCode = objection === 'wrong' ? ExitCode.wrongResults : ExitCode.noAnswer;
  else if (isUnchecked(outcome, flags)) process.exitCode = ExitCode.noAnswer;
  engine.warnings.forEach(warn);
  const unused = run.status === 'ran' && describeUnusedPrecision(engine, run.layers);
  if (unused) warn(unused);
  if (flags.json) return printLines([JSON.stringify(builtReport(modelPath, outcome, flags))]);
  printLines([
    ...formatPreparation(outcome),
    ...formatEngine(engine, run),
    ...formatRows([...describeCalling(record), ['Record', shownPath(recordPathOf(engine.path))]]),
    ...formatRun(run, record.run ? describeOverheads(record.run) : []),
  ]);
  if (objection)
    printLines([`Nothing was written to ${shownPath(asked)}. The new engine is ${shownPath(engine.path)}.`]);
  if (objection && run.status === 'ran' && (precision?.chosen ?? 'fp32') === 'fp32')
    printLines([adviceOnWrong(engine, run)]);
  if (objection === 'wrong' && isAsTyped && !precision)
    printLines([
      'This command finds the node where the error starts:',
      `  ${printable(causeCommand(command, modelPath, shownPath(engine.path)))}`,
    ]);
  if (flags.dumpProfile && run.status === 'ran')
    printLines(['', ...formatLayers(run.layers, indexModel(model))]);
}

/** A budget was asked for, and nothing could tell whether the conversion holds it. Plain `--fp16` names no budget. */
function isUnchecked({ precision }: Preparation, { fp16 }: BuildFlags): boolean {
  const chosen = precision?.candidates.find((each) => each.precision === precision.chosen);
  return !fp16 && !!chosen?.conversion && chosen.verdict === 'unchecked';
}

function builtReport(path: string, outcome: Ending<'built'>, flags: BuildFlags) {
  const { run, model, fixes, precision } = outcome;
  const { tensorrt, ...engine } = outcome.engine;
  const named = (layer: EngineLayer) => ({
    ...layer,
    nodes: layer.nodes.map((id) => nodeReference(indexModel(model), id)),
  });
  return {
    schemaVersion: 1,
    model: path,
    tensorrt,
    verdict: objectionTo(run) ?? (isUnchecked(outcome, flags) ? 'unchecked' : 'builds'),
    blockers: [],
    fixes,
    precision,
    engine,
    run: run.status === 'ran' ? { ...run, layers: run.layers.map(named) } : run,
    record: recordPathOf(engine.path),
  };
}
