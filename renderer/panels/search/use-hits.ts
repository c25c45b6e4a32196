import { useEffect, useMemo, useState } from 'react';
import type { TensorId } from '../../../app/onnx/model-index.ts';
import { shownStatus, useCheck } from '../../stores/check.ts';
import { nodeName, type ModelView } from '../../stores/model-view.ts';
import type { Selection } from '../../stores/selection.ts';
import { typeText, useShapes } from '../../stores/shapes.ts';
import type { Query } from './query.ts';
import type { SearchReply } from './search.worker.ts';
import { Searcher } from './searcher.ts';

export type Hit = Exclude<Selection, { kind: 'group' }>;

/** A row for each node, and then one for each tensor that no node writes. */
function useColumns({ graph }: ModelView) {
  const result = useCheck((check) => check.result);
  const table = useShapes((shapes) => shapes.table);

  const rows = useMemo(() => {
    const sources = graph.tensors.flatMap(({ origin }, id) => (origin ? [id] : []));
    const perRow = (describe: (tensor: TensorId) => string) => [
      ...graph.nodes.map(({ outputs }) =>
        outputs.length === 1 && outputs[0]! >= 0
          ? describe(outputs[0]!)
          : outputs
              .filter((id) => id >= 0)
              .map(describe)
              .join('\n'),
      ),
      ...sources.map(describe),
    ];
    const blanks = sources.map(() => '');
    return {
      sources,
      perRow,
      blanks,
      name: graph.nodes.map((_, id) => nodeName(graph, id)).concat(blanks),
      op: graph.nodes.map(({ op }) => op).concat(blanks),
      tensor: perRow((id) => graph.tensors[id]!.name),
    };
  }, [graph]);
  const type = useMemo(() => rows.perRow((id) => typeText(graph, table, id).dtype), [rows, graph, table]);
  const shape = useMemo(() => rows.perRow((id) => typeText(graph, table, id).shape), [rows, graph, table]);
  const status = useMemo(
    () => graph.nodes.map((_, id): string => shownStatus(result, id)).concat(rows.blanks),
    [rows, graph, result],
  );
  const columns = useMemo(
    () => ({ name: rows.name, op: rows.op, tensor: rows.tensor, type, shape, status }),
    [rows, type, shape, status],
  );
  return { columns, sources: rows.sources };
}

interface Found {
  readonly model: ModelView;
  /** The text that these answer. While one types it trails the field by a moment. */
  readonly text: string;
  readonly hits: readonly Hit[];
  readonly error: string | null;
}

export function useHits(model: ModelView, query: Query): Found {
  const { columns, sources } = useColumns(model);
  const [searcher] = useState(() => new Searcher());
  const [found, setFound] = useState<Found | null>(null);

  useEffect(() => () => searcher.stop(), [searcher]);
  useEffect(() => {
    const nodeCount = model.graph.nodes.length;
    const toHit = (row: number): Hit =>
      row < nodeCount ? { kind: 'node', id: row } : { kind: 'tensor', id: sources[row - nodeCount]! };
    searcher.search(columns, query, (reply: SearchReply) => {
      const outcome =
        'rows' in reply ? { hits: reply.rows.map(toHit), error: null } : { hits: [], error: reply.error };
      setFound({ model, text: query.text, ...outcome });
    });
  }, [searcher, model, columns, sources, query]);

  return useMemo(
    () => (found?.model === model ? found : { model, text: '', hits: [], error: null }),
    [found, model],
  );
}
