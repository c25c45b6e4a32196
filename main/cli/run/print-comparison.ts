import { formatCount, formatNumber } from '../../../app/base/counts.ts';
import { formatError } from '../../../app/runtime/measure/format-error.ts';
import { formatBuildFlags } from '../../../app/runtime/tensorrt/engine/build-flags.ts';
import type { EngineSearch } from '../../../app/tasks/run/engine/contract.ts';
import type { SavedRepro } from '../../../app/tasks/run/values/contract.ts';
import type { ComparisonReport } from '../../../app/tasks/run/values/report.ts';
import { nodeText, paragraph } from '../check/print-report.ts';
import { paint, printable, shownPath } from '../terminal.ts';
import { printSource, printStops, table, VALUE_COLUMNS, valueCells } from './print-values.ts';

const CULPRITS_SHOWN = { matches: 3, mismatch: 8, unchecked: 8 };

const errorCell = (error: number | null) => (error === null ? '-' : formatError(error));

function headline({ verdict, maxError }: ComparisonReport): string {
  const limit = formatError(maxError);
  if (verdict === 'matches') return `${paint('green', 'Matches:')} every output is within ${limit}.`;
  if (verdict === 'mismatch') return `${paint('red', 'Mismatch:')} an output's error is over ${limit}.`;
  return `${paint('yellow', 'Unchecked:')} not every output could be compared.`;
}

function outputLines({ outputs, inputs }: ComparisonReport): string[] {
  return outputs.map(({ name, error, worstSample, note }) => {
    const worst =
      worstSample && error !== 0 && inputs.samples > 1
        ? ` (worst: ${formatError(worstSample.error)} on ${worstSample.name})`
        : '';
    return printable(
      `   ${name}: ${error === null ? 'not compared' : formatError(error)}${worst}${note ? `. ${note}` : ''}`,
    );
  });
}

function printCulprits({ culprits, verdict }: ComparisonReport): string[] {
  if (culprits.length === 0) return [];
  const shown = culprits
    .slice(0, CULPRITS_SHOWN[verdict])
    .map(({ node, calledBy, addedError, explanation }, at) => {
      const calls = calledBy.length ? `, called by ${calledBy.map(nodeText).join(' > ')}` : '';
      return `${at + 1}. ${paint('bold', nodeText(node))}${calls}: ${formatError(addedError)}\n${paragraph(explanation, 3)}`;
    });
  const title =
    verdict === 'matches' ? 'The nodes that add the most error' : 'Culprits, by the error that each adds';
  const more = culprits.length > shown.length ? ['--all and --json give the added error of every node.'] : [];
  return [[title, ...shown, ...more].join('\n')];
}

const SETTINGS_ORIGINS = {
  given: 'The build flags were those that you gave',
  remembered: 'The build flags were those of the last export in the app',
  engine: 'You gave no build flags, so they were read from the engine',
};

function printSearch({ explanation, settings, settingsOrigin }: EngineSearch): string[] {
  if (explanation === null) return [];
  const flags = formatBuildFlags(settings).join(' ') || 'none';
  return [paragraph(`${explanation} ${SETTINGS_ORIGINS[settingsOrigin]}: ${flags}.`, 0)];
}

function printRepro({ folder, command, error }: SavedRepro, isEngine: boolean): string {
  const result =
    error === null
      ? 'The two could not be compared'
      : `The error ${isEngine ? 'of its engine' : 'between the two'} is ${formatError(error)}`;
  return `Saved the culprit of each model in ${shownPath(folder)}. ${result}. In that folder, run:\n   ${command}`;
}

export function printComparison(
  report: ComparisonReport & { engine: EngineSearch | null; repro: SavedRepro | null },
  { all }: { all?: boolean },
): string {
  const { model, against, tensors, engine, repro } = report;
  const computed = tensors.filter(({ kind }) => kind === 'computed');
  const compared = computed.filter(({ error }) => error !== null).length;
  const rows = () =>
    tensors.map((row) => [errorCell(row.error), errorCell(row.addedError), ...valueCells(row)]);
  const sections = [
    ...(all ? [table(['error', 'added', ...VALUE_COLUMNS], rows())] : []),
    [
      `${paint('bold', shownPath(against))} against the reference ${shownPath(model)}`,
      printSource(report, engine?.gpu),
      `Compared ${formatNumber(compared)} of the reference's ${formatCount(computed.length, 'computed tensor')}.`,
    ].join('\n'),
    [headline(report), ...outputLines(report)].join('\n'),
    ...printStops(report),
    ...printCulprits(report),
    ...(engine ? printSearch(engine) : []),
    ...(repro ? [printRepro(repro, engine !== null)] : []),
  ];
  return `${sections.join('\n\n')}\n`;
}
