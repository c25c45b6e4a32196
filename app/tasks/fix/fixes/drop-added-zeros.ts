import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import type { NodeEntry, TensorId } from '../../../model/onnx/model-index.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import type { Fix } from '../definition/fix.ts';

/** Whether `zeros` is `zeros_like(x)`. */
function isZerosLike(edit: GraphEditor, zeros: TensorId, x: TensorId): boolean {
  const fill = edit.producer(zeros);
  const shape: NodeEntry | undefined =
    fill && operatorKey(fill.node) === 'ConstantOfShape' ? edit.producer(fill.inputs[0]) : undefined;
  return (
    !!shape &&
    operatorKey(shape.node) === 'Shape' &&
    shape.node.attributes.length === 0 &&
    shape.inputs[0] === x &&
    edit.typeOf(zeros).fill === 0
  );
}

export const dropAddedZeros: Fix = {
  id: 'drop-added-zeros',
  title: 'Drop the added zeros',
  description:
    'The builder takes x + zeros_like(x) after a convolution for a bias, and fails an assertion on it. Adding zeros changes nothing.',
  label: 'exact',
  rewrite(edit, { message }) {
    if (!message.includes('nbdims_bias')) return;
    for (const entry of edit.index.nodes.filter(({ node }) => operatorKey(node) === 'Add')) {
      const x = entry.inputs.find((id, position) => isZerosLike(edit, entry.inputs[1 - position]!, id));
      if (x !== undefined) edit.replace(entry, edit.value(x));
    }
  },
};
