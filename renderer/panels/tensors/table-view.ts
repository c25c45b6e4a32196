import { saveFile } from '../../files/choose-file.tsx';
import { useCheck } from '../../stores/check.ts';
import { documentPart, useDocument } from '../../stores/document.ts';
import { useShapes } from '../../stores/shapes.ts';
import { useValues } from '../../stores/values.ts';
import { replaceExtension } from '../../text/paths.ts';
import { rankRows, rowsByRank } from './sort-rows.ts';
import { filterRows, rowsOf, rowsToCsv, rowsToJson, type RowSet, type Sort } from './tensor-rows.ts';

export const useTableView = documentPart<{
  set: RowSet;
  filter: string;
  sort: Sort | null;
  shows: 'values' | 'types';
}>({
  shows: 'values',
  set: 'layers',
  filter: '',
  sort: null,
});

/** Saves the rows as the table has them: filtered and sorted. */
export async function exportTensors(format: 'csv' | 'json'): Promise<void> {
  const { model } = useDocument.getState();
  if (!model) return;
  const { values } = useValues.getState();
  const source = { model, values, result: useCheck.getState().result, table: useShapes.getState().table };
  const { set, filter, sort } = useTableView.getState();
  const matching = filterRows(source, rowsOf(model, set), filter);
  const rows = sort ? rowsByRank(rankRows(source, matching, sort.column), sort.descending) : matching;
  const request = {
    title: `Save the tensors as ${format.toUpperCase()}`,
    extensions: [format],
    defaultPath: replaceExtension(model.document.visiblePath, `.tensors.${format}`),
  };
  await saveFile(request, () => (format === 'csv' ? rowsToCsv : rowsToJson)(source, rows));
}
