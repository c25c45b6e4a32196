/**
 * Follows the rows that a mask selects, up to the scatters that put them back. It declines unless it knows that
 * each row's result depends on that row alone: not on the others, not on their number, and not on its place among them.
 */
import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { NO_TENSOR, type NodeEntry, type TensorId } from '../../../model/onnx/model-index.ts';
import { sortNodes } from '../../../model/onnx/node-order.ts';
import { forOperator, operatorKey } from '../../../model/onnx/operator-key.ts';
import { RESHAPES, ROW_RULES } from './row-rules.ts';
import { RowSizes, type RowAxis } from './row-sizes.ts';

export interface Selection {
  /** All of one mask, and in one graph. */
  readonly nonZeros: readonly NodeEntry[];
  /** The nodes that turn their results into lists of indices. */
  readonly transposes: readonly NodeEntry[];
  readonly gathers: ReadonlySet<NodeEntry>;
  readonly scatters: ReadonlySet<NodeEntry>;
}

/**
 * What a row holds. `data` follows from the row's own data, and `same` is alike in all rows. The others tell the
 * row's place in the selection: as its plain `number`, as an `address` that starts with the number, or as any `place`.
 * PyTorch writes `rows[:, 0] = x` with an address.
 */
type Content = 'data' | 'same' | 'number' | 'address' | 'place';

interface Rows extends RowAxis {
  readonly content: Content;
}

/** The input that gives an operator the size of its result, and so may hold the number of rows. */
const SIZE_INPUT: Readonly<Record<string, number>> = {
  Reshape: 1,
  Expand: 1,
  ConstantOfShape: 0,
  Range: 1,
  Slice: 2,
};
const KEEPS_NUMBERS = new Set([...RESHAPES.split(' '), 'Expand']);

/** Returns the tensors whose rows follow from the selected data. */
export function followRows(edit: GraphEditor, selection: Selection): Set<TensorId> {
  const dependents = dependentsOf(edit, selection);
  const follower = new RowFollower(edit, selection, dependents);
  for (const id of sortNodes(edit.index, selection.nonZeros[0]!.scope).order) {
    const entry = edit.index.nodes[id]!;
    if (selection.scatters.has(entry)) follower.putBack(entry);
    else if (dependents.has(entry)) follower.follow(entry);
  }
  return new Set([...follower.rows].flatMap(([id, { content }]) => (content === 'data' ? [id] : [])));
}

function dependentsOf(edit: GraphEditor, { nonZeros, scatters }: Selection): Set<NodeEntry> {
  const found = new Set(nonZeros);
  for (const { outputs, scope } of found) {
    for (const id of outputs.filter((output) => output !== NO_TENSOR)) {
      if (edit.isReturned(id)) decline('the selected elements, or their number, reach an output');
      for (const reader of edit.readers(id)) {
        if (reader.scope !== scope) decline('the selected rows go into a branch or a loop');
        if (!scatters.has(reader)) found.add(reader);
      }
    }
  }
  for (const nonZero of nonZeros) found.delete(nonZero);
  return found;
}

class RowFollower {
  readonly rows = new Map<TensorId, Rows>();
  /** Tensors of a steady shape whose elements may follow from the number of rows. */
  private readonly counts = new Set<TensorId>();
  private readonly sizes: RowSizes;

  constructor(
    private readonly edit: GraphEditor,
    private readonly selection: Selection,
    dependents: ReadonlySet<NodeEntry>,
  ) {
    const ids = (entries: Iterable<NodeEntry>) => new Set([...entries].map(({ id }) => id));
    this.sizes = new RowSizes(ids(selection.nonZeros), ids(dependents));
  }

