/** Lets the CPU compute in FP16 and BF16 much as a GPU does: each node in FP32, with its result rounded to its type. */
import { FreshNames } from '../../../model/edit/fresh-names.ts';
import { rebuildGraphs } from '../../../model/edit/rebuild.ts';
import { withResultType } from '../../../model/edit/result-type.ts';
import { dataTypeCode, type DataType } from '../../../model/onnx/data-type.ts';
import { makeNode } from '../../../model/onnx/make.ts';
import { indexModel, type TensorId } from '../../../model/onnx/model-index.ts';
import type { Model, Node } from '../../../model/onnx/model.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import { isHalf } from '../../../runtime/stepwise/value.ts';

/** ONNX Runtime runs these in any type, and they round nothing that it could skip. */
const AS_THEY_ARE =
  /^(Constant|Cast|BitCast|Shape|Size|Identity|Reshape|Flatten|Squeeze|Unsqueeze|Transpose|Gather|Sequence\w+|\w+Sequence|Optional\w*)$/;

/** Left to itself, ONNX Runtime would drop the rounding between two FP16 nodes, and it has few operators for BF16. */
export function simulated(model: Model): Model {
  const index = indexModel(model);
  const { types } = inferShapes(index);
  const halfTypeOf = (id: TensorId) => (isHalf(types[id]?.dtype ?? null) ? types[id]!.dtype : null);
  if (!index.tensors.some(({ id }) => halfTypeOf(id))) return model;
  const names = new FreshNames(index);
  const cast = (from: string, to: string, dtype: DataType) =>
    makeNode('Cast', [from], [to], { to: dataTypeCode(dtype) });

  return rebuildGraphs(index, (graph, scope, nodeOf) => {
    const [weightCasts, nodes]: [Node[], Node[]] = [[], []];
    const widened = new Map<TensorId, string>();
    const widen = (id: TensorId): string => {
      const { name, initializer } = index.tensors[id]!;
      if (!widened.has(id)) {
        widened.set(id, names.take(`${name} widened`));
        (initializer ? weightCasts : nodes).push(cast(name, widened.get(id)!, 'float32'));
      }
      return widened.get(id)!;
    };
    for (const entry of scope.nodes.map((id) => index.nodes[id]!)) {
      const node = nodeOf(entry);
      const isTyped = entry.outputs.every((id) => id < 0 || types[id]!.dtype);
      const hasHalves = [...entry.inputs, ...entry.outputs].some(halfTypeOf);
      if (!isTyped || !hasHalves || entry.bodies.length || AS_THEY_ARE.test(operatorKey(node))) {
        nodes.push(node);
        continue;
      }
      const inputs = entry.inputs.map((id, at) => (halfTypeOf(id) ? widen(id) : node.inputs[at]!));
      const outputs = node.outputs.map((name, at) =>
        halfTypeOf(entry.outputs[at]!) ? names.take(`${name} exact`) : name,
      );
      const single = halfTypeOf(entry.outputs[0]!) ? withResultType(node, 'float32') : node;
      nodes.push({ ...single, inputs, outputs });
      entry.outputs.forEach((id, at) => {
        if (halfTypeOf(id)) nodes.push(cast(outputs[at]!, node.outputs[at]!, halfTypeOf(id)!));
      });
    }
    // Of a node's inputs, ONNX Runtime computes last the one that stands first. So no weights are widened early.
    return { ...graph, nodes: [...weightCasts, ...nodes] };
  });
}
