import { FreshNames } from '../../model/edit/fresh-names.ts';
import { withFreeInitializers } from '../../model/edit/overridable.ts';
import { rebuildGraphs } from '../../model/edit/rebuild.ts';
import { removeDead } from '../../model/edit/remove-dead.ts';
import { constantOf } from '../../model/onnx/constants.ts';
import { dataTypeCode } from '../../model/onnx/data-type.ts';
import { makeNode } from '../../model/onnx/make.ts';
import { indexModel, NO_TENSOR, type NodeEntry, type TensorEntry } from '../../model/onnx/model-index.ts';
import type { Model, Node, Tensor } from '../../model/onnx/model.ts';
import { sortNodes } from '../../model/onnx/node-order.ts';
import { convertedTensor } from '../../model/onnx/tensor-data.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { inlined } from '../fix/fixes/inline-functions.ts';
import { chooseHalfNodes, isData } from './choose-precision.ts';

export interface Fp16Conversion {
  readonly model: Model;
  readonly halfNodes: number;
}

/**
 * The model with its FP32 layers and weights in FP16. Inputs and outputs stay FP32, and so do the operators that
 * `chooseHalfNodes` holds back. Nodes and the tensors between them keep their names; functions are inlined.
 */
export async function convertToFp16(original: Model, signal?: AbortSignal): Promise<Fp16Conversion> {
  const index = indexModel(inlined(original));
  const { types } = inferShapes(index);
  const half = await chooseHalfNodes(index, types, signal);
  if (half.size === 0) return { model: original, halfNodes: 0 };
  const names = new FreshNames(index);
  const isSingle = (id: number) => types[id]?.dtype === 'float32';
  const readsHalf = (entry: NodeEntry, position: number) => half.has(entry.id) && isData(entry, position);
  const returned = new Set(index.scopes.flatMap(({ outputs }) => outputs));
  /** A tensor that a graph returns must stay FP32 under its name. Any other takes the type of its node. */
  const becomesHalf = ({ id, producer }: TensorEntry) =>
    isSingle(id) && half.has(producer ?? -1) && !returned.has(id);

  const converted = rebuildGraphs(index, (graph, scope, nodeOf) => {
    const nodes: Node[] = [];
    const weights: Tensor[] = [];
    /** Each tensor's name in the type that it does not have itself. */
    const counterparts = new Map<TensorEntry, string>();
    const cast = (from: string, to: string, dtype: 'float16' | 'float32') =>
      nodes.push(
        makeNode('Cast', [from], [to], { to: dataTypeCode(dtype) }, { name: names.take(`${from}/Cast`) }),
      );
    const counterpart = (tensor: TensorEntry): string => {
      if (counterparts.has(tensor)) return counterparts.get(tensor)!;
      const name = names.take(`${tensor.name}_${becomesHalf(tensor) ? 'fp32' : 'fp16'}`);
      const stored = constantOf(index, tensor.id);
      if (stored) weights.push(convertedTensor(stored, name, 'float16'));
      else cast(tensor.name, name, becomesHalf(tensor) ? 'float32' : 'float16');
      counterparts.set(tensor, name);
      return name;
    };
    for (const entry of sortNodes(index, scope.id).order.map((id) => index.nodes[id]!)) {
      const node = nodeOf(entry);
      const inputs = node.inputs.map((name, position) => {
        const tensor = index.tensors[entry.inputs[position] ?? NO_TENSOR];
        const isAnyType = node.op === 'Shape' || node.op === 'Size';
        const fits =
          !tensor || !isSingle(tensor.id) || isAnyType || becomesHalf(tensor) === readsHalf(entry, position);
        return fits ? name : counterpart(tensor);
      });
      const leaving = entry.outputs.flatMap((id) =>
        half.has(entry.id) && isSingle(id) && returned.has(id) ? [index.tensors[id]!] : [],
      );
      for (const tensor of leaving) counterparts.set(tensor, names.take(`${tensor.name}_fp16`));
      const outputs = node.outputs.map(
        (name) => counterparts.get(leaving.find((tensor) => tensor.name === name)!) ?? name,
      );
      const isSame = !leaving.length && inputs.every((name, position) => name === node.inputs[position]);
      nodes.push(isSame ? node : { ...node, inputs, outputs });
      for (const tensor of leaving) cast(counterparts.get(tensor)!, tensor.name, 'float32');
    }
    const valueInfo = graph.valueInfo.map((info) => {
      const tensor = index.tensors[scope.tensorsByName.get(info.name) ?? NO_TENSOR];
      if (!tensor || !becomesHalf(tensor) || info.type?.kind !== 'tensor') return info;
      return { ...info, type: { kind: 'tensor', dtype: 'float16', shape: info.type.shape } as const };
    });
    return { ...graph, nodes, valueInfo, initializers: [...graph.initializers, ...weights] };
  });
  return { model: removeDead(withFreeInitializers(converted), index).model, halfNodes: half.size };
}
