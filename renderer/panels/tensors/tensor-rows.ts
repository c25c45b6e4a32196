import type { CheckResult } from '../../../app/check/contract.ts';
import { tensorrtType } from '../../../app/check/result.ts';
import type { TensorId } from '../../../app/onnx/model-index.ts';
import type { ShapeTable } from '../../../app/shapes/contract.ts';
import { reportShape } from '../../../app/shapes/expr/format.ts';
import { mostBytes } from '../../features/shapes/byte-text.ts';
import { shownStatus } from '../../stores/check.ts';
import { nodeName, type ModelView } from '../../stores/model-view.ts';
import { inferredType, typeText } from '../../stores/shapes.ts';
import { toCsv } from '../../text/csv.ts';
import { formatShape } from '../../text/format.ts';
import { compareNaturally } from '../../text/natural-order.ts';

/** A row is a tensor's id. Its cells are worked out when they are drawn, sorted or searched. */
export interface TableSource {
  readonly model: ModelView;
  readonly result: CheckResult | null;
  readonly table: ShapeTable | null;
}

export type RowSet = 'layers' | 'ends' | 'weights' | 'all';

export interface Sort {
  readonly column: ColumnId;
  readonly descending: boolean;
}

function ofProducer(read: (source: TableSource, node: number) => string) {
  return (source: TableSource, tensor: TensorId) => {
    const node = source.model.producers[tensor]!;
    return node < 0 ? '' : read(source, node);
  };
}

const theirs = ({ result }: TableSource, tensor: TensorId) => result && tensorrtType(result, tensor);

/** The keys head the CSV's columns. An empty string or null is an empty cell. */
export const CELLS = {
  status: ofProducer(({ result }, node) => {
    const status = shownStatus(result, node);
    return status === 'pending' ? '' : status;
  }),
  tensor: ({ model }, tensor) => model.graph.tensors[tensor]!.name,
  layer: ofProducer(({ model }, node) => nodeName(model.graph, node)),
  op: ofProducer(({ model }, node) => model.graph.nodes[node]!.op),
  scope: ({ model: { graph } }, tensor) => graph.scopes[graph.tensors[tensor]!.scope ?? 0]!.path.join('/'),
  dtype: ({ model, table }, tensor) => typeText(model.graph, table, tensor).dtype,
  shape: ({ model, table }, tensor) => typeText(model.graph, table, tensor).shape,
  tensorrt_dtype: (source, tensor) => theirs(source, tensor)?.dtype ?? '',
  tensorrt_shape(source, tensor) {
    const type = theirs(source, tensor);
    return type ? formatShape(type.shape) : '';
  },
  bytes({ table }, tensor) {
    const type = inferredType(table, tensor);
    return type && mostBytes(type);
  },
} satisfies Record<string, (source: TableSource, tensor: TensorId) => string | number | null>;

export type ColumnId = keyof typeof CELLS;

export function rowsOf({ graph }: ModelView, set: RowSet): TensorId[] {
  const main = graph.scopes[0]!;
  if (set === 'ends') return [...new Set([...main.inputs, ...main.outputs])];
  const ids = [...graph.tensors.keys()];
  if (set === 'all') return ids;
  return ids.filter((id) => graph.tensors[id]!.origin === (set === 'weights' ? 'initializer' : undefined));
}

const SEARCHED = ['tensor', 'layer', 'op', 'dtype', 'shape', 'tensorrt_dtype'] as const;

const searchedTexts = new WeakMap<TableSource, string[]>();

/** Every word must occur in some column. A status matches from its start: `supported` is not `unsupported`. */
export function filterRows(
  source: TableSource,
  rows: readonly TensorId[],
  filter: string,
): readonly TensorId[] {
  const words = filter.toLowerCase().match(/\S+/g);
  if (!words) return rows;
  const texts = searchedTexts.get(source) ?? [];
  searchedTexts.set(source, texts);
  return rows.filter((tensor) => {
    const text = (texts[tensor] ??= SEARCHED.map((column) => CELLS[column](source, tensor))
      .join(' ')
      .toLowerCase());
    return words.every((word) => text.includes(word) || CELLS.status(source, tensor).startsWith(word));
  });
}

/** Empty cells go last in both directions, and equal ones keep the file's order. */
export function sortRows(
  source: TableSource,
  rows: readonly TensorId[],
  sort: Sort | null,
): readonly TensorId[] {
  if (!sort) return rows;
  const keyed = rows.map((tensor) => ({ tensor, key: CELLS[sort.column](source, tensor) ?? '' }));
  const direction = sort.descending ? -1 : 1;
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === b) return 0;
    if (a === '' || b === '') return a === '' ? 1 : -1;
    return direction * (typeof a === 'string' ? compareNaturally(a, b as string) : a - (b as number));
  });
  return keyed.map(({ tensor }) => tensor);
}

export function rowsToCsv(source: TableSource, rows: readonly TensorId[]): string {
  const cells = Object.values(CELLS);
  return toCsv([Object.keys(CELLS), ...rows.map((tensor) => cells.map((cell) => cell(source, tensor)))]);
}

/** `tensorrt` and `shape` are as in the report of `trtscope check --nodes`. */
export function rowsToJson(source: TableSource, rows: readonly TensorId[]): string {
  const { model, result, table } = source;
  const tensors = rows.map((tensor) => {
    const { name, scope = 0 } = model.graph.tensors[tensor]!;
    const node = model.graph.nodes[model.producers[tensor]!];
    return JSON.stringify({
      name,
      scope: model.graph.scopes[scope]!.path,
      node: node
        ? { name: node.name, op: node.op, status: CELLS.status(source, tensor) || 'unchecked' }
        : null,
      dtype: CELLS.dtype(source, tensor) || null,
      shape: reportShape(inferredType(table, tensor)?.shape ?? null),
      bytes: CELLS.bytes(source, tensor),
      tensorrt: theirs(source, tensor),
    });
  });
  const head = JSON.stringify({
    schemaVersion: 1,
    model: model.document.name,
    tensorrt: result?.tensorrt ?? null,
  });
  return `${head.slice(0, -1)},"tensors":[\n${tensors.join(',\n')}\n]}\n`;
}
