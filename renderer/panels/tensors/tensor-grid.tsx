import { ArrowDown, ArrowUp } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import { StatusIcon } from '../../components/status.tsx';
import { rowAfterKey, useVirtualRows } from '../../components/virtual-list.tsx';
import { byteText } from '../../features/shapes/byte-text.ts';
import { shownStatus } from '../../stores/check.ts';
import { selectTensor, useSelection } from '../../stores/selection.ts';
import { inferredType } from '../../stores/shapes.ts';
import { Name } from '../node-list.tsx';
import { useTableView } from './table-view.ts';
import styles from './tensor-grid.module.css';
import { CELLS, type ColumnId, type TableSource } from './tensor-rows.ts';
import { drawFigure, SmallHistogram } from './value-cells.tsx';

const ROW_HEIGHT = 24;
const HEADER_HEIGHT = 26;

/** Its id, its title, and its width: in pixels for a column of figures, or else as a track of the grid. */
type Column = readonly [id: ColumnId | 'histogram', title: string, width: number | string];

const share = (parts: number) => `minmax(0, ${parts}fr)`;

const TYPE_COLUMNS: readonly Column[] = [
  ['status', 'Status', '50px'],
  ['tensor', 'Tensor', share(5)],
  ['layer', 'Layer', share(4)],
  ['op', 'Operator', share(2.6)],
  ['dtype', 'Type', '62px'],
  ['shape', 'Shape', share(4.6)],
  ['tensorrt_dtype', 'TensorRT type', '94px'],
  ['tensorrt_shape', 'TensorRT shape', share(2.8)],
  ['bytes', 'Size', 64],
];

const VALUE_COLUMNS: readonly Column[] = [
  ['tensor', 'Tensor', 'minmax(130px, 5fr)'],
  ['op', 'Operator', share(1.6)],
  ['shape', 'Shape', share(2.6)],
  ['dtype', 'Type', '56px'],
  ['histogram', 'Histogram', '72px'],
  ['min', 'Minimum', 80],
  ['max', 'Maximum', 80],
  ['mean', 'Mean', 80],
  ['nans', 'NaN', 60],
  ['infinities', 'Infinite', 60],
];

const ERROR_COLUMNS: readonly Column[] = [
  ...VALUE_COLUMNS.filter(([id]) => id !== 'shape'),
  ['error', 'Error', 72],
  ['added_error', 'Added error', 84],
];

function drawCell(source: TableSource, tensor: TensorId, column: Column[0]): ReactNode {
  if (column === 'histogram') {
    const bars = source.values!.columns.histograms[tensor];
    return bars && <SmallHistogram bars={bars} />;
  }
  const value = CELLS[column](source, tensor);
  if (column === 'status') {
    const node = source.model.producers[tensor]!;
    return node >= 0 && <StatusIcon status={shownStatus(source.result, node)} size={13} />;
  }
  if (value === null || value === '') return <span className="muted">—</span>;
  if (column === 'bytes') return byteText(inferredType(source.table, tensor)!);
  if (typeof value === 'number') return drawFigure(source.values!, tensor, column, value);
  if (column === 'tensor' || column === 'layer') return <Name>{value}</Name>;
  return (
    <span title={value} className={column === 'op' ? 'truncate' : 'truncate mono'}>
      {value}
    </span>
  );
}

export function TensorGrid({
  source,
  rows,
}: {
  readonly source: TableSource;
  readonly rows: readonly TensorId[];
}) {
  const selection = useSelection((state) => state.selection);
  const { graph } = source.model;
  const showsValues = useTableView(({ shows }) => shows === 'values') && source.values !== null;
  const columns = !showsValues ? TYPE_COLUMNS : source.values?.comparison ? ERROR_COLUMNS : VALUE_COLUMNS;
  const gridTemplateColumns = columns
    .map(([, , width]) => (typeof width === 'number' ? `${width}px` : width))
    .join(' ');
  const selected = useMemo(() => {
    if (!selection || selection.kind === 'group') return [];
    return selection.kind === 'tensor' ? [selection.id] : graph.nodes[selection.id]!.outputs;
  }, [selection, graph]);
  const active = useMemo(() => rows.findIndex((tensor) => selected.includes(tensor)), [rows, selected]);
  const { scroller, rows: shown, height } = useVirtualRows(rows.length, ROW_HEIGHT, active, HEADER_HEIGHT);

  return (
    <div
      ref={scroller}
      role="grid"
      tabIndex={0}
      aria-label="Tensors"
      aria-rowcount={rows.length + 1}
      aria-activedescendant={shown.includes(active) ? `tensor-row-${active}` : undefined}
      className={styles.grid}
      data-errors={columns === ERROR_COLUMNS || undefined}
      onKeyDown={(event) => {
        const next = rowAfterKey(event, active, rows.length);
        if (next !== null) selectTensor(rows[next]!);
      }}
    >
      <div
        role="row"
        aria-rowindex={1}
        className={styles.header}
        style={{ height: HEADER_HEIGHT, gridTemplateColumns }}
      >
        {columns.map((column) => (
          <ColumnHeader key={column[0]} column={column} />
        ))}
      </div>
      <div role="rowgroup" style={{ height, paddingTop: (shown[0] ?? 0) * ROW_HEIGHT }}>
        {shown.map((index) => (
          <div
            key={index}
            id={`tensor-row-${index}`}
            role="row"
            aria-rowindex={index + 2}
            aria-selected={selected.includes(rows[index]!)}
            className={styles.row}
            style={{ height: ROW_HEIGHT, gridTemplateColumns }}
            onClick={() => selectTensor(rows[index]!)}
          >
            {columns.map(([column, , width]) => (
              <div
                key={column}
                role="gridcell"
                data-column={column}
                data-numeric={typeof width === 'number' || undefined}
              >
                {drawCell(source, rows[index]!, column)}
              </div>
            ))}
          </div>
        ))}
      </div>
    </div>
  );
}

/** Each click goes on: ascending, descending, the file's order. */
function ColumnHeader({ column: [column, title, width] }: { readonly column: Column }) {
  const sort = useTableView((view) => (view.sort?.column === column ? view.sort : null));
  if (column === 'histogram') return <div role="columnheader">{title}</div>;
  const next = sort?.descending ? null : { column, descending: sort !== null };
  const Arrow = sort?.descending ? ArrowDown : ArrowUp;
  return (
    <div
      role="columnheader"
      data-numeric={typeof width === 'number' || undefined}
      aria-sort={sort ? (sort.descending ? 'descending' : 'ascending') : 'none'}
    >
      <button type="button" onClick={() => useTableView.setState({ sort: next })}>
        <span className="truncate">{title}</span>
        {sort && <Arrow size={12} aria-hidden />}
      </button>
    </div>
  );
}
