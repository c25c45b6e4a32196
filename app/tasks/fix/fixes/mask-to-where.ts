/**
 * PyTorch exports `y[mask] = f(x[mask])` as NonZero, GatherND and ScatterND. Where `f` treats each row on its own,
 * it can be applied to every row, and Where can choose.
 */
import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { minus, product, sequence } from '../../../model/edit/sizes.ts';
import { vector, type Size, type Value } from '../../../model/edit/value.ts';
import { intAttribute, intsAttribute } from '../../../model/onnx/attributes.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import type { NodeEntry, TensorId } from '../../../model/onnx/model-index.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { same } from '../../../model/shapes/expr/expr.ts';
import type { Fix } from '../definition/fix.ts';
import { followRows } from '../selection/follow-rows.ts';

const OTHER_USE = 'its indices are used for more than selecting by a mask';

/** The mask behind any Expand or Cast. */
function rootOf(edit: GraphEditor, mask: TensorId): TensorId {
  const producer = edit.producer(mask);
  const passes = producer && ['Expand', 'Identity', 'Cast'].includes(operatorKey(producer.node));
  return passes && edit.typeOf(producer.inputs[0]!).dtype === 'bool'
    ? rootOf(edit, producer.inputs[0]!)
    : mask;
}

/** Whether `tensor` is known to start with the dimensions of `mask`. */
function startsLike(edit: GraphEditor, tensor: TensorId, mask: TensorId): boolean {
  const [own, wanted] = [edit.typeOf(tensor).shape, edit.typeOf(mask).shape];
  return !!own && !!wanted?.every((dim, axis) => same(dim, own[axis] ?? -1));
}

function areSameMask(edit: GraphEditor, a: TensorId, b: TensorId): boolean {
  return a === b || (rootOf(edit, a) === rootOf(edit, b) && startsLike(edit, a, b) && startsLike(edit, b, a));
}

/** Cuts or pads the first axes of `value` to these sizes. ONNX lets a mask be smaller than what it selects from. */
function fitted(value: Value, sizes: readonly Size[]): Value {
  const own = value.sizes();
  const ends = own.map((size, axis) => (axis < sizes.length ? minus(sizes[axis]!, size) : 0));
  // Pad takes truth values only from opset 13.
  const padded = value.cast(value.dtype === 'bool' ? 'float32' : value.dtype).pad([...own.fill(0), ...ends]);
  return padded.cast(value.dtype);
}

function onEveryRow(edit: GraphEditor, reader: NodeEntry, indices: TensorId, maskId: TensorId): Value {
  const { node, inputs } = reader;
  const [name, site, mask] = [operatorKey(node), edit.site(reader), edit.value(maskId).cast('bool')];
  if (mask.rank === 0) decline('the mask is a single value');
  if (name === 'Shape' && node.attributes.length === 0) return vector([product(mask.sizes()), mask.rank]);
  if (inputs.indexOf(indices) !== 1 || inputs.lastIndexOf(indices) !== 1) decline(OTHER_USE);
  const data = site.input(0);
  const [leading, row] = [data.sizes().slice(0, mask.rank), data.sizes().slice(mask.rank)];
  const fits = startsLike(edit, inputs[0]!, maskId);
  if (name === 'GatherND' && !intAttribute(node, 'batch_dims'))
    return (fits ? data : fitted(data, mask.sizes())).reshapeExactly([product(mask.sizes()), ...row]);
  if (name !== 'ScatterND' || site.string('reduction', 'none') !== 'none') decline(OTHER_USE);
  const rowAxes = sequence(row.length, mask.rank);
  if (fits) return mask.unsqueeze(...rowAxes).where(site.input(2).reshapeExactly(data.sizes()), data);
  const updates = fitted(site.input(2).reshapeExactly([...mask.sizes(), ...row]), leading);
  return fitted(mask, leading)
    .unsqueeze(...rowAxes)
    .where(updates, data);
}

/** Rows that the mask left out hold values that the model never meant to index or divide with. */
function guardAgainstOtherRows(edit: GraphEditor, entry: NodeEntry): void {
  const site = edit.site(entry);
  const [first, second] = [site.input(0), site.input(1)];
  if (/^Gather(Elements)?$/.test(entry.node.op)) {
    const size = first.size(site.int('axis', 0));
    const bound = (limit: Size) => vector([limit]).squeeze(0).cast(second.dtype);
    edit.replace(entry, site.copy([first, second.clamp(bound(minus(0, size)), bound(minus(size, 1)))]));
  } else if (/^(Div|Mod)$/.test(entry.node.op) && !isFloat(second.dtype)) {
    edit.replace(entry, site.copy([first, second.equal(0).where(1, second)]));
  }
}

function rewriteMask(edit: GraphEditor, { scope, inputs: [mask] }: NodeEntry): void {
  const nonZeros = edit.index.scopes[scope]!.nodes.map((id) => edit.index.nodes[id]!).filter(
    ({ node, inputs }) => operatorKey(node) === 'NonZero' && areSameMask(edit, inputs[0]!, mask!),
  );
  const transposes = nonZeros.flatMap(({ outputs }) => edit.readers(outputs[0]));
  const readers: NodeEntry[] = [];
  for (const { node, inputs, outputs } of transposes) {
    if (operatorKey(node) !== 'Transpose' || intsAttribute(node, 'perm')?.[0] === 0) decline(OTHER_USE);
    for (const reader of edit.readers(outputs[0])) {
      edit.replace(reader, onEveryRow(edit, reader, outputs[0]!, edit.producer(inputs[0])!.inputs[0]!));
      readers.push(reader);
    }
  }
  const all = (op: string) => new Set(readers.filter(({ node }) => node.op === op));
  const selection = { nonZeros, transposes, gathers: all('GatherND'), scatters: all('ScatterND') };
  for (const id of followRows(edit, selection)) {
    for (const reader of edit.readers(id)) if (reader.inputs[1] === id) guardAgainstOtherRows(edit, reader);
  }
}

export const maskToWhere: Fix = {
  id: 'mask-to-where',
  title: 'Compute every row and choose with Where',
  description:
    'Replaces selecting by a mask and writing back, as in y[mask] = f(x[mask]), so that no size depends on the data.',
  label: 'exact',
  rewrite(edit, { entry }) {
    if (entry && operatorKey(entry.node) === 'NonZero') rewriteMask(edit, entry);
  },
};
