/** The figures that colour the graph and are plotted along its depth. */
import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import { formatError } from '../../../app/runtime/measure/format-error.ts';
import { LARGEST_FP16 } from '../../../app/runtime/measure/statistics.ts';
import { INFINITE_ERROR } from '../../../app/tasks/run/values/contract.ts';
import { formatValue } from '../../../app/tasks/run/values/figures.ts';
import type { Values } from '../../stores/values.ts';

export type MeasureId = 'range' | 'error' | 'added';

export interface Band {
  readonly color: string;
  readonly label: string;
}

export interface Measure {
  readonly title: string;
  /** Null where there is none. Infinity for a tensor that is not finite. */
  of(tensor: TensorId): number | null;
  /** From the mildest. */
  readonly bands: readonly Band[];
  bandOf(tensor: TensorId, figure: number): number;
  format(figure: number): string;
  /** What a figure should stay under. */
  readonly limit: { readonly figure: number; readonly label: string };
  /** The plot shows nothing outside these, so that one mask of -3.4e38 does not flatten it. */
  readonly span: readonly [number, number];
}

const RAMP = ['var(--heat-0)', 'var(--heat-1)', 'var(--heat-2)', 'var(--heat-3)', 'var(--unsupported)'];

const bandsOf = (labels: readonly string[]) => labels.map((label, at) => ({ label, color: RAMP[at]! }));

function rangeMeasure({ columns, isInteger, isOverflow }: Values): Measure {
  return {
    title: 'Largest magnitude',
    of(tensor) {
      if (isInteger.has(tensor)) return null;
      if (columns.nans[tensor] || columns.infinities[tensor]) return Infinity;
      const [min = null, max = null] = [columns.min[tensor], columns.max[tensor]];
      return min === null || max === null ? null : Math.max(-min, max);
    },
    bands: bandsOf(['under 10', '10 to 1,000', '1,000 to 65,504', 'overflows FP16', 'NaN or infinity']),
    bandOf(tensor, figure) {
      if (figure === Infinity) return 4;
      return isOverflow.has(tensor) ? 3 : Number(figure >= 10) + Number(figure >= 1000);
    },
    format: (figure) => (figure === Infinity ? 'not finite' : formatValue(figure)),
    limit: { figure: LARGEST_FP16, label: 'The largest number of FP16' },
    span: [1e-2, 1e8],
  };
}

/** By tenths of a limit. An infinite error may be written as in JSON. */
export function errorBands(limit: number) {
  const edges = [limit / 100, limit / 10, limit];
  const [low, middle, high] = edges.map(formatError);
  return {
    bands: bandsOf([
      `up to ${low}`,
      `${low} to ${middle}`,
      `${middle} to ${high}`,
      `over ${high}`,
      'infinite',
    ]),
    bandOf: (error: number) => (error >= INFINITE_ERROR ? 4 : edges.filter((edge) => error > edge).length),
  };
}

function errorMeasure(title: string, column: readonly (number | null)[], limit: number): Measure {
  const { bands, bandOf } = errorBands(limit);
  return {
    title,
    of: (tensor) => (column[tensor] === INFINITE_ERROR ? Infinity : (column[tensor] ?? null)),
    bands,
    bandOf: (_, figure) => bandOf(figure),
    format: formatError,
    limit: { figure: limit, label: 'The limit for an output' },
    span: [1e-6 * Math.min(limit * 100, 1), 100],
  };
}

export function measureOf(values: Values, id: MeasureId): Measure {
  const { comparison } = values;
  if (id === 'range' || !comparison) return rangeMeasure(values);
  return id === 'error'
    ? errorMeasure('Error', comparison.errors, comparison.maxError)
    : errorMeasure('Added error', comparison.addedErrors, comparison.maxError);
}
