import { byteSize } from '../../model/onnx/data-type.ts';
import type { Model, ValueInfo } from '../../model/onnx/model.ts';
import { typeText } from '../../model/onnx/value-text.ts';
import { allTensors } from '../../model/onnx/walk.ts';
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
