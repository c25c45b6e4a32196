import { access } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { AppError } from '../../../app/base/errors.ts';
import { cannot } from '../../../app/base/files/file-error.ts';
import { resolveTypedPath } from '../../../app/base/files/typed-path.ts';
import { modelFiles, refuseToReplace } from '../../../app/model/onnx/protect-model.ts';
import { readModel } from '../../../app/model/onnx/read-model.ts';
import { writeModel } from '../../../app/model/onnx/write-model.ts';
import { OnnxRuntime } from '../../../app/runtime/onnx-runtime/onnx-runtime.ts';
import { TensorRTWorker } from '../../../app/runtime/tensorrt/worker-client.ts';
import { checkModel } from '../../../app/tasks/check/check-model.ts';
import {
  quantize,
  type QuantizeContext,
  type QuantizeOptions,
} from '../../../app/tasks/quantize/quantize.ts';
import type { QuantizeReport, Target } from '../../../app/tasks/quantize/result/contract.ts';
import { ExitCode } from '../exit-code.ts';
import { openGivenData } from '../given-data.ts';
import { readDataOptions } from '../input-options.ts';
import { givenShapes } from '../run/dimension-shapes.ts';
import { readShapeOptions } from '../shape-options.ts';
import { clearProgress, interruption, showProgress } from '../terminal.ts';
import { logPrinter, readToolchainOptions } from '../toolchain-options.ts';
import { readCalibrationOptions } from './calibration-options.ts';
import { printQuantized } from './print-quantized.ts';

interface Flags {
  readonly to: Target;
  readonly output: string;
  readonly maxError?: number;
  readonly keepFp32?: readonly string[];
  readonly shapes?: string;
  readonly all?: boolean;
  readonly json?: boolean;
}

export async function runQuantize(modelPath: string, command: Command): Promise<void> {
  const flags = command.opts<Flags>();
  if (!flags.output.trim()) throw new AppError('bad-option', '--output takes a file name.');
  const path = resolveTypedPath(flags.output);
  const signal = interruption();
  const toolchain = await readToolchainOptions(command);
  const { profiles, runShapes } = readShapeOptions(command);
  const file = await readModel(modelPath);
  const protect = modelFiles(file);
  await refuseToReplace(path, protect);
  // A conversion can take minutes, which a mistyped folder should not cost.
  await access(dirname(path)).catch(cannot('write', path));
  const options: QuantizeOptions = {
    target: flags.to,
    maxError: flags.maxError,
    keepFp32: flags.keepFp32,
    calibration: readCalibrationOptions(command),
    shapes: givenShapes(file.model, { shapes: flags.shapes }),
    profiles,
    data: await openGivenData(file.model, readDataOptions(command), runShapes),
  };

  using worker = new TensorRTWorker(toolchain, logPrinter(command));
  using runtime = new OnnxRuntime();
  const context: QuantizeContext = {
    runtime,
    signal,
    check: (model, depth) =>
      checkModel(model, { modelPath: file.path, toolchain, worker, ...depth, profiles, signal }),
    onProgress: ({ text, fraction }) =>
      showProgress(`${text}…${fraction === null ? '' : ` ${Math.floor(100 * fraction)}%`}`),
  };
  const { model, report } = await quantize(file.model, options, context);
  showProgress('Saving…');
  const output = report.verdict === 'exceeds' ? null : await writeModel(model, path, { protect, signal });
  clearProgress();
  process.stdout.write(
    flags.json
      ? `${JSON.stringify({ model: modelPath, output, ...report })}\n`
      : printQuantized(report, output, flags.all),
  );
  process.exitCode = exitCodeOf(report);
}

function exitCodeOf({ verdict, tensorrt }: QuantizeReport): number {
  if (verdict === 'exceeds') return ExitCode.wrongResults;
  if (tensorrt.verdict === 'blocked') return ExitCode.blocked;
  return verdict === 'holds' ? ExitCode.fine : ExitCode.noAnswer;
}
