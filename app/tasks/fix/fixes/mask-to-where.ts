/**
 * PyTorch exports `y[mask] = f(x[mask])` as NonZero, GatherND and ScatterND. Where `f` treats each row on its own,
 * it can be applied to every row, and Where can choose.
 */
import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { minus, product, sequence } from '../../../model/edit/sizes.ts';
import { vector, type Size, type Value } from '../../../model/edit/value.ts';
import { intAttribute } from '../../../model/onnx/attributes.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import type { NodeEntry, TensorId } from '../../../model/onnx/model-index.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import type { Fix } from '../definition/fix.ts';

/** Operators that mix elements along `axis`, with its default. */
const ALONG_AXIS: Readonly<Record<string, number>> = {
  Softmax: -1,
  LogSoftmax: -1,
  TopK: -1,
  ArgMax: 0,
  ArgMin: 0,
  Hardmax: -1,
  LpNormalization: -1,
  Split: 0,
  Gather: 0,
  GatherElements: 0,
};

/** The mask behind any Expand or Cast: two selections must come from the same one to share their rows. */
function rootOf(edit: GraphEditor, mask: TensorId): TensorId {
  const producer = edit.producer(mask);
  const passes = producer && ['Expand', 'Identity', 'Cast'].includes(producer.node.op);
  return passes && edit.typeOf(producer.inputs[0]!).dtype === 'bool'
    ? rootOf(edit, producer.inputs[0]!)
    : mask;
}

/** A proof cannot be left to find this: on inputs whose mask selects every row, any rewrite passes. */
function mixesRows(edit: GraphEditor, entry: NodeEntry, rows: ReadonlySet<TensorId>): boolean {
  const site = edit.site(entry);
  const name = operatorKey(entry.node);
  const isFirst = (axis: number) => axis === 0 || axis === -(site.input(0).dims?.length ?? 0);
  if (name === 'Concat') return isFirst(site.int('axis'));
  // With three dimensions or more the rows are a batch. With fewer they are summed over, or paired with each other.
  if ((name === 'MatMul' || name === 'Gemm') && rows.has(entry.inputs[1]!)) return site.input(1).rank < 3;
  if (!rows.has(entry.inputs[0]!)) return false;
  if (name === 'MatMul') return site.input(0).dims?.length === 1;
  if (name === 'Gemm') return site.int('transA', 0) !== 0;
  if (name === 'Slice') {
    // Before it writes the values back, PyTorch cuts them to the number of selected elements, which keeps them all.
    const [, starts, ends, axes] = site.inputs;
    const keepsAll = !!starts?.read && starts.numbers('a start').every((start) => start === 0) && !ends?.read;
    return !keepsAll && (axes?.numbers('the axes of a Slice') ?? site.ints('axes', [0])).some(isFirst);
  }
  if (name === 'CumSum') return site.input(1).numbers('the axis of a CumSum').some(isFirst);
  if (name.startsWith('Reduce'))
    return (site.inputs[1]?.numbers('the axes of a reduction') ?? site.ints('axes', [0])).some(isFirst);
  return Object.hasOwn(ALONG_AXIS, name) && isFirst(site.int('axis', ALONG_AXIS[name]));
}

/** Whether a tensor holds a size that changes from run to run. */
function holdsOpenSize(edit: GraphEditor, id: TensorId): boolean {
  return edit.typeOf(id).values?.some((element) => typeof element !== 'number') ?? false;
}

/** Rows that the mask left out hold values that the model never meant to index with. */
function clampIndices(edit: GraphEditor, entry: NodeEntry): void {
  const site = edit.site(entry);
  const [data, indices] = [site.input(0), site.input(1)];
  const size = data.size(site.int('axis', 0));
  const bound = (limit: Size) => vector([limit]).squeeze(0).cast(indices.dtype);
  edit.replace(entry, site.copy([data, indices.clamp(bound(minus(0, size)), bound(minus(size, 1)))]));
}

