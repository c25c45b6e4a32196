import { access } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { AppError } from '../../../app/base/errors.ts';
import { cannot } from '../../../app/base/files/file-error.ts';
import { resolveTypedPath } from '../../../app/base/files/typed-path.ts';
import { customOutputsOf } from '../../../app/model/declarations/declared-shapes.ts';
import { makeModel } from '../../../app/model/onnx/make.ts';
import type { ModelFile } from '../../../app/model/onnx/model-file.ts';
import type { Model } from '../../../app/model/onnx/model.ts';
import { modelFiles, refuseToReplace } from '../../../app/model/onnx/protect-model.ts';
import { readModelOrFault } from '../../../app/model/onnx/read-model.ts';
import { writeModel, type WrittenModel } from '../../../app/model/onnx/write-model.ts';
import { OnnxRuntime } from '../../../app/runtime/onnx-runtime/onnx-runtime.ts';
import {
  declaredInputs,
  dimensionsUnknownTo,
  profilesKnownTo,
} from '../../../app/runtime/profiles/declared-inputs.ts';
import { parseShapeList } from '../../../app/runtime/profiles/shape-flags.ts';
import { unknownDimensionMessage } from '../../../app/runtime/profiles/validate-profile.ts';
import type { Toolchain } from '../../../app/runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../../app/runtime/tensorrt/worker-client.ts';
import { checkModel, faultyFileResult } from '../../../app/tasks/check/check-model.ts';
import { fixesWithout } from '../../../app/tasks/fix/chosen-fixes.ts';
import { fixAll, type CheckDepth, type FixAllResult } from '../../../app/tasks/fix/fix-all.ts';
import { Planner } from '../../../app/tasks/fix/plan-fix.ts';
import { Prover } from '../../../app/tasks/fix/proof/prover.ts';
import { fixReport, lostRequest } from '../../../app/tasks/fix/report.ts';
import { fixAndConvert } from '../../../app/tasks/fix/tools/fix-and-convert.ts';
import { tryPinning } from '../../../app/tasks/fix/tools/pin-shapes.ts';
import { lostWeights, relinkWeights } from '../../../app/tasks/fix/tools/relink-weights.ts';
import type { Attempt } from '../../../app/tasks/fix/try-change.ts';
import { readTargetOption } from '../build-options.ts';
import { EXIT_CODES } from '../check/run-check.ts';
import { ExitCode } from '../exit-code.ts';
import { readFixOptions } from '../fix-options.ts';
import { openGivenData } from '../given-data.ts';
import { readDataOptions } from '../input-options.ts';
import { readShapeOptions } from '../shape-options.ts';
import { clearProgress, interruption, showProgress, warn } from '../terminal.ts';
import { logPrinter, readToolchainOptions } from '../toolchain-options.ts';
import { printFixReport } from './print-fixes.ts';

interface Flags {
  readonly output: string;
  readonly json?: boolean;
  readonly relink?: string;
  readonly pinShapes?: string;
  readonly fp16?: boolean;
}

export async function runFix(modelPath: string, command: Command): Promise<void> {
  const flags = command.opts<Flags>();
  if (!flags.output.trim()) throw new AppError('bad-option', '--output takes a file name.');
  const output = resolveTypedPath(flags.output);
  const signal = interruption();
  const toolchain = await readToolchainOptions(command);
  const finish = (result: FixAllResult, written: WrittenModel | null) => {
    const report = fixReport(modelPath, result, written);
    clearProgress();
    process.stdout.write(flags.json ? `${JSON.stringify(report)}\n` : printFixReport(report));
    process.exitCode = lostRequest(report.fixes) ? ExitCode.blocked : EXIT_CODES[report.verdict];
  };

  const file = await readModelOrFault(modelPath);
  if ('rule' in file) {
    const remaining = { offers: [], obstructions: [] };
    return finish(
      { model: makeModel({}), attempts: [], check: faultyFileResult(file, null), remaining },
      null,
    );
  }
  const protect = [...modelFiles(file), ...(flags.relink ? [resolveTypedPath(flags.relink)] : [])];
  await refuseToReplace(output, protect);
  // The fixes can take minutes, which a mistyped folder should not cost.
  await access(dirname(output)).catch(cannot('write', output));
  const result = await repair(file, toolchain, command, signal);
  const isWorthSaving =
    !lostRequest(result.attempts.map(({ step }) => step)) &&
    (result.model !== file.model || result.check.verdict === 'builds');
  showProgress('Saving…');
  finish(result, isWorthSaving ? await writeModel(result.model, output, { protect, signal }) : null);
}

async function repair(
  file: ModelFile,
  toolchain: Toolchain,
  command: Command,
  signal: AbortSignal,
): Promise<FixAllResult> {
  const flags = command.opts<Flags>();
  const { consent, allowUnproved, skip } = readFixOptions(command);
  const fixes = fixesWithout(skip);
  const { profiles, runShapes } = readShapeOptions(command);
  const computeCapabilities = readTargetOption(command);
  const pins = flags.pinShapes === undefined ? null : parseShapeList(flags.pinShapes, 'pin-shapes');
  const data = await openGivenData(file.model, readDataOptions(command), runShapes);

  using worker = new TensorRTWorker(toolchain, logPrinter(command)).prestart();
  using runtime = new OnnxRuntime();
  const shapes = new Map(runShapes.map(({ name, dims }) => [name, dims]));
  const prover = new Prover(runtime, { data, shapes }, signal);
  const customOutputs = customOutputsOf(toolchain.customOps.declarations);
  const options = {
    customOutputs,
    check: (model: Model, depth: CheckDepth) =>
      checkModel(model, {
        modelPath: file.path,
        toolchain,
        worker,
        ...depth,
        computeCapabilities,
        profiles: profilesKnownTo(model, profiles),
        signal,
      }),
    planner: new Planner(prover, customOutputs),
    onProgress: (text: string) => showProgress(`${text}…`),
    consent,
    prover,
    fixes,
    allowUnproved,
  };

  const attempts: Attempt[] = [];
  const latest = () => attempts.findLast(({ step }) => step.kept)?.model ?? file.model;
  if (flags.relink !== undefined) attempts.push(relinkOnlyLoss(latest(), resolveTypedPath(flags.relink)));
  if (pins) attempts.push(await tryPinning(prover, latest(), pins, options));
  const result = await (flags.fp16
    ? fixAndConvert(latest(), { ...options, profiles })
    : fixAll(latest(), options));
  for (const name of dimensionsUnknownTo(result.model, profiles))
    warn(unknownDimensionMessage(name, declaredInputs(result.model)));
  return { ...result, attempts: [...attempts, ...result.attempts] };
}

function relinkOnlyLoss(model: Model, path: string): Attempt {
  const lost = lostWeights(model);
  if (lost.length === 1) return relinkWeights(model, lost[0]!, path);
  const found = lost.length ? `misses ${lost.length}; relink them one by one in the app` : 'misses none';
  throw new AppError('bad-option', `--relink stands in for one weights file, and the model ${found}.`);
}
