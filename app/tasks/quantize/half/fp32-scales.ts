/**
 * Two kinds of 8-bit layer need FP32 scales in a model that is otherwise FP16, as measured with TensorRT 10.6.
 * - The sum of a matrix product is large until it is scaled, and the product of its two scales is tiny. With FP16
 *   scales, an INT8 engine can give NaN where the CPU is right, and an FP8 engine had a third more error than the CPU.
 * - An INT8 convolution, its Relu and a MaxPool become one kernel only with FP32 scales.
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
  producerOf,
  type ModelIndex,
  type NodeEntry,
  type TensorId,
} from '../../../model/onnx/model-index.ts';
import type { Model, Node, Tensor } from '../../../model/onnx/model.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { convertedTensor } from '../../../model/onnx/tensor-data.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import { soleReader, valueReaders } from '../layers/layer.ts';

/** Those layers read and write FP32. Where a float result is still read, a Cast gives it the old name and type. */
export function withFp32Scales(model: Model): Model {
  const index = indexModel(model);
  if (!index.nodes.some(({ node }) => node.op === 'DequantizeLinear')) return model;
  const { types } = inferShapes(index);
  const isHalf = (id: TensorId) => types[id]?.dtype === 'float16';
  const wide = new Set(
    index.nodes.flatMap((entry) => (isHalf(entry.outputs[0]!) ? nodesToWiden(index, entry) : [])),
  );
  if (!wide.size) return model;

  const names = new FreshNames(index);
  const wideNameOf = memoize((id: TensorId) => names.take(`${index.tensors[id]!.name}_fp32`));
  const widened = rebuildGraphs(index, (graph, scope, nodeOf) => {
    const [nodes, constants]: [Node[], Tensor[]] = [[], []];
    const cast = (from: string, to: string, dtype: DataType) =>
      nodes.push(
        makeNode('Cast', [from], [to], { to: dataTypeCode(dtype) }, { name: names.take(`${to}/Cast`) }),
      );
    const widen = memoize((id: TensorId) => {
      if (wide.has(producerOf(index, id)!)) return wideNameOf(id);
      const [{ name }, stored] = [index.tensors[id]!, constantOf(index, id)];
      const single = names.take(`${name}_fp32`);
      if (stored) constants.push(convertedTensor(stored, single, 'float32'));
      else cast(name, single, 'float32');
      return single;
    });
    for (const entry of scope.nodes.map((id) => index.nodes[id]!)) {
      const node = nodeOf(entry);
      if (!wide.has(entry)) {
        nodes.push(node);
        continue;
      }
      const inputs = entry.inputs.map((id, at) => (isHalf(id) ? widen(id) : node.inputs[at]!));
      if (node.op === 'QuantizeLinear') {
        nodes.push({ ...node, inputs });
        continue;
      }
      const result = wideNameOf(entry.outputs[0]!);
      nodes.push({ ...withResultType(node, 'float32'), inputs, outputs: [result] });
      cast(result, node.outputs[0]!, 'float16');
    }
    return { ...graph, nodes, initializers: [...graph.initializers, ...constants] };
  });
  return removeDead(widened, index).model;
}

function nodesToWiden(index: ModelIndex, entry: NodeEntry): NodeEntry[] {
  if (multipliesEightBits(index, entry)) return [...waysFromEightBits(index, entry), entry];
  const after = operatorKey(entry.node) === 'Conv' ? poolingAfter(index, entry) : [];
  const before = after.length ? waysFromEightBits(index, entry) : [];
  const isInt8 = before.some(({ inputs }) => inferShapes(index).types[inputs[0]!]?.dtype === 'int8');
  return isInt8 ? [...before, entry, ...after] : [];
}

/** Whether the node is a matrix product of two 8-bit tensors. */
export function multipliesEightBits(index: ModelIndex, entry: NodeEntry): boolean {
  return /^(MatMul|Gemm)$/.test(operatorKey(entry.node)) && waysFromEightBits(index, entry).length > 0;
}

/** The nodes up to a MaxPool, and the QuantizeLinear nodes after it. Empty unless its result is only read in 8 bits. */
function poolingAfter(index: ModelIndex, { outputs }: NodeEntry): NodeEntry[] {
  const next = soleReader(index, outputs[0]!);
  if (!next || next.outputs.length > 1) return [];
  if (/^(BatchNormalization|Relu)$/.test(operatorKey(next.node))) {
    const rest = poolingAfter(index, next);
    return rest.length ? [next, ...rest] : [];
  }
  const readers = valueReaders(index, next.outputs[0]!);
  const isQuantised =
    !index.tensors[next.outputs[0]!]!.isOutput &&
    readers.every(({ node }) => operatorKey(node) === 'QuantizeLinear');
  return operatorKey(next.node) === 'MaxPool' && isQuantised ? [next, ...readers] : [];
}

/** The nodes that bring both factors to a layer. Empty unless both have 8 bits. */
function waysFromEightBits(index: ModelIndex, { inputs }: NodeEntry): NodeEntry[] {
  const ways = inputs.slice(0, 2).map((id) => wayFromEightBits(index, id));
  return ways.every((way) => way.length) ? ways.flat() : [];
}

/** The DequantizeLinear of 8 bits that gives this tensor, and what rearranges its result. Empty for any other tensor. */
function wayFromEightBits(index: ModelIndex, id: TensorId): NodeEntry[] {
  const entry = producerOf(index, id);
  if (!entry) return [];
  const [op, source] = [operatorKey(entry.node), entry.inputs[0]!];
  const dtype = inferShapes(index).types[source]?.dtype;
  if (op === 'DequantizeLinear') return dtype === 'int8' || dtype === 'float8e4m3fn' ? [entry] : [];
  const before = /^(Transpose|Reshape|Flatten)$/.test(op) ? wayFromEightBits(index, source) : [];
  return before.length ? [...before, entry] : [];
}