  follow(entry: NodeEntry): void {
    const outputs = entry.outputs.filter((id) => this.edit.isUsed(id));
    const isOfSizes = /^(Shape|Size)$/.test(operatorKey(entry.node));
    const readsRows = entry.inputs.some((id) => this.rows.has(id));
    if (!readsRows && !entry.inputs.some((id) => this.counts.has(id))) {
      if (!this.selection.transposes.includes(entry)) return;
    }
    for (const id of outputs) {
      const type = this.edit.typeOf(id);
      if (!isOfSizes && (readsRows || !this.sizes.hasSteadyShape(type)))
        this.rows.set(id, this.rowsOf(entry, this.sizes.axisOf(type) ?? mayMix(entry)));
      else if (!this.sizes.hasSteadyValues(type)) this.counts.add(id);
    }
  }

  putBack({ inputs: [data, , updates] }: NodeEntry): void {
    const rows = this.rows.get(updates!);
    if (this.rows.has(data!) || this.counts.has(data!)) decline('one selection is made from another');
    if (!rows || rows.axis !== 0 || rows.width !== 1 || !isPlaceless(rows))
      decline('the scattered rows were not selected by the same mask');
  }

  private rowsOf(entry: NodeEntry, output: RowAxis): Rows {
    const { node, inputs } = entry;
    const rows = inputs.map((id) => this.rows.get(id));
    if (this.selection.transposes.includes(entry)) return { ...output, content: 'place' };
    if (inputs.some((id, at) => this.counts.has(id) && at !== forOperator(SIZE_INPUT, node)))
      decline('the number of selected rows is used as a value');
    if (this.selection.gathers.has(entry))
      return rows[0] ? decline('one selection is made from another') : { ...output, content: 'data' };
    if (!rows.some(Boolean)) return { ...output, content: this.madeFromCount(entry, output) };
    if (operatorKey(node) === 'ScatterND') return this.writtenWithinRows(entry, rows);
    const call = { site: this.edit.site(entry), inputs: rows, output };
    if (!forOperator(ROW_RULES, node)?.(call)) mayMix(entry);
    return { ...output, content: this.contentOf(entry, rows, output) };
  }

  private madeFromCount(entry: NodeEntry, { width }: RowAxis): Content {
    const name = operatorKey(entry.node);
    // Expand can reach any number of rows only by repeating one.
    if (name === 'ConstantOfShape' || name === 'Expand') return 'same';
    if (name !== 'Range') return decline('the number of selected rows is used as a value');
    const [start, , step] = this.edit.site(entry).inputs.map((input) => input?.read?.()[0]);
    return start === 0 && step === 1 && width === 1 ? 'number' : 'place';
  }

  private writtenWithinRows(entry: NodeEntry, [data, indices, updates]: readonly (Rows | undefined)[]): Rows {
    const leads = (rows?: Rows): rows is Rows => rows?.axis === 0 && rows.width === 1;
    if (!leads(data) || !leads(indices) || !leads(updates) || indices.content !== 'address') mayMix(entry);
    return { ...data, content: isPlaceless(data) && isPlaceless(updates) ? 'data' : 'place' };
  }

  private contentOf(entry: NodeEntry, inputs: readonly (Rows | undefined)[], output: RowAxis): Content {
    const [first, ...others] = inputs.flatMap((rows) => rows?.content ?? []);
    const { op } = entry.node;
    if (first === 'number' && KEEPS_NUMBERS.has(op) && output.width === 1) return 'number';
    if (first === 'number' && op === 'Concat' && others.every((content) => content === 'same')) {
      const site = this.edit.site(entry);
      if ([-1, output.rank - 1].includes(site.int('axis')) && site.input(0).size(-1) === 1) return 'address';
    }
    if (!inputs.every((rows) => !rows || isPlaceless(rows))) {
      // An index that is only in range for the first rows would stop the run, even if nothing reads its result.
      return /^(Gather|Div|Mod)/.test(op) ? mayMix(entry) : 'place';
    }
    return [first, ...others].includes('data') ? 'data' : 'same';
  }
}

function isPlaceless({ content }: Rows): boolean {
  return content === 'data' || content === 'same';
}

function mayMix({ node }: NodeEntry): never {
  return decline(
    node.op === 'NonZero'
      ? 'one selection is made from another'
      : `the selected rows go through a ${node.op} that may mix them`,
  );
}