/** Follows the selected rows to the scatters that put them back. Returns the tensors that hold rows. */
function followRows(
  edit: GraphEditor,
  selections: readonly NodeEntry[],
  scatters: ReadonlySet<NodeEntry>,
): Set<TensorId> {
  const spread = (follows: (reader: NodeEntry) => boolean, from: readonly NodeEntry[]) => {
    const reached = new Set(from.flatMap(({ outputs }) => outputs));
    for (const id of reached) {
      for (const reader of edit.readers(id).filter((other) => !scatters.has(other) && follows(other))) {
        for (const output of reader.outputs) if (output >= 0) reached.add(output);
      }
    }
    return reached;
  };
  const dependent = spread(() => true, selections);
  for (const id of dependent) {
    if (edit.index.tensors[id]!.isOutput) decline('the selected elements, or their number, reach an output');
  }
  const gathers = selections.filter(({ node }) => node.op === 'GatherND');
  const rows = spread(({ node }) => node.op !== 'Shape' && node.op !== 'Size', gathers);
  // As in a mean over the selection. The count would become that of all rows.
  for (const id of dependent) {
    const cast = edit.producer(id);
    if (
      cast?.node.op === 'Cast' &&
      !rows.has(id) &&
      isFloat(edit.value(id).dtype) &&
      holdsOpenSize(edit, cast.inputs[0]!)
    )
      decline('the number of selected rows is used as a value');
  }
  for (const reader of new Set([...rows].flatMap((id) => edit.readers(id)))) {
    const { op } = reader.node;
    if (op === 'NonZero') decline('one selection is made from another');
    if (mixesRows(edit, reader, rows)) decline(`a ${op} mixes the selected rows`);
    if (op.startsWith('Gather') && op !== 'GatherND' && rows.has(reader.inputs[1]!))
      clampIndices(edit, reader);
  }
  return rows;
}

/** Whether a tensor is one value repeated, and so suits any number of rows. */
function isUniform(edit: GraphEditor, id: TensorId): boolean {
  const producer = edit.producer(id);
  if (edit.value(id).isSingle || producer?.node.op === 'ConstantOfShape') return true;
  return (
    !!producer &&
    ['Expand', 'Reshape', 'Cast'].includes(producer.node.op) &&
    isUniform(edit, producer.inputs[0]!)
  );
}

function rewriteMask(edit: GraphEditor, root: TensorId): void {
  const nonZeros = edit.index.nodes.filter(
    ({ node, inputs }) => operatorKey(node) === 'NonZero' && rootOf(edit, inputs[0]!) === root,
  );
  const selections: NodeEntry[] = [];
  const scatters = new Set<NodeEntry>();
  for (const nonZero of nonZeros) {
    const input = edit.value(nonZero.inputs[0]!);
    const mask = input.cast('bool');
    for (const transpose of soleReaders(edit, nonZero)) {
      if (transpose.node.op !== 'Transpose')
        decline('its indices are used for more than selecting by a mask');
      for (const reader of soleReaders(edit, transpose)) {
        edit.replace(reader, onEveryRow(edit, reader, transpose.outputs[0]!, mask));
        if (reader.node.op === 'ScatterND') scatters.add(reader);
        else selections.push(reader);
      }
    }
  }
  const rows = followRows(edit, selections, scatters);
  for (const { inputs } of scatters) {
    if (!rows.has(inputs[2]!) && !isUniform(edit, inputs[2]!))
      decline('the scattered rows were not selected by the same mask');
  }
}

function soleReaders(edit: GraphEditor, { outputs: [id] }: NodeEntry): NodeEntry[] {
  return edit.index.tensors[id!]!.isOutput
    ? decline('its indices are an output of the model')
    : edit.readers(id);
}

function onEveryRow(edit: GraphEditor, reader: NodeEntry, indices: TensorId, mask: Value): Value {
  const site = edit.site(reader);
  const { node } = reader;
  if (node.op === 'Shape' && node.attributes.length === 0) return vector([product(mask.sizes()), mask.rank]);
  const data = site.input(0);
  if (reader.inputs[1] === indices && node.op === 'GatherND' && !intAttribute(node, 'batch_dims')) {
    return data.reshape([-1, ...data.sizes().slice(mask.rank)]);
  }
  if (
    reader.inputs[1] === indices &&
    node.op === 'ScatterND' &&
    site.string('reduction', 'none') === 'none'
  ) {
    const chosen = mask.unsqueeze(...sequence(data.rank - mask.rank, mask.rank));
    return chosen.where(site.input(2).reshape(data.shape()), data);
  }
  return decline('its indices are used for more than selecting by a mask');
}

export const maskToWhere: Fix = {
  id: 'mask-to-where',
  title: 'Compute every row and choose with Where',
  description:
    'Replaces selecting by a mask and writing back, as in y[mask] = f(x[mask]), so that no size depends on the data.',
  label: 'exact',
  rewrite(edit, { entry }) {
    if (entry && operatorKey(entry.node) === 'NonZero') rewriteMask(edit, rootOf(edit, entry.inputs[0]!));
  },
};
