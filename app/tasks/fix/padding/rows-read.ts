/** Detectors keep the first few results of a suppression. Knowing that keeps it short, and changes no result. */
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { sequence } from '../../../model/edit/sizes.ts';
import type { NodeEntry, TensorId } from '../../../model/onnx/model-index.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { same } from '../../../model/shapes/expr/expr.ts';

const KEEPS_ROWS = new Set(['Identity', 'Cast', 'Squeeze', 'Unsqueeze', 'Transpose', 'Split']);

/** How many leading entries along an axis can reach a result. Infinity where that is not known. */
export function rowsRead(edit: GraphEditor, id: TensorId, axis: number): number {
  const reads = edit.readers(id).map((reader) => readBy(edit, reader, id, axis));
  for (const { outputs, owner } of edit.isReturned(id) ? edit.index.scopes : []) {
    const entry = edit.index.nodes[owner ?? -1];
    for (const at of outputs.keys()) {
      if (outputs[at] === id)
        reads.push(entry?.node.op === 'If' ? rowsRead(edit, entry.outputs[at]!, axis) : Infinity);
    }
  }
  return Math.max(...reads, 1);
}

function readBy(edit: GraphEditor, reader: NodeEntry, id: TensorId, axis: number): number {
  const [name, site, shape] = [operatorKey(reader.node), edit.site(reader), edit.typeOf(id).shape];
  if (!shape || reader.inputs.indexOf(id) !== reader.inputs.lastIndexOf(id)) return Infinity;
  const isOwn = (other: number) => other === axis || other === axis - shape.length;
  const isFirst = reader.inputs[0] === id;
  if (name === 'Slice' && isFirst) {
    const lists = [1, 2, 3, 4].map((at) => site.inputs[at]);
    if (!lists[0] || lists.some((list) => list && !list.read)) return Infinity;
    const [starts, ends, axes = sequence(starts!.length), steps] = lists.map((list) =>
      list?.numbers('a bound'),
    );
    const at = axes.findIndex(isOwn);
    const [start, end] = [starts![at]!, ends![at]!];
    if (at >= 0) return start >= 0 && end >= 0 && end < 1e9 && (steps?.[at] ?? 1) > 0 ? end : Infinity;
  } else if (name === 'Gather' || name === 'Split') {
    if (isFirst && isOwn(site.int('axis', 0))) return Infinity;
  } else if (name === 'Reshape') {
    if (!isFirst || axis !== 0 || site.inputs[1]?.read?.()[0] !== -1) return Infinity;
  } else if (!isFirst || !KEEPS_ROWS.has(name)) return Infinity;
  const reads = reader.outputs.map((output) => {
    const [found, ...others] =
      edit.typeOf(output).shape?.flatMap((dim, at) => (same(dim, shape[axis]!) ? [at] : [])) ?? [];
    return found === undefined || others.length ? Infinity : rowsRead(edit, output, found);
  });
  return Math.max(...reads);
}
