/** Words for an engine's record, the same on the screen and on the terminal. */
import { formatCount } from '../../base/counts.ts';
import { groupBy } from '../../base/group-by.ts';
import { formatError } from '../../runtime/measure/format-error.ts';
import { describeShape } from '../../runtime/profiles/profile.ts';
import { formatDims } from '../../runtime/profiles/shape-flags.ts';
import { PRECISION_NAMES, type Precision } from '../quantize/result/contract.ts';
import type { EngineRecord, RecordedConversion, RecordedRun, RecordedTensor } from '../record/contract.ts';
import { describeRange, formatMilliseconds } from './run-text.ts';

export type Row = readonly [name: string, value: string];

const NAMED_PLACES = 3;

export function describeRecordedTensors({ inputs, outputs, settings }: EngineRecord): Row[] {
  const typeOf = ({ name, dtype, shape }: RecordedTensor) => `${name} ${dtype} ${describeShape(shape)}`;
  const withRanges = (input: RecordedTensor) => {
    const ranges = settings.profiles.flatMap((profile) => profile.filter(({ name }) => name === input.name));
    const sizes = `: ${input.isShapeTensor ? 'values ' : ''}${ranges.map(describeRange).join('; or ')}`;
    return typeOf(input) + (ranges.length ? sizes : '');
  };
  return [
    ...inputs.map((input): Row => ['Input', withRanges(input)]),
    ...outputs.map((output): Row => ['Output', typeOf(output)]),
  ];
}

/** All but the inputs and outputs. */
export function describeRecord(record: EngineRecord): Row[] {
  const { model, targets, conversion, run } = record;
  return [
    ['Model', model.name + (model.sha256 ? ` (SHA-256 ${model.sha256.slice(0, 12)}…)` : '')],
    ['Runs on', targets.runsOn],
    ['Loads in', `${targets.loadsIn}, on ${targets.platform}`],
    ...record.fixes.map(({ title, proof, byRegions }): Row => [
      'Fix',
      proof !== 'proved'
        ? `${title} (unproved)`
        : byRegions
          ? `${title} (proved only region by region)`
          : title,
    ]),
    ['Precision', record.precision + (conversion ? describeNodes(conversion) : '')],
    ...describeCalling(record),
    ...(run
      ? describeRecordedRun(run)
      : [['Run', 'It was not run, so its error and speed are unknown.'] as const]),
  ];
}

/** What a caller must do besides the usual. */
export function describeCalling({ plugins, paddedOutputs, lengthInputs }: EngineRecord): Row[] {
  return [
    ...plugins.flatMap(({ name, embedded }) =>
      embedded ? [] : `Load the plugin library ${name} before the engine.`,
    ),
    ...Array.from(groupBy(paddedOutputs, ({ axis, count }) => `${axis} ${count}`).values(), (group) => {
      const { axis, count } = group[0]!;
      const names = group.map(({ output }) => output).join(', ');
      return `Read only the first ${count} entries of ${names}, along axis ${axis}. The rest is padding.`;
    }),
    ...lengthInputs.map(
      ({ input, output }) => `Run it once, and then again with ${input} as long as ${output} says.`,
    ),
  ].map((sentence) => ['Caller', sentence]);
}

function describeNodes({ nodes }: RecordedConversion): string {
  const counts = Object.entries(nodes).map(([precision, { length }], at) => {
    return `${at ? length : formatCount(length, 'node')} in ${PRECISION_NAMES[precision as Precision]}`;
  });
  return counts.length ? ` (${counts.join(', ')})` : '';
}

function describeRecordedRun(run: RecordedRun): Row[] {
  const sizes = run.inputs.map(({ name, shape }) => `${name} ${formatDims(shape)}`).join(', ');
  const errors = run.outputs.flatMap(({ error }) => error ?? []);
  const verdict = {
    matches: 'It matched ONNX Runtime',
    wrong: 'Its results were wrong',
    unknown: 'Not every output could be compared',
  }[run.agreement];
  const figures = errors.length
    ? ` The error was ${formatError(Math.max(...errors))}, and the budget ${formatError(run.maxError)}.`
    : '';
  return [
    ['Latency', `${formatMilliseconds(run.medianMilliseconds)} on ${run.gpu}${sizes && `, with ${sizes}`}`],
    ['Results', `${verdict} on ${run.data ?? 'made-up inputs'}.${figures}`],
    ...describeOverheads(run),
  ];
}

/** One row for each kind, with the nodes beside its slowest layers. */
export function describeOverheads({ overheads }: RecordedRun): Row[] {
  const names = { reformat: 'reformat', 'unfused-qdq': 'unfused Q/DQ layer' };
  return Object.entries(names).flatMap(([kind, name]): Row[] => {
    const layers = overheads.filter((layer) => layer.kind === kind);
    if (!layers.length) return [];
    const time = formatMilliseconds(layers.reduce((sum, layer) => sum + layer.milliseconds, 0));
    const places = [...new Set(layers.flatMap(({ nodes }) => nodes[0] ?? []))];
    const more = places.length > NAMED_PLACES ? ` and ${places.length - NAMED_PLACES} more` : '';
    const where = places.length ? `, at ${places.slice(0, NAMED_PLACES).join(', ')}${more}` : '';
    return [['Overhead', `${time} in ${formatCount(layers.length, name)}${where}`]];
  });
}
