/** The columns that a run adds to the table. */
import type { ReactNode } from 'react';
import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import { formatError } from '../../../app/runtime/measure/format-error.ts';
import { formatValue } from '../../../app/tasks/run/values/figures.ts';
import type { Values } from '../../stores/values.ts';
import { formatNumber } from '../../text/format.ts';
import styles from './tensor-grid.module.css';
import type { ColumnId } from './tensor-rows.ts';

const TALLEST_BAR = 9;

export function drawFigure(values: Values, tensor: TensorId, column: ColumnId, figure: number): ReactNode {
  if (column === 'nans' || column === 'infinities')
    return <span className={figure ? styles.bad : 'muted'}>{formatNumber(figure)}</span>;
  if (column === 'error' || column === 'added_error') {
    const isOver = figure > values.comparison!.maxError;
    return <span className={isOver ? `truncate ${styles.bad}` : 'truncate'}>{formatError(figure)}</span>;
  }
  const { min, max } = values.columns;
  const isPeak = column === (max[tensor]! >= -min[tensor]! ? 'max' : 'min');
  if (!isPeak || !values.isOverflow.has(tensor)) return formatValue(figure);
  return (
    <span title="It overflows FP16" className={styles.overflow}>
      {formatValue(figure)}
    </span>
  );
}

/** `bars` has one digit for the height of each. */
export function SmallHistogram({ bars }: { readonly bars: string }) {
  const outline = Array.from(bars, (bar, at) => `M${at} ${TALLEST_BAR}v-${bar}h.85v${bar}z`).join('');
  return (
    <svg
      role="img"
      aria-label="Histogram"
      viewBox={`0 0 ${bars.length} ${TALLEST_BAR}`}
      preserveAspectRatio="none"
      className={styles.histogram}
    >
      <path d={outline} />
    </svg>
  );
}
