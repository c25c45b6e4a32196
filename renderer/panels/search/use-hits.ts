import { useEffect, useMemo, useState } from 'react';
import type { NodeId, TensorId } from '../../../app/model/onnx/model-index.ts';
import { shownStatus, useCheck } from '../../stores/check.ts';
import { nodeName, type ModelView } from '../../stores/model-view.ts';
import type { Selection } from '../../stores/selection.ts';
import { typeText, useShapes } from '../../stores/shapes.ts';
import type { Query } from './query.ts';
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

/** Reads the matching rows in place: there may be 100,000, anew with every key. */
class Hits {
  constructor(
    private readonly rows: Int32Array = new Int32Array(),
    private readonly nodeCount = 0,
    private readonly sources: readonly TensorId[] = [],
  ) {}

  get length(): number {
    return this.rows.length;
  }

  /** A negative index counts from the end. */
  at(index: number): Hit {
    const row = this.rows.at(index)!;
    return row < this.nodeCount
      ? { kind: 'node', id: row }
      : { kind: 'tensor', id: this.sources[row - this.nodeCount]! };
  }

  indexOf(selection: Selection | null): number {
    if (!selection || selection.kind === 'group') return -1;
    if (selection.kind === 'node') return this.rows.indexOf(selection.id);
    const source = this.sources.indexOf(selection.id);
    return source < 0 ? -1 : this.rows.indexOf(this.nodeCount + source);
  }

  nodes(): NodeId[] {
    return [...this.rows].filter((row) => row < this.nodeCount);
  }
}

interface Found {
  /** The text that these answer. While one types it trails the field by a moment. */
  readonly text: string;
  readonly hits: Hits;
  readonly error: string | null;
}

const NOTHING: Found = { text: '', hits: new Hits(), error: null };

export function useHits(model: ModelView, query: Query): Found {
  const { columns, sources } = useColumns(model);
  const [searcher] = useState(() => new Searcher());
  const [last, setLast] = useState<{ model: ModelView; found: Found } | null>(null);

  useEffect(() => () => searcher.stop(), [searcher]);
  useEffect(() => {
    searcher.search(columns, query, (reply) => {
      const outcome =
        'rows' in reply ? { hits: new Hits(reply.rows, model.graph.nodes.length, sources) } : reply;
      setLast({ model, found: { ...NOTHING, text: query.text, ...outcome } });
    });
  }, [searcher, model, columns, sources, query]);

  return last?.model === model ? last.found : NOTHING;
}
