import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import { reportShape } from '../../../app/model/shapes/expr/format.ts';
import type { ShapeTable } from '../../../app/model/shapes/types/contract.ts';
import type { CheckResult, TensorRTType } from '../../../app/tasks/check/result/contract.ts';
import { tensorrtType } from '../../../app/tasks/check/result/result.ts';
import { INFINITE_ERROR } from '../../../app/tasks/run/values/contract.ts';
import { mostBytes } from '../../features/shapes/byte-text.ts';
import { shownStatus } from '../../stores/check.ts';
import { nodeName, type ModelView } from '../../stores/model-view.ts';
import { inferredType, typeText } from '../../stores/shapes.ts';
import { describeComputer, type Values } from '../../stores/values.ts';
import { toCsv } from '../../text/csv.ts';
import { formatShape } from '../../text/format.ts';
import { literalPattern } from '../../text/literal-pattern.ts';

/** A row is a tensor's id. Its cells are worked out when they are drawn, sorted or searched. */
export interface TableSource {
  readonly model: ModelView;
  readonly result: CheckResult | null;
  readonly table: ShapeTable | null;
  readonly values: Values | null;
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

/** A large model has 100,000 tensors, which share a few hundred type objects. */
function oncePerType<Type extends object, Cell>(read: (type: Type) => Cell) {
  const cells = new WeakMap<Type, Cell>();
  return (type: Type | null): Cell | null => {
    if (type && !cells.has(type)) cells.set(type, read(type));
    return type && cells.get(type)!;
  };
}

const theirShape = oncePerType(({ shape }: TensorRTType) => formatShape(shape));
const bytesOf = oncePerType(mostBytes);

const theirs = ({ result }: TableSource, tensor: TensorId) => result && tensorrtType(result, tensor);

type Cells = Record<string, (source: TableSource, tensor: TensorId) => string | number | null>;

/** The keys head the CSV's columns. An empty string or null is an empty cell. */
const TYPE_CELLS = {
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
  tensorrt_shape: (source, tensor) => theirShape(theirs(source, tensor)) ?? '',
  bytes: ({ table }, tensor) => bytesOf(inferredType(table, tensor)),
} satisfies Cells;

const VALUE_CELLS = {
  min: ({ values }, tensor) => values?.columns.min[tensor] ?? null,
  max: ({ values }, tensor) => values?.columns.max[tensor] ?? null,
  mean: ({ values }, tensor) => values?.columns.mean[tensor] ?? null,
  nans: ({ values }, tensor) => values?.columns.nans[tensor] ?? null,
  infinities: ({ values }, tensor) => values?.columns.infinities[tensor] ?? null,
} satisfies Cells;

const ERROR_CELLS = {
  error: ({ values }, tensor) => values?.comparison?.errors[tensor] ?? null,
  added_error: ({ values }, tensor) => values?.comparison?.addedErrors[tensor] ?? null,
} satisfies Cells;

export const CELLS = { ...TYPE_CELLS, ...VALUE_CELLS, ...ERROR_CELLS };

/** The columns that a run adds to a saved table. */
function runCells({ values }: TableSource): Cells {
  if (!values) return {};
  return {
    ...VALUE_CELLS,
    overflows_fp16: (source, tensor) =>
      VALUE_CELLS.nans(source, tensor) === null ? null : String(values.isOverflow.has(tensor)),
    inputs: () => values.inputs.description,
    ...(values.comparison && { ...ERROR_CELLS, error_computed_by: () => describeComputer(values) }),
  };
}

export type ColumnId = keyof typeof CELLS;

export function rowsOf({ graph }: ModelView, set: RowSet): TensorId[] {
  const main = graph.scopes[0]!;
  if (set === 'ends') return [...new Set([...main.inputs, ...main.outputs])];
  const ids = [...graph.tensors.keys()];
  if (set === 'all') return ids;
  return ids.filter((id) => graph.tensors[id]!.origin === (set === 'weights' ? 'initializer' : undefined));
}

const KIND_COLUMNS = ['op', 'dtype', 'shape', 'tensorrt_dtype', 'tensorrt_shape'] as const;
const kindTexts = new WeakMap<TableSource, string[]>();

/** Every word must occur in some column. A status matches from its start: `supported` is not `unsupported`. */
export function filterRows(
  source: TableSource,
  rows: readonly TensorId[],
  filter: string,
): readonly TensorId[] {
  const kinds = kindTexts.get(source) ?? [];
  kindTexts.set(source, kinds);
  const kindOf = (id: TensorId) =>
    (kinds[id] ??= KIND_COLUMNS.map((column) => CELLS[column](source, id)).join(' '));
  return (filter.toLowerCase().match(/\S+/g) ?? []).reduce((left, word) => {
    // Several times as fast as lowering the case of each name.
    const pattern = new RegExp(literalPattern(word), 'i');
    return left.filter(
      (id) =>
        pattern.test(CELLS.tensor(source, id)) ||
        pattern.test(CELLS.layer(source, id)) ||
        pattern.test(kindOf(id)) ||
        CELLS.status(source, id).startsWith(word),
    );
  }, rows);
}

export function rowsToCsv(source: TableSource, rows: readonly TensorId[]): string {
  const columns: Cells = { ...TYPE_CELLS, ...runCells(source) };
  const cells = Object.values(columns);
  const lineOf = (tensor: TensorId) =>
    cells.map((cell) => cell(source, tensor)).map((cell) => (cell === INFINITE_ERROR ? 'inf' : cell));
  return toCsv([Object.keys(columns), ...rows.map(lineOf)]);
}

/** `tensorrt` and `shape` are as in the report of `trtscope check --nodes`. */
export function rowsToJson(source: TableSource, rows: readonly TensorId[]): string {
  const { model, result, table, values } = source;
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
      ...(values && {
        ...Object.fromEntries(Object.entries(VALUE_CELLS).map(([key, cell]) => [key, cell(source, tensor)])),
        overflowsFp16: values.isOverflow.has(tensor),
        error: values.comparison?.errors[tensor],
        addedError: values.comparison?.addedErrors[tensor],
      }),
    });
  });
  const head = JSON.stringify({
    schemaVersion: 1,
    model: model.document.name,
    tensorrt: result?.tensorrt ?? null,
    ...(values && { inputs: values.inputs, computedBy: values.comparison?.gpu ? 'engine' : 'cpu' }),
  });
  return `${head.slice(0, -1)},"tensors":[\n${tensors.join(',\n')}\n]}\n`;
}
