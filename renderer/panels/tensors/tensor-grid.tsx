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

const ROW_HEIGHT = 24;
const HEADER_HEIGHT = 26;

const COLUMNS: readonly (readonly [ColumnId, string])[] = [
  ['status', 'Status'],
  ['tensor', 'Tensor'],
  ['layer', 'Layer'],
  ['op', 'Operator'],
  ['dtype', 'Type'],
  ['shape', 'Shape'],
  ['tensorrt_dtype', 'TensorRT type'],
  ['tensorrt_shape', 'TensorRT shape'],
  ['bytes', 'Size'],
];

function drawCell(source: TableSource, tensor: TensorId, column: ColumnId): ReactNode {
  const value = CELLS[column](source, tensor);
  if (column === 'status') {
    const node = source.model.producers[tensor]!;
    return node >= 0 && <StatusIcon status={shownStatus(source.result, node)} size={13} />;
  }
  if (value === null || value === '') return <span className="muted">—</span>;
  if (typeof value === 'number') return byteText(inferredType(source.table, tensor)!);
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
      onKeyDown={(event) => {
        const next = rowAfterKey(event, active, rows.length);
        if (next !== null) selectTensor(rows[next]!);
      }}
    >
      <div role="row" aria-rowindex={1} className={styles.header} style={{ height: HEADER_HEIGHT }}>
        {COLUMNS.map(([column, title]) => (
          <ColumnHeader key={column} column={column} title={title} />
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
            style={{ height: ROW_HEIGHT }}
            onClick={() => selectTensor(rows[index]!)}
          >
            {COLUMNS.map(([column]) => (
              <div key={column} role="gridcell">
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
function ColumnHeader({ column, title }: { readonly column: ColumnId; readonly title: string }) {
  const sort = useTableView((view) => (view.sort?.column === column ? view.sort : null));
  const next = sort?.descending ? null : { column, descending: sort !== null };
  const Arrow = sort?.descending ? ArrowDown : ArrowUp;
  return (
    <div role="columnheader" aria-sort={sort ? (sort.descending ? 'descending' : 'ascending') : 'none'}>
      <button type="button" onClick={() => useTableView.setState({ sort: next })}>
        <span className="truncate">{title}</span>
        {sort && <Arrow size={12} aria-hidden />}
      </button>
    </div>
  );
}
