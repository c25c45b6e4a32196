import { basename } from 'node:path';
import type { Command } from 'commander';
import { AppError } from '../../../app/base/errors.ts';
import type { GivenShapes } from '../../../app/runtime/profiles/shape-flags.ts';
import { TensorRTWorker } from '../../../app/runtime/tensorrt/worker-client.ts';
import type { Verdict } from '../../../app/tasks/check/result/contract.ts';
import type { ShapedModel } from '../../../app/tasks/report/html-report.ts';
import { readTargetOption } from '../build-options.ts';
import { ExitCode } from '../exit-code.ts';
import { readShapeOptions } from '../shape-options.ts';
import { clearProgress, interruption, printError, showProgress } from '../terminal.ts';
import { logPrinter, readToolchainOptions } from '../toolchain-options.ts';
import type { ReportPaths } from './report-files.ts';

interface Options extends ReportPaths {
  readonly build?: boolean;
  readonly nodes?: boolean;
  readonly json?: boolean;
}

export const EXIT_CODES: Record<Verdict, number> = {
  parses: ExitCode.fine,
  builds: ExitCode.fine,
  blocked: ExitCode.blocked,
  unchecked: ExitCode.noAnswer,
};

/** Of several models, the worst decides. */
const WORST_FIRST: readonly number[] = [ExitCode.usage, ExitCode.blocked, ExitCode.noAnswer, ExitCode.fine];

/** For a command whose shape flags go with its `--build`. */
export function readTrialProfiles(command: Command): GivenShapes['profiles'] {
  const { profiles } = readShapeOptions(command);
  if (profiles.length && !command.opts<Options>().build)
    throw new AppError('usage', 'Input sizes matter only to a build. Add --build.');
  return profiles;
}

export async function runCheck(paths: readonly string[], command: Command): Promise<void> {
  const { build, nodes, json, html, markdown } = command.opts<Options>();
  const profiles = readTrialProfiles(command);
  const computeCapabilities = readTargetOption(command);
  if (computeCapabilities.length && !build)
    throw new AppError('usage', 'The GPUs to build for matter only to a build. Add --build.');
  const reportFiles = html === undefined && markdown === undefined ? null : await import('./report-files.ts');
  await reportFiles?.validateReportPaths({ html, markdown }, paths);
  const checked: ShapedModel[] = [];
  const toolchain = await readToolchainOptions(command);
  // TensorRT loads while the rest of the code does, and while the model is read.
  using worker = new TensorRTWorker(toolchain, logPrinter(command)).prestart();
  const signal = interruption();
  const codes = new Set<number>();
  const [{ checkFile }, { withFixAdvice }, { printReport }] = await Promise.all([
    import('../../../app/tasks/check/check-file.ts'),
    import('../../../app/tasks/fix/fix-advice.ts'),
    import('./print-report.ts'),
  ]);
  for (const path of paths) {
    try {
      const report = await checkFile(path, {
        toolchain,
        worker,
        build,
        profiles,
        computeCapabilities,
        listNodes: nodes,
        advise: (model, result, shapes) => withFixAdvice(model, result, { toolchain, signal, shapes }),
        onChecked: ({ index, result, shapes }) =>
          reportFiles && checked.push({ name: basename(path), index, result, shapes: shapes() }),
        signal,
        onProgress: ({ text, fraction }) =>
          showProgress(fraction === null ? `${text}…` : `${text}… ${Math.round(fraction * 100)}%`),
      });
      clearProgress();
      if (json) process.stdout.write(`${JSON.stringify(report)}\n`);
      else process.stdout.write(`${codes.size ? '\n' : ''}${printReport(report)}`);
      codes.add(EXIT_CODES[report.verdict]);
    } catch (error) {
      // One path that cannot be read must not cost the answers for the others.
      if (paths.length === 1 || !(error instanceof AppError) || signal.aborted) throw error;
      const subject = error.message.includes(path) ? '' : `${path}: `;
      printError(error.lines.with(0, subject + error.lines[0]));
      codes.add(ExitCode.usage);
    }
  }
  if (checked.length > 0) await reportFiles?.writeReports({ html, markdown }, checked);
  process.exitCode = WORST_FIRST.find((code) => codes.has(code));
}
