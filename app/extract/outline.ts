import { byteSize } from '../onnx/data-type.ts';
import type { Model, ValueInfo } from '../onnx/model.ts';
import { allTensors } from '../onnx/walk.ts';
import { typeText } from '../view/value-text.ts';
import type { ModelOutline } from './contract.ts';

export function outlineOf(model: Model): ModelOutline {
  const port = ({ name, type }: ValueInfo) => ({ name, type: typeText(type) });
  return {
    nodeCount: model.graph.nodes.length,
    weightBytes: allTensors(model).reduce((sum, { dtype, dims }) => sum + byteSize(dtype, dims), 0),
    inputs: model.graph.inputs.map(port),
    outputs: model.graph.outputs.map(port),
  };
}
