/** Words for an engine and its run, the same on the screen and on the terminal. */
import { formatBytes } from '../../base/counts.ts';
import type { JudgedOutput } from '../../runtime/agreement/judged-output.ts';
import { formatError } from '../../runtime/measure/format-error.ts';
import type { OutputComparison } from '../../runtime/measure/output-comparison.ts';
import { describeShape } from '../../runtime/profiles/profile.ts';
import { formatDims } from '../../runtime/profiles/shape-flags.ts';
import { builderFeatures, convertsToFp16 } from '../../runtime/tensorrt/engine/builder-features.ts';
import type { EngineLayer, EngineTensor } from '../../runtime/tensorrt/engine/engine.ts';
import type { BuiltEngine } from '../export/contract.ts';
import type { CompletedRun, EngineContent, EngineReport, RunReport } from './contract.ts';

export function formatMilliseconds(milliseconds: number): string {
  const rounded = Number(milliseconds.toPrecision(3));
  return rounded < 0.1 ? `${Number((rounded * 1000).toPrecision(3))} µs` : `${rounded} ms`;
}

/** `unchecked`: the run failed. `unknown`: the engine was not run, or not all of its outputs could be compared. */
export function agreementOf(run: RunReport): 'matches' | 'wrong' | 'unchecked' | 'unknown' {
  if (run.status !== 'ran') return run.status === 'failed' ? 'unchecked' : 'unknown';
  if (run.outputs.some(({ comparison }) => comparison && !comparison.matches)) return 'wrong';
  return run.outputs.every(({ comparison }) => comparison) ? 'matches' : 'unknown';
}

/** Why an engine must not take the place of an earlier one. */
export function objectionTo(run: RunReport): 'wrong' | 'unchecked' | null {
  const agreement = agreementOf(run);
  return agreement === 'wrong' || agreement === 'unchecked' ? agreement : null;
}

export function describeOutput({ shape, comparison, worst, note }: JudgedOutput): string {
  const parts = [describeComparison(shape, comparison)];
  if (worst?.error)
    parts[0] += ` (${worst.name ? `worst at ${worst.name}:` : 'worst sample'} ${formatError(worst.error)})`;
  return [...parts, ...(note ? [note] : [])].join(comparison ? ', ' : ': ');
}

function describeComparison(shape: readonly number[], comparison: OutputComparison | null): string {
  if (!comparison) return 'not compared';
  const { expectedShape, maxDifference, error } = comparison;
  if (expectedShape.join() !== shape.join())
    return comparison.matches ? 'matches' : `ONNX Runtime gives the shape ${describeShape(expectedShape)}`;
  if (maxDifference === null) return 'a NaN or an infinity that ONNX Runtime does not give';
  if (maxDifference === 0) return 'equal';
  return error === null ? 'ONNX Runtime gives only zeros' : `error ${formatError(error)}`;
}

/** What to try when the results are wrong. */
export function adviceOnWrong(
  { settings }: Pick<BuiltEngine, 'settings'>,
  { inputs, outputs }: CompletedRun,
): string {
  // TF32 has the range of FP32, so it gives no NaN.
  const isNonFinite = outputs.some(
    ({ shape, comparison }) =>
      comparison?.maxDifference === null && comparison.expectedShape.join() === shape.join(),
  );
  const step =
    settings.fp16 || settings.bf16
      ? 'Some values of this model probably do not fit 16 bits. Build it in FP32.'
      : isNonFinite
        ? 'If the model has FP16 tensors, some of them probably overflow. Start from its FP32 form.'
        : settings.tf32
          ? 'Build it without TF32. That shows whether the cause is rounding or a fault in TensorRT.'
          : 'Build it with another release of TensorRT.';
  const isMadeUp = inputs.some(({ source }) => source === 'seeded');
  return isMadeUp ? `${step} If made-up inputs do not suit the model, run it on your own.` : step;
}

/** TensorRT 10's precision flags only allow a type, and it may go unused. Null too when the layers' details are unknown. */
export function describeUnusedPrecision(
  { tensorrt, settings }: Pick<BuiltEngine, 'tensorrt' | 'settings'>,
  layers: readonly Pick<EngineLayer, 'precision'>[],
): string | null {
  if (convertsToFp16(builderFeatures(tensorrt), settings)) return null;
  const { fp16, bf16 } = settings;
  const asked = [...(fp16 ? ['FP16'] : []), ...(bf16 ? ['BF16'] : [])];
  const used = layers.flatMap(({ precision }) => precision ?? []);
  if (!asked.length || !used.length || used.some((precision) => asked.includes(precision))) return null;
  const remedy = fp16
    ? 'Build it strongly typed, which converts the model.'
    : 'Export the model in BF16, and build it strongly typed.';
  return `No layer runs in ${asked.join(' or ')}: the builder was free to choose, and chose other types. ${remedy}`;
}

export function describeRange(range: EngineTensor['ranges'][number]): string {
  const [min, opt, max] = [range.min, range.opt, range.max].map((dims) => (dims ? formatDims(dims) : '?'));
  return min === max ? `${min}` : `${min} to ${max}, tuned for ${opt}`;
}

export function describeEngineTensor({ dtype, shape, isShapeTensor, ranges }: EngineTensor): string {
  const type = `${dtype} ${describeShape(shape.map((size) => (size < 0 ? null : size)))}`;
  if (!ranges.length || !(isShapeTensor || shape.includes(-1))) return type;
  return `${type}: ${isShapeTensor ? 'values ' : ''}${ranges.map(describeRange).join('; or ')}`;
}

export function describeContent(content: EngineContent) {
  const { layers, deviceMemoryBytes, refittable, hardwareCompatibility } = content;
  const precisions = [...new Set(layers.flatMap((layer) => layer.precision ?? []))].map(
    (precision) => `${layers.filter((layer) => layer.precision === precision).length} in ${precision}`,
  );
  const rows: [string, string][] = [
    ['Layers', `${layers.length}${precisions.length ? ` (${precisions.join(', ')})` : ''}`],
    [
      'Memory',
      deviceMemoryBytes === null ? '' : `${formatBytes(deviceMemoryBytes)} for each execution context`,
    ],
    ['Refittable', refittable ? 'yes' : 'no'],
    ['Hardware', hardwareCompatibility === 'none' ? '' : hardwareCompatibility],
  ];
  return rows.filter(([, value]) => value);
}

/** The layers that only convert, slowest first. */
export function overheadLayers(layers: readonly EngineLayer[]) {
  return layers
    .flatMap(({ overhead: kind, nodes, milliseconds }) =>
      kind ? { kind, nodes, milliseconds: milliseconds ?? 0 } : [],
    )
    .sort((a, b) => b.milliseconds - a.milliseconds);
}

/** Nothing speaks against the engine, but this machine could not, or was not allowed to, load it. */
export function wasNotTried({ faults }: Pick<EngineReport, 'faults'>): boolean {
  return faults.every(({ rule }) => ['no-gpu', 'no-tensorrt', 'host-code'].includes(rule));
}
