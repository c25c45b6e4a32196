/** Models for the tests of exporting. */
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../app/model/onnx/make.ts';
import type { Model } from '../../app/model/onnx/model.ts';

export function withShapeTensor(): Model {
  return makeModel({
    nodes: [makeNode('Relu', ['x'], ['positive']), makeNode('Reshape', ['positive', 'size'], ['y'])],
    inputs: [tensorInfo('x', 'float32', ['rows', 2]), tensorInfo('size', 'int64', [2])],
    outputs: [tensorInfo('y', 'float32', [null, null])],
  });
}

/** No convolution, whose kernels TensorRT 10 would time for half a minute. */
export function linearLayer(): Model {
  const weights = Array.from({ length: 64 * 64 }, (_, at) => Math.sin(at) / 8);
  return makeModel({
    nodes: [
      makeNode('MatMul', ['x', 'weight'], ['product'], {}, { name: 'product' }),
      makeNode('Tanh', ['product'], ['y'], {}, { name: 'activation' }),
    ],
    initializers: [makeTensor('weight', 'float32', [64, 64], weights)],
    inputs: [tensorInfo('x', 'float32', [8, 64])],
    outputs: [tensorInfo('y', 'float32', [8, 64])],
  });
}

/** As a text model, whose table of positions has 100 rows. TensorRT builds it for any length. */
export function withPositions(): Model {
  return makeModel({
    nodes: [
      makeNode('Shape', ['x'], ['shape']),
      makeNode('Gather', ['shape', 'one'], ['length']),
      makeNode('Range', ['zero', 'length', 'one'], ['positions']),
      makeNode('Gather', ['table', 'positions'], ['embedded'], {}, { name: 'embed' }),
      makeNode('Add', ['x', 'embedded'], ['y']),
    ],
    initializers: [
      makeTensor('zero', 'int64', [], 0),
      makeTensor('one', 'int64', [], 1),
      makeTensor('table', 'float32', [100, 4], 0.5),
    ],
    inputs: [tensorInfo('x', 'float32', ['batch', 'tokens', 4])],
    outputs: [tensorInfo('y', 'float32', ['batch', 'tokens', 4])],
  });
}

/** The input of its second layer is multiplied by the length, and so overflows FP16 in a long signal. */
export function growingWithLength(): Model {
  return makeModel({
    nodes: [
      makeNode('MatMul', ['x', 'first'], ['features']),
      makeNode('Shape', ['features'], ['shape'], { end: 1 }),
      makeNode('Cast', ['shape'], ['length'], { to: 1 }),
      makeNode('Mul', ['features', 'length'], ['scaled']),
      makeNode('MatMul', ['scaled', 'second'], ['y']),
    ],
    initializers: [
      makeTensor('first', 'float32', [4, 4], 0.25),
      makeTensor('second', 'float32', [4, 4], 0.125),
    ],
    inputs: [tensorInfo('x', 'float32', ['length', 4])],
    outputs: [tensorInfo('y', 'float32', ['length', 4])],
  });
}

/** The parser takes a K above 3840, and the builder does not. */
export function unbuildable(): Model {
  return makeModel({
    nodes: [
      makeNode('Relu', ['x'], ['positive']),
      makeNode('TopK', ['positive', 'k'], ['values', 'indices'], {}, { name: 'best' }),
    ],
    initializers: [makeTensor('k', 'int64', [1], 5000)],
    inputs: [tensorInfo('x', 'float32', [1, 8000])],
    outputs: [tensorInfo('values', 'float32', [1, 5000]), tensorInfo('indices', 'int64', [1, 5000])],
  });
}

/** Parses at once and builds for many seconds, which leaves time to cancel. */
export function slowToBuild(layers = 600): Model {
  const nodes = Array.from({ length: layers }, (_, at) => [
    makeNode('MatMul', [`x${at}`, 'weight'], [`product${at}`]),
    makeNode('Softmax', [`product${at}`], [`x${at + 1}`]),
  ]);
  return makeModel({
    nodes: nodes.flat(),
    initializers: [makeTensor('weight', 'float32', [64, 64], 0.5)],
    inputs: [tensorInfo('x0', 'float32', [4, 64])],
    outputs: [tensorInfo(`x${layers}`, 'float32', [4, 64])],
  });
}
