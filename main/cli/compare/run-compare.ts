import type { Command } from 'commander';
import { indexModel } from '../../../app/model/onnx/model-index.ts';
import { readModel } from '../../../app/model/onnx/read-model.ts';
import {
  defaultInstallation,
  findInstallations,
  installationNamed,
} from '../../../app/runtime/tensorrt/installations/find-installations.ts';
import {
  inReleaseOrder,
  whyUnusable,
  type Installation,
} from '../../../app/runtime/tensorrt/installations/installation.ts';
import { nodeReference } from '../../../app/tasks/check/report.ts';
import { countChanges } from '../../../app/tasks/compare/changes.ts';
import { compareInstallations } from '../../../app/tasks/compare/compare-installations.ts';
import type { Side } from '../../../app/tasks/compare/contract.ts';
import { EXIT_CODES, readTrialProfiles } from '../check/run-check.ts';
import { ExitCode } from '../exit-code.ts';
import { clearProgress, interruption, showProgress } from '../terminal.ts';
import { logPrinter, readParserOptions } from '../toolchain-options.ts';
import { printComparison, type CompareReport } from './print-comparison.ts';

interface Options {
  readonly tensorrt?: readonly string[];
  readonly build?: boolean;
  readonly json?: boolean;
}

function chooseInstallations(names: readonly string[]): Installation[] {
  if (names.length === 0)
    return findInstallations()
      .filter((each) => !whyUnusable(each))
      .sort(inReleaseOrder);
  const baseline = names.length === 1 ? defaultInstallation() : null;
  return [...(baseline ? [baseline] : []), ...names.map(installationNamed)];
}

function exitCodeOf(sides: readonly Side[]): number {
  const code = EXIT_CODES[sides.at(-1)!.verdict];
  return code === ExitCode.fine && sides.some(({ failure }) => failure) ? ExitCode.noAnswer : code;
}

export async function runCompare(path: string, command: Command): Promise<void> {
  const { tensorrt = [], build, json } = command.opts<Options>();
  const profiles = readTrialProfiles(command);
  const file = await readModel(path);
  const { sides, differences } = await compareInstallations(file.model, {
    modelPath: file.path,
    installations: chooseInstallations(tensorrt),
    toolchain: await readParserOptions(command),
    build,
    profiles,
    signal: interruption(),
    onProgress: showProgress,
    onLog: logPrinter(command),
  });
  const index = indexModel(file.model);
  const report: CompareReport = {
    schemaVersion: 1,
    model: path,
    installations: sides,
    counts: countChanges(differences),
    differences: differences.map((each) => ({
      ...each,
      node: each.node === null ? null : nodeReference(index, each.node),
    })),
  };
  clearProgress();
  console.log(json ? JSON.stringify(report) : printComparison(report));
  process.exitCode = exitCodeOf(sides);
}
