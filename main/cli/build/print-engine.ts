import { formatBytes } from '../../../app/base/counts.ts';
import { nodeLabel, type ModelIndex } from '../../../app/model/onnx/model-index.ts';
import { formatDims } from '../../../app/runtime/profiles/shape-flags.ts';
import type { EngineLayer } from '../../../app/runtime/tensorrt/engine/engine.ts';
import type { BuiltEngine } from '../../../app/tasks/export/contract.ts';
import type { CompletedRun, RunReport } from '../../../app/tasks/run/contract.ts';
import { describeComparison, describeRange, formatMilliseconds } from '../../../app/tasks/run/run-text.ts';
import { paint, printable } from '../terminal.ts';

export function printLines(lines: readonly string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

/** Rows of one name show it once. */
export function formatRows(rows: readonly (readonly [string, string])[]): string[] {
  return rows.map(([name, value], index) => {
    return `  ${paint('dim', (rows[index - 1]?.[0] === name ? '' : name).padEnd(10))} ${printable(value)}`;
  });
}

export function formatEngine(engine: BuiltEngine): string[] {
  const { profiles } = engine.settings;
  const ranges = profiles.flatMap((profile, index) =>
    profile.map(({ name, ...range }) => {
      return [profiles.length > 1 ? `Profile ${index}` : 'Takes', `${name} ${describeRange(range)}`] as const;
    }),
  );
  const took = `${(engine.buildMilliseconds / 1000).toFixed(1)} s`;
  return [
    `${paint(['green', 'bold'], 'Built')} ${printable(engine.path)}: ${formatBytes(engine.bytes)} in ${took}`,
    ...formatRows([
      ['Runs on', engine.runsOn],
      ['Loads in', engine.loadsIn],
      ['Precision', engine.precision],
      ...ranges,
      ...engine.embeddedPlugins.map((library) => ['Embeds', library] as const),
    ]),
  ];
}

export function formatRun(run: RunReport): string[] {
  if (run.status === 'not-run') return [printable(run.reason)];
  if (run.status !== 'ran')
    return [`${paint('yellow', 'The engine was built, but its run failed.')} ${printable(run.reason)}`];
  const { medianMilliseconds, p99Milliseconds, runs } = run.latency;
  const latency = `${formatMilliseconds(medianMilliseconds)} (median of ${runs}; 99% within ${formatMilliseconds(p99Milliseconds)})`;
  return [
    `${paint('bold', 'Ran')} on ${printable(run.gpu)}: ${latency}`,
    ...formatRows([
      ...run.inputs.map(({ name, shape, source }) => {
        return [
          'Input',
          `${name} ${formatDims(shape)}, ${source === 'file' ? 'from its file' : 'seeded'}`,
        ] as const;
      }),
      ...run.outputs.map(({ name, shape, comparison }) => {
        return ['Output', `${name} ${formatDims(shape)}: ${describeComparison(shape, comparison)}`] as const;
      }),
    ]),
    formatAgreement(run),
  ];
}

function formatAgreement({ outputs, notCompared, tolerance }: CompletedRun): string {
  if (notCompared !== null) return `Not compared with ONNX Runtime: ${printable(notCompared)}`;
  return outputs.every(({ comparison }) => comparison?.matches)
    ? paint('green', 'It matches ONNX Runtime.')
    : paint(
        'red',
        `It does not match ONNX Runtime: the relative tolerance is ${tolerance}, and integers must be equal.`,
      );
}

const NAMED_NODES = 4;

/** Slowest first. */
export function formatLayers(layers: readonly EngineLayer[], index: ModelIndex): string[] {
  const total = layers.reduce((sum, layer) => sum + (layer.milliseconds ?? 0), 0);
  const rows = layers
    .toSorted((a, b) => (b.milliseconds ?? 0) - (a.milliseconds ?? 0))
    .map(({ name, precision, nodes, milliseconds }) => {
      const labels = nodes.slice(0, NAMED_NODES).map((id) => nodeLabel(index.nodes[id]!));
      const more = nodes.length > NAMED_NODES ? ` and ${nodes.length - NAMED_NODES} more` : '';
      const share = `${((100 * (milliseconds ?? 0)) / (total || 1)).toFixed(1)}%`;
      const what = nodes.length ? printable(labels.join(' + ')) + more : paint('dim', printable(name));
      return `${formatMilliseconds(milliseconds ?? 0).padStart(10)} ${share.padStart(6)}  ${(precision ?? '').padEnd(9)}  ${what}`;
    });
  return [
    paint('dim', '      Time  Share  Precision  ONNX nodes, or the layer that TensorRT added'),
    ...rows,
  ];
}
