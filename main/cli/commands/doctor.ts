import type { Command } from 'commander';
import { releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import type { MachineReport } from '../../../app/tasks/doctor/contract.ts';
import type { Finding, LogFinding } from '../../../app/tasks/doctor/log/finding.ts';
import {
  installationRows,
  machineRows,
  standingOf,
  type Row,
} from '../../../app/tasks/doctor/report-rows.ts';
import { ExitCode } from '../exit-code.ts';
import { clearProgress, interruption, paint, printable, showProgress, wrap } from '../terminal.ts';

interface DoctorOptions {
  readonly log?: string;
  readonly json?: boolean;
  readonly tensorrt?: string;
}

const COLOURS = { error: 'red', warning: 'yellow', success: 'green' } as const;

function formatFinding(finding: Finding | LogFinding, indent: number): string {
  const { severity, title, rule, explanation, advice } = finding;
  const heading = `${paint(COLOURS[severity], `${severity}:`)} ${paint('bold', printable(title))} ${paint('dim', `[${rule}]`)}`;
  const paragraph = (text: string) => wrap(printable(text), indent + 2);
  const quoted =
    'evidence' in finding
      ? [paint('dim', paragraph(`Line ${finding.logLine} of the log: ${finding.evidence}`))]
      : [];
  return [
    ' '.repeat(indent) + heading,
    ...quoted,
    paragraph(explanation),
    paragraph(`What to do: ${advice}`),
  ].join('\n');
}

function formatReport(report: MachineReport): string {
  const section = (heading: string, rows: readonly Row[], id: string | null) => {
    const facts = rows.map(([name, value]) => `  ${paint('dim', name.padEnd(13))} ${printable(value)}`);
    const findings = report.findings.filter(({ installation }) => installation === id);
    return [[heading, ...facts].join('\n'), ...findings.map((finding) => formatFinding(finding, 2))];
  };
  const installations = report.installations.flatMap((each) => {
    const { tone, label } = standingOf(each, report);
    const state = paint(COLOURS[tone], label.toLowerCase());
    const heading = `${paint('bold', releaseName(each))}: ${state}${each.isDefault ? ', and is the one in use' : ''}`;
    return section(heading, installationRows(each), each.id);
  });
  const closing = report.findings.length === 0 ? ['Nothing is wrong.'] : [];
  return [
    ...section(paint('bold', 'This machine'), machineRows(report), null),
    ...installations,
    ...closing,
  ].join('\n\n');
}

async function explain(path: string, json: boolean | undefined): Promise<void> {
  const { explainLog } = await import('../../../app/tasks/doctor/log/explain-log.ts');
  const { readLog } = await import('../../../app/tasks/doctor/log/log-text.ts');
  const findings = explainLog(await readLog(path));
  if (json) console.log(JSON.stringify({ schemaVersion: 1, findings }));
  else if (findings.length > 0)
    console.log(findings.map((finding) => formatFinding(finding, 0)).join('\n\n'));
  else console.error('Nothing in this log is recognised.');
}

async function examine({ tensorrt, json }: DoctorOptions): Promise<void> {
  const { examineMachine } = await import('../../../app/tasks/doctor/examine-machine.ts');
  const find = await import('../../../app/runtime/tensorrt/installations/find-installations.ts');
  const inUse = tensorrt ? find.installationNamed(tensorrt) : find.defaultInstallation();
  const others = find.findInstallations().filter(({ id }) => id !== inUse?.id);
  showProgress('Loading each installation');
  const report = await examineMachine(inUse ? [inUse, ...others] : others, inUse, interruption());
  clearProgress();
  console.log(json ? JSON.stringify({ schemaVersion: 1, ...report }) : formatReport(report));
  if (!report.installations.some(({ isDefault, parses }) => isDefault && parses))
    process.exitCode = ExitCode.noAnswer;
}

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .summary('find what is wrong with TensorRT here, or explain a log')
    .description(
      'List every TensorRT on this machine with the driver and the GPUs, and name each mismatch with its remedy. With --log, explain the compile, link and load errors in that log instead.',
    )
    .option('--log <file>', 'a log to explain; - reads standard input')
    .option('--tensorrt <dir>', 'examine this installation too, as the one in use')
    .option('--json', 'print one JSON object')
    .action((options: DoctorOptions) =>
      options.log === undefined ? examine(options) : explain(options.log, options.json),
    );
}
