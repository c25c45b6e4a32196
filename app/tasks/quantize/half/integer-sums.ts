/**
 * The sum of an INT8 matrix product is a large integer until it is scaled. With scales in FP16, TensorRT 10.6 may hold
 * that sum in FP16, and the engine gives NaN where the CPU is right. With scales in FP32 it does not, and it fuses the
 * Cast that follows.
 */
import { memoize } from '../../../base/per-owner.ts';
import { FreshNames } from '../../../model/edit/fresh-names.ts';
import { rebuildGraphs } from '../../../model/edit/rebuild.ts';
import { removeDead } from '../../../model/edit/remove-dead.ts';
import { withResultType } from '../../../model/edit/result-type.ts';
import { constantOf } from '../../../model/onnx/constants.ts';
import { dataTypeCode, type DataType } from '../../../model/onnx/data-type.ts';
import { makeNode } from '../../../model/onnx/make.ts';
import {
  indexModel,
  type ModelIndex,
  type NodeEntry,
  type TensorId,
} from '../../../model/onnx/model-index.ts';
import type { Model, Node, Tensor } from '../../../model/onnx/model.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { convertedTensor } from '../../../model/onnx/tensor-data.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import { producerOf } from '../layers/layer.ts';

/** Each such product reads and writes FP32, and a Cast gives its result the old name and type. */
export function scaleIntegerSumsInFp32(model: Model): Model {
  const index = indexModel(model);
  const { types } = inferShapes(index);
  const isHalf = (id: TensorId) => types[id]?.dtype === 'float16';
  const [products, feeders] = [new Set<NodeEntry>(), new Set<NodeEntry>()];
  for (const entry of index.nodes) {
    const ways = isHalf(entry.outputs[0]!) ? waysFromIntegers(index, entry) : [];
    if (ways.length) products.add(entry);
    for (const feeder of ways) feeders.add(feeder);
  }
  if (!products.size) return model;

  const names = new FreshNames(index);
  const wideNameOf = memoize((id: TensorId) => names.take(`${index.tensors[id]!.name}_fp32`));
  const widened = rebuildGraphs(index, (graph, scope, nodeOf) => {
    const [nodes, constants]: [Node[], Tensor[]] = [[], []];
    const cast = (from: string, to: string, dtype: DataType) =>
      nodes.push(
        makeNode('Cast', [from], [to], { to: dataTypeCode(dtype) }, { name: names.take(`${to}/Cast`) }),
      );
    const widen = memoize((id: TensorId) => {
      if (feeders.has(producerOf(index, id)!)) return wideNameOf(id);
      const [{ name }, stored] = [index.tensors[id]!, constantOf(index, id)];
      const wide = names.take(`${name}_fp32`);
      if (stored) constants.push(convertedTensor(stored, wide, 'float32'));
      else cast(name, wide, 'float32');
      return wide;
    });
    for (const entry of scope.nodes.map((id) => index.nodes[id]!)) {
      const node = nodeOf(entry);
      if (!products.has(entry) && !feeders.has(entry)) {
        nodes.push(node);
        continue;
      }
      const inputs = entry.inputs.map((id, at) => (isHalf(id) ? widen(id) : node.inputs[at]!));
      const result = wideNameOf(entry.outputs[0]!);
      nodes.push({ ...withResultType(node, 'float32'), inputs, outputs: [result] });
      cast(result, node.outputs[0]!, 'float16');
    }
    return { ...graph, nodes, initializers: [...graph.initializers, ...constants] };
  });
  return removeDead(widened, index).model;
}

/** The nodes that bring both factors of an INT8 matrix product to it. Empty for any other node. */
export function waysFromIntegers(index: ModelIndex, { node, inputs }: NodeEntry): NodeEntry[] {
  if (!/^(MatMul|Gemm)$/.test(operatorKey(node))) return [];
  const ways = inputs.slice(0, 2).map((id) => wayFromIntegers(index, id));
  return ways.every((way) => way.length) ? ways.flat() : [];
}

/** The DequantizeLinear of INT8 that gives this tensor, and what rearranges its result. Empty for any other tensor. */
function wayFromIntegers(index: ModelIndex, id: TensorId): NodeEntry[] {
  const entry = producerOf(index, id);
  if (!entry) return [];
  const [op, source] = [operatorKey(entry.node), entry.inputs[0]!];
  if (op === 'DequantizeLinear') return inferShapes(index).types[source]?.dtype === 'int8' ? [entry] : [];
  const before = /^(Transpose|Reshape|Flatten)$/.test(op) ? wayFromIntegers(index, source) : [];
  return before.length ? [...before, entry] : [];
}
