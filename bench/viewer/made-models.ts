/** Models of any size, for the rows that no real model has the size or the shape for. */
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../app/model/onnx/make.ts';
import type { Model, Node } from '../../app/model/onnx/model.ts';

const WIDTH = 8;
const initializers = [
  makeTensor('weight', 'float32', [WIDTH, WIDTH]),
  makeTensor('bias', 'float32', [WIDTH]),
  makeTensor('first', 'int64', [], [0]),
  makeTensor('axes', 'int64', [1], [0]),
  makeTensor('rest', 'int64', [2], [-1, WIDTH]),
];

function nodeAdder(nodes: Node[]) {
  return (path: string, op: string, inputs: string[], attributes = {}): string => {
    const name = `${path}/${op}_${nodes.length}`;
    nodes.push(makeNode(op, inputs, [`${name}_output_0`], attributes, { name }));
    return `${name}_output_0`;
  };
}

/** Attention layers with their shape arithmetic, residual edges, and a mask that every layer reads. */
export function transformerModel(nodeCount: number): Model {
  const nodes: Node[] = [];
  const add = nodeAdder(nodes);
  let hidden = 'x';
  for (let layer = 0; nodes.length < nodeCount; layer++) {
    const [attention, mlp] = [`/layers.${layer}/attention`, `/layers.${layer}/mlp`];
    const linear = (path: string, input: string) =>
      add(path, 'Add', [add(path, 'MatMul', [input, 'weight']), 'bias']);
    const [query, key, value] = ['query', 'key', 'value'].map((part) => {
      const path = `${attention}/${part}`;
      const projected = linear(path, hidden);
      const batch = add(path, 'Gather', [add(path, 'Shape', [projected]), 'first']);
      const shape = add(path, 'Concat', [add(path, 'Unsqueeze', [batch, 'axes']), 'rest'], { axis: 0 });
      return add(path, 'Reshape', [projected, shape]);
    });
    const scores = add(attention, 'MatMul', [
      query!,
      add(attention, 'Transpose', [key!], { perm: [0, 2, 1] }),
    ]);
    const weights = add(attention, 'Softmax', [add(attention, 'Add', [scores, 'mask'])]);
    hidden = add(attention, 'Add', [add(attention, 'MatMul', [weights, value!]), hidden]);
    hidden = add(mlp, 'Add', [linear(mlp, add(mlp, 'Relu', [linear(mlp, hidden)])), hidden]);
  }
  const inputs = [tensorInfo('x', 'float32', ['batch', 4, WIDTH]), tensorInfo('mask', 'float32', [4, 4])];
  return makeModel({ nodes, inputs, outputs: [tensorInfo(hidden, 'float32')], initializers });
}

/** Every screen of it is full: rows of 100 nodes, each of which reads two of the row above. */
export function denseModel(nodeCount: number): Model {
  const nodes: Node[] = [];
  const add = nodeAdder(nodes);
  let row = Array.from({ length: 100 }, () => 'x');
  for (let depth = 0; nodes.length < nodeCount; depth++) {
    const above = row;
    row = above.map((tensor, i) =>
      add(`/row.${depth}`, i % 2 ? 'Add' : 'Mul', [tensor, above[i + 1] ?? 'bias']),
    );
  }
  const outputs = [tensorInfo(add('', 'Concat', row, { axis: 0 }), 'float32')];
  return makeModel({ nodes, inputs: [tensorInfo('x', 'float32', ['batch', WIDTH])], outputs, initializers });
}
