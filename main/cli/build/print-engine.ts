import { formatBytes } from '../../../app/base/counts.ts';
import { nodeLabel, type ModelIndex } from '../../../app/model/onnx/model-index.ts';
import { formatError } from '../../../app/runtime/measure/format-error.ts';
import { byDimension } from '../../../app/runtime/profiles/named-dimensions.ts';
import { formatDims } from '../../../app/runtime/profiles/shape-flags.ts';
import type { EngineLayer } from '../../../app/runtime/tensorrt/engine/engine.ts';
import type { BuiltEngine } from '../../../app/tasks/export/contract.ts';
import type { CompletedRun, RunReport } from '../../../app/tasks/run/contract.ts';
import type { Row } from '../../../app/tasks/run/record-text.ts';
import {
  agreementOf,
  describeOutput,
  describeRange,
  formatMilliseconds,
  objectionTo,
} from '../../../app/tasks/run/run-text.ts';
import { paint, printable, shownPath } from '../terminal.ts';

export function printLines(lines: readonly string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

/** Rows of one name show it once. */
export function formatRows(rows: readonly Row[]): string[] {
  return rows.map(([name, value], index) => {
    return `  ${paint('dim', (rows[index - 1]?.[0] === name ? '' : name).padEnd(10))} ${printable(value)}`;
  });
}

export function formatEngine(engine: BuiltEngine, run: RunReport): string[] {
  const { profiles } = engine.settings;
  const ranges = byDimension(engine.inputs, profiles).flatMap((profile, index) =>
    profile.map(({ name, ...range }) => {
      return [
        profiles.length > 1 ? `Profile ${index}` : 'Takes',
        `${name} = ${describeRange(range)}`,
      ] as const;
    }),
  );
  const took = `${(engine.buildMilliseconds / 1000).toFixed(1)} s`;
  return [
    `${paint(objectionTo(run) ? 'bold' : ['green', 'bold'], 'Built')} ${shownPath(engine.path)}: ${formatBytes(engine.bytes)} in ${took}`,
    ...formatRows([
      ['Runs on', engine.runsOn],
      ['Loads in', engine.loadsIn],
      ['Precision', engine.precision],
      ...ranges,
      ...engine.embeddedPlugins.map((library) => ['Embeds', library] as const),
    ]),
  ];
}

export function formatRun(run: RunReport, overheads: readonly Row[]): string[] {
  if (run.status === 'not-run') return [printable(run.reason)];
  if (run.status !== 'ran')
    return [`${paint('yellow', 'The engine was built, but its run failed.')} ${printable(run.reason)}`];
  const { medianMilliseconds, p99Milliseconds, runs } = run.latency;
  const latency = `${formatMilliseconds(medianMilliseconds)} (median of ${runs} runs; 99% within ${formatMilliseconds(p99Milliseconds)})`;
  return [
    `${paint('bold', 'Ran')} on ${printable(run.gpu)}: ${latency}`,
    ...formatRows([
      ...(run.data ? [['Data', run.data.description] as const] : []),
      ...run.inputs.map(({ name, shape, source }) => {
        return [
          'Input',
          `${name} ${formatDims(shape)}, ${source === 'file' ? 'from its file' : 'made up'}`,
        ] as const;
      }),
      ...run.outputs.map((output) => {
        return ['Output', `${output.name} ${formatDims(output.shape)}: ${describeOutput(output)}`] as const;
      }),
      ...overheads,
    ]),
    formatAgreement(run),
  ];
}

function formatAgreement(run: CompletedRun): string {
  if (run.notCompared !== null) return `Not compared with ONNX Runtime: ${printable(run.notCompared)}`;
  const budget = `the budget of ${formatError(run.tolerance)}`;
  const agreement = agreementOf(run);
  if (agreement === 'matches') return paint('green', `It matches ONNX Runtime, within ${budget}.`);
  return agreement === 'wrong'
    ? paint('red', `Its results are wrong: they do not match ONNX Runtime within ${budget}.`)
    : paint('yellow', 'Not every output could be compared with ONNX Runtime.');
}

const NAMED_NODES = 4;

/** Slowest first. */
export function formatLayers(layers: readonly EngineLayer[], index: ModelIndex): string[] {
  const total = layers.reduce((sum, layer) => sum + (layer.milliseconds ?? 0), 0);
  const rows = layers
    .toSorted((a, b) => (b.milliseconds ?? 0) - (a.milliseconds ?? 0))
    .map(({ name, precision, nodes, milliseconds, overhead }) => {
      const labels = nodes.slice(0, NAMED_NODES).map((id) => nodeLabel(index.nodes[id]!));
      const more = nodes.length > NAMED_NODES ? ` and ${nodes.length - NAMED_NODES} more` : '';
      const share = `${((100 * (milliseconds ?? 0)) / (total || 1)).toFixed(1)}%`;
      const role = overhead === 'reformat' ? 'reformat for ' : overhead ? 'unfused ' : '';
      const what = nodes.length ? role + printable(labels.join(' + ')) + more : paint('dim', printable(name));
      return `${formatMilliseconds(milliseconds ?? 0).padStart(10)} ${share.padStart(6)}  ${(precision ?? '').padEnd(9)}  ${what}`;
    });
  return [
    paint('dim', '      Time  Share  Precision  ONNX nodes, or the layer that TensorRT added'),
    ...rows,
  ];
}
