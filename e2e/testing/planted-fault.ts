/** Changes one node of a model, for trials of whether a comparison finds it. */
import { constantOf } from '../../app/model/onnx/constants.ts';
import { makeAttribute, float, makeTensor } from '../../app/model/onnx/make.ts';
import { indexModel, type ModelIndex, type NodeEntry } from '../../app/model/onnx/model-index.ts';
import type { Attribute, Model, Node, Tensor } from '../../app/model/onnx/model.ts';
import { readNumbers } from '../../app/model/onnx/tensor-data.ts';
import { inferShapes } from '../../app/model/shapes/infer.ts';

export const FAULT_KINDS = ['weight', 'attribute', 'operator'] as const;
type FaultKind = (typeof FAULT_KINDS)[number];

type Change = (random: () => number) => { node: Node; weight?: Tensor };

const OTHER_OPERATOR: Record<string, string> = {
  Add: 'Sub',
  Sub: 'Add',
  Mul: 'Add',
  Div: 'Mul',
  Relu: 'Softplus',
  Erf: 'Tanh',
  Tanh: 'Erf',
  Sqrt: 'Abs',
  Softmax: 'LogSoftmax',
  ReduceMean: 'ReduceMax',
  GlobalAveragePool: 'GlobalMaxPool',
};

function changedAttribute({ op }: Node, attribute: Attribute): Attribute | null {
  const { name, type, value } = attribute;
  if (type === 'float') return makeAttribute(name, float(name === 'epsilon' ? 0.01 : 1.1 * value));
  if (op === 'Softmax' && name === 'axis') return makeAttribute(name, 1);
  if (type !== 'ints') return null;
  if (name === 'perm') return makeAttribute(name, [...value.slice(0, -2), ...value.slice(-2).toReversed()]);
  // The padding moves to one side, or appears where there was none.
  return name === 'pads' && value.length === 4
    ? makeAttribute(name, [0n, 0n, 2n * value[2]! || 1n, 2n * value[3]!])
    : null;
}

function changesOf(kind: FaultKind, index: ModelIndex, { node, inputs }: NodeEntry): Change[] {
  if (kind === 'operator')
    return OTHER_OPERATOR[node.op] ? [() => ({ node: { ...node, op: OTHER_OPERATOR[node.op]! } })] : [];
  if (kind === 'attribute')
    return node.attributes.flatMap((attribute, at) => {
      const changed = changedAttribute(node, attribute);
      return changed ? () => ({ node: { ...node, attributes: node.attributes.with(at, changed) } }) : [];
    });
  return inputs.flatMap((id, at): Change | [] => {
    const stored = constantOf(index, id);
    if (stored?.dtype !== 'float32' || node.op === 'Resize') return [];
    return (random) => {
      const values = readNumbers(stored).map((value) => value * (1 + 0.04 * (random() - 0.5)));
      const weight = makeTensor(`${stored.name} changed`, 'float32', stored.dims, values);
      return { node: { ...node, inputs: node.inputs.with(at, weight.name) }, weight };
    };
  });
}

/** At a top-level node that computes floats. A weight's elements each move by up to 2%. */
export function plantFault(
  model: Model,
  kind: FaultKind,
  random: () => number,
): { model: Model; node: Node } {
  const index = indexModel(model);
  const { types } = inferShapes(index);
  const choices = model.graph.nodes.flatMap((_, id) => {
    const entry = index.nodes[id]!;
    return types[entry.outputs[0]!]!.dtype === 'float32'
      ? changesOf(kind, index, entry).map((change) => ({ id, change }))
      : [];
  });
  const { id, change } = choices[Math.floor(random() * choices.length)]!;
  const { node, weight } = change(random);
  const { graph } = model;
  const initializers = weight ? [...graph.initializers, weight] : graph.initializers;
  return { model: { ...model, graph: { ...graph, nodes: graph.nodes.with(id, node), initializers } }, node };
}
