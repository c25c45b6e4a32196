import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { Value } from '../../../model/edit/value.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import { withLengthNotes } from '../../../model/onnx/length-notes.ts';
import { MAIN_SCOPE, type TensorId } from '../../../model/onnx/model-index.ts';
import { forOperator } from '../../../model/onnx/operator-key.ts';
import type { Fix } from '../definition/fix.ts';

/** The input that sets the length of the result. */
const LENGTH_INPUT: Readonly<Record<string, number>> = { Range: 1, ConstantOfShape: 0, Expand: 1, Tile: 1 };
const LENGTH_RULES = new Set(['float-shape-input', 'computed-shape']);
/** The builder's words for a later Resize. They get their rule only after a search for the node, which takes many builds. */
export const LENGTH_MESSAGE = /dims should be non-negative/;
const ASSEMBLES_SHAPE = new Set(['Concat', 'Unsqueeze', 'Reshape', 'Identity']);

/** Tensors whose elements follow from float inputs or from learned layers. TensorRT computes no shape from those. */
function computedFromData(edit: GraphEditor): Set<TensorId> {
  const { index } = edit;
  const floatInputs = index.scopes[MAIN_SCOPE]!.inputs.filter((id) => isFloat(edit.value(id).dtype));
  const layers = index.nodes.filter(({ node }) => /^(MatMul|Gemm|Conv|LSTM|GRU)/.test(node.op));
  const found = new Set([...floatInputs, ...layers.flatMap(({ outputs }) => outputs)]);
  for (const id of found) {
    for (const { node, outputs } of edit.readers(id)) {
      if (node.op !== 'Shape' && node.op !== 'Size') for (const output of outputs) found.add(output);
    }
  }
  return found;
}

/** The single integers within a shape that come from data. */
function lengthsWithin(edit: GraphEditor, id: TensorId, fromData: ReadonlySet<TensorId>): TensorId[] {
  const producer = edit.producer(id);
  if (!producer || !fromData.has(id) || producer.scope !== MAIN_SCOPE) return [];
  const { op } = producer.node;
  const isWhole = (tensor: TensorId) => /^int(32|64)$/.test(edit.value(tensor).dtype);
  if (ASSEMBLES_SHAPE.has(op) || (op === 'Cast' && isWhole(producer.inputs[0]!))) {
    const parts = op === 'Concat' ? producer.inputs : producer.inputs.slice(0, 1);
    return parts.flatMap((part) => lengthsWithin(edit, part, fromData));
  }
  return edit.value(id).isSingle && isWhole(id) && producer.outputs.length === 1 ? [id] : [];
}

export const lengthToInput: Fix = {
  id: 'length-to-input',
  title: 'Pass the computed length in',
  description:
    'The model computes a length from its data, and TensorRT must know every size before it runs. A new input sets the length, and a new output tells what the model would have chosen. Results are the same only when the two agree.',
  label: 'changes-interface',
  rewrite(edit, { rule, message }) {
    if (!LENGTH_RULES.has(rule) && !LENGTH_MESSAGE.test(message)) return;
    const fromData = computedFromData(edit);
    const lengths = edit.index.nodes.flatMap(({ node, inputs }) => {
      const id = inputs[forOperator(LENGTH_INPUT, node) ?? -1];
      return id === undefined ? [] : lengthsWithin(edit, id, fromData);
    });
    const changes = [...new Set(lengths)]
      .filter((id) => !edit.replacementOf(id))
      .map((id) => {
        const [producer, length] = [edit.producer(id)!, edit.value(id)];
        const input = edit.names.take('length_slots');
        const given = new Value({ kind: 'tensor', name: input }, 'int64', [null]).shape();
        edit.replace(producer, given.reshape(length.fixedDims!).cast(length.dtype));
        return { input, tensor: edit.index.tensors[id]!.name, computed: edit.site(producer).copy()[0]! };
      });
    for (const { input, tensor, computed } of changes) {
      const output = edit.names.take('computed_length');
      edit.addInput(input, 'int64', [edit.names.take('length')]);
      edit.addOutput(output, computed.reshape([1]).cast('int64'), [1]);
      edit.announce(
        `New input ${input}, an INT64 vector. Only its length matters: it takes the place of ${tensor}.`,
      );
      edit.announce(`New output ${output}: the length that the model computes, which ${input} should have.`);
      edit.hints.lengths = [...(edit.hints.lengths ?? []), { input, tensor }];
      edit.afterwards((model) => withLengthNotes(model, { lengthInputs: [{ input, output }] }));
    }
  },
};
