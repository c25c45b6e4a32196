import { FreshNames } from '../../model/edit/fresh-names.ts';
import { opsetVersion } from '../../model/onnx/attributes.ts';
import { elementCount } from '../../model/onnx/data-type.ts';
import { makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model, Node } from '../../model/onnx/model.ts';
import { operatorKey } from '../../model/onnx/operator-key.ts';

const LEAST_ELEMENTS = 2 ** 20;
/** The first in which Add broadcasts. */
const LEAST_OPSET = 7;

/**
 * ONNX Runtime computes FP16 products in FP32, and widens the weights of all layers before it runs the first, which
 * takes three times their size. Here each waits for its layer's input, behind a Reshape to the shape that it has.
 */
export function withLateWeights(model: Model): Model {
  const { graph } = model;
  const halves = graph.initializers.filter(
    ({ dtype, dims }) => dtype === 'float16' && elementCount(dims) >= LEAST_ELEMENTS,
  );
  const opset = opsetVersion(model) ?? 0;
  if (halves.length === 0 || opset < LEAST_OPSET) return model;
  const large = new Map(halves.map((weights) => [weights.name, weights]));
  const names = new FreshNames(indexModel(model));
  const valueInfo = [...graph.valueInfo];
  const nodes = graph.nodes.flatMap((node) => {
    const weights = large.get(node.inputs[1] ?? '');
    if (!weights || !/^(MatMul|Gemm|Conv|ConvTranspose)$/.test(operatorKey(node))) return node;
    const added: Node[] = [];
    const add = (op: string, inputs: string[], attributes = {}) => {
      added.push(makeNode(op, inputs, [names.take(`${weights.name}/${op}`)], attributes));
      return added.at(-1)!.outputs[0]!;
    };
    const size = add('Size', [node.inputs[0]!]);
    const dims = add('Constant', [], { value: makeTensor('', 'int64', [weights.dims.length], weights.dims) });
    // One FP16 node alone would be widened as well.
    const late = add('Reshape', [
      add('Identity', [weights.name]),
      add('Add', [dims, add('Sub', [size, size])]),
    ]);
    valueInfo.push(tensorInfo(late, 'float16', weights.dims));
    return [...added, { ...node, inputs: node.inputs.with(1, late) }];
  });
  return { ...model, graph: { ...graph, nodes, valueInfo } };
}
