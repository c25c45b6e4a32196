import { basename } from 'node:path';
import type { Command } from 'commander';
import { formatBytes } from '../../../app/base/counts.ts';
import { wholeNumber } from '../../../app/runtime/tensorrt/engine/build-flags.ts';
import { releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import { TensorRTWorker } from '../../../app/runtime/tensorrt/worker-client.ts';
import { recordPathOf } from '../../../app/tasks/record/contract.ts';
import type { EngineReport } from '../../../app/tasks/run/contract.ts';
import { inspectEngine } from '../../../app/tasks/run/inspect-engine.ts';
import { describeRecord, describeRecordedTensors } from '../../../app/tasks/run/record-text.ts';
import { describeContent, describeEngineTensor, wasNotTried } from '../../../app/tasks/run/run-text.ts';
import { ExitCode } from '../exit-code.ts';
import { interruption, paint, printable, shownPath, warn, wrap } from '../terminal.ts';
import { logPrinter, readToolchainOptions } from '../toolchain-options.ts';
import { formatRows, printLines } from './print-engine.ts';

export async function runInspect(path: string, command: Command): Promise<void> {
  const { json, device, allowHostCode } = command.opts<{
    json?: true;
    device?: string;
    allowHostCode?: true;
  }>();
  using worker = new TensorRTWorker(await readToolchainOptions(command), logPrinter(command));
  const options = {
    device: wholeNumber('device', device ?? '0', 1023),
    allowHostCode,
    signal: interruption(),
  };
  const report = await inspectEngine(worker, path, options);
  if (report.ignored) warn(report.ignored);
  printLines(json ? [JSON.stringify({ schemaVersion: 1, ...report })] : formatReport(report));
  if (report.content) return;
  process.exitCode = wasNotTried(report) ? ExitCode.noAnswer : ExitCode.blocked;
}

function formatReport(report: EngineReport): string[] {
  const { path, bytes, builtWith, gpu, content, record } = report;
  const title = `${paint('bold', shownPath(path))}: ${formatBytes(bytes)}${builtWith ? `, built by ${releaseName(builtWith)}` : ''}`;
  const recorded = record
    ? [
        `From its record, ${printable(basename(recordPathOf(path)))}:`,
        ...formatRows([...(content ? [] : describeRecordedTensors(record)), ...describeRecord(record)]),
      ]
    : [];
  if (!content) return [title, ...recorded, ...formatFaults(report)];
  const tensors = content.tensors.map((tensor) => {
    return [tensor.isInput ? 'Input' : 'Output', `${tensor.name} ${describeEngineTensor(tensor)}`] as const;
  });
  const rows = formatRows([...tensors, ...describeContent(content)]);
  return [title, paint('green', `It loads on ${printable(gpu!.name)}.`), ...rows, ...recorded];
}

function formatFaults({ faults, messages }: EngineReport): string[] {
  return [
    wasNotTried({ faults }) ? paint('yellow', 'It was not loaded.') : paint('red', 'It does not load here.'),
    ...faults.map(({ explanation, advice }) => wrap(printable(`${explanation} ${advice}`), 2)),
    ...messages.map((message) => paint('dim', wrap(printable(message), 2))),
  ];
}
