import { Download, Play, SearchX } from 'lucide-react';
import { useDeferredValue, useMemo } from 'react';
import { runCommand } from '../../commands/registry.ts';
import { Button } from '../../components/button.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { SearchInput } from '../../components/fields.tsx';
import { Spacer } from '../../components/layout.tsx';
import { MenuButton } from '../../components/menu.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { PanelTools } from '../../shell/panel-tools.tsx';
import { useCheck } from '../../stores/check.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { useShapes } from '../../stores/shapes.ts';
import { describeComputer, useValues } from '../../stores/values.ts';
import { formatCount, formatNumber } from '../../text/format.ts';
import { rankRows, rowsByRank } from './sort-rows.ts';
import { useTableView } from './table-view.ts';
import { TensorGrid } from './tensor-grid.tsx';
import { filterRows, rowsOf } from './tensor-rows.ts';

const SETS = [
  { id: 'layers', label: 'Layer outputs' },
  { id: 'ends', label: 'Inputs and outputs' },
  { id: 'weights', label: 'Weights' },
  { id: 'all', label: 'All' },
] as const;

const COLUMN_SETS = [
  { id: 'values', label: 'Values' },
  { id: 'types', label: 'Types' },
] as const;

const EXPORTS = [
  { label: 'As CSV…', run: () => runCommand('tensors.csv') },
  { label: 'As JSON…', run: () => runCommand('tensors.json') },
];

export function TensorsPanel({ model }: { readonly model: ModelView }) {
  const result = useCheck((check) => check.result);
  const table = useShapes((shapes) => shapes.table);
  const values = useValues((state) => state.values);
  const { set, filter, sort, shows } = useTableView();
  const settledFilter = useDeferredValue(filter);
  const source = useMemo(() => ({ model, result, table, values }), [model, result, table, values]);
  // The header answers a click at once, and the rows follow.
  const { column, descending = false } = useDeferredValue(sort) ?? {};
  const all = useMemo(() => rowsOf(model, set), [model, set]);
  const ranking = useMemo(() => column && rankRows(source, all, column), [source, all, column]);
  const sorted = useMemo(() => (ranking ? rowsByRank(ranking, descending) : all), [all, ranking, descending]);
  const rows = useMemo(() => filterRows(source, sorted, settledFilter), [source, sorted, settledFilter]);

  return (
    <>
      <PanelTools>
        <Tabs
          label="Which tensors"
          tabs={SETS}
          value={set}
          onChange={(id) => useTableView.setState({ set: id })}
        />
        <SearchInput
          data-autofocus
          aria-label="Filter the tensors"
          placeholder="Filter"
          value={filter}
          onChange={(text) => useTableView.setState({ filter: text })}
        />
        <span role="status" className="muted truncate">
          {rows.length < sorted.length && `${formatNumber(rows.length)} of `}
          {formatCount(sorted.length, 'tensor')}
          {values && shows === 'values' && `, on ${values.inputs.description}, by the CPU`}
          {values?.comparison?.gpu && shows === 'values' && `; errors by ${describeComputer(values)}`}
        </span>
        <Spacer />
        {values ? (
          <Tabs
            label="Which columns"
            tabs={COLUMN_SETS}
            value={shows}
            onChange={(id) => useTableView.setState({ shows: id })}
          />
        ) : (
          <Button size="small" variant="ghost" icon={Play} onClick={() => runCommand('values.run')}>
            Run for values
          </Button>
        )}
        <MenuButton label="Save the table" size="small" variant="ghost" icon={Download} items={EXPORTS}>
          Save
        </MenuButton>
      </PanelTools>
      {rows.length > 0 ? (
        <TensorGrid source={source} rows={rows} />
      ) : (
        <EmptyState
          icon={SearchX}
          title={sorted.length > 0 ? 'No tensor matches the filter' : 'The model has none of these'}
        />
      )}
    </>
  );
}
