import { makeModel, makeNode, tensorInfo } from '../../app/model/onnx/make.ts';
import type { Model } from '../../app/model/onnx/model.ts';

/** TensorRT-RTX 1.7 has Swish and 1.4 does not; only the parser of 1.4 takes NonZero; neither has Det. */
export function changedByUpgrade(): Model {
  const ops = ['Relu', 'Swish', 'NonZero', 'Det'];
  return makeModel(
    {
      inputs: [tensorInfo('x', 'float32', [2, 2])],
      nodes: ops.map((op) => makeNode(op, ['x'], [`${op}_out`], {}, { name: op.toLowerCase() })),
      outputs: ops.map((op) => tensorInfo(`${op}_out`, op === 'NonZero' ? 'int64' : 'float32')),
    },
    { opset: 24 },
  );
}
