import { makeModel, makeNode, makeTensor, tensorInfo } from '../../app/model/onnx/make.ts';
import type { Model } from '../../app/model/onnx/model.ts';

export function named(name: string, op: string, inputs: string[], outputs: string[], attributes = {}) {
  return makeNode(op, inputs, outputs, attributes, { name });
}

/** conv, relu and pool: it parses and builds. */
export function goodModel(): Model {
  const weights = Array.from({ length: 4 * 3 * 3 * 3 }, (_, index) => index - 7);
  return makeModel({
    inputs: [tensorInfo('image', 'float32', ['batch', 3, 8, 8])],
    initializers: [makeTensor('conv.weight', 'float32', [4, 3, 3, 3], weights)],
    nodes: [
      named('conv', 'Conv', ['image', 'conv.weight'], ['conv_out'], { pads: [1, 1, 1, 1] }),
      named('relu', 'Relu', ['conv_out'], ['relu_out']),
      named('pool', 'GlobalAveragePool', ['relu_out'], ['pooled']),
    ],
    outputs: [tensorInfo('pooled', 'float32', ['batch', 4, 1, 1])],
  });
}

/** A chain of Relu nodes, with an operator that no TensorRT has after each for every name in `refused`. */
export function blockedModel(refused: readonly string[] = ['mystery']): Model {
  const ends = refused.map((name) => `${name}_out`);
  const nodes = refused.flatMap((name, index) => [
    named(`before_${name}`, 'Relu', [ends[index - 1] ?? 'x'], [`${name}_in`]),
    named(name, 'NoSuchOp', [`${name}_in`], [ends[index]!]),
  ]);
  return makeModel({
    inputs: [tensorInfo('x', 'float32', [2, 4])],
    nodes: [...nodes, named('last', 'Sigmoid', [ends.at(-1) ?? 'x'], ['y'])],
    valueInfo: ends.map((name) => tensorInfo(name, 'float32', [2, 4])),
    outputs: [tensorInfo('y', 'float32', [2, 4])],
  });
}
