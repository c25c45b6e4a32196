/** Writes a choice of precisions into a model, as types, converted weights and Casts. */
import { memoize, per } from '../../../base/per-owner.ts';
import { FreshNames } from '../../../model/edit/fresh-names.ts';
import { raiseOpset } from '../../../model/edit/raise-opset.ts';
import { rebuildGraphs } from '../../../model/edit/rebuild.ts';
import { removeDead } from '../../../model/edit/remove-dead.ts';
import { withResultType } from '../../../model/edit/result-type.ts';
import { constantOf } from '../../../model/onnx/constants.ts';
import { dataTypeCode, type DataType } from '../../../model/onnx/data-type.ts';
import { makeNode } from '../../../model/onnx/make.ts';
import { indexModel, NO_TENSOR, type NodeId, type TensorEntry } from '../../../model/onnx/model-index.ts';
import type { Model, Node, Tensor, TensorStorage } from '../../../model/onnx/model.ts';
import { sortNodes } from '../../../model/onnx/node-order.ts';
import { convertedTensor } from '../../../model/onnx/tensor-data.ts';
import { flowOf, type Flow } from './flow.ts';
import { withFp32Scales } from './fp32-scales.ts';
import { isData, opsetNeeded, type HalfType } from './operators.ts';
import { withFollowers } from './settle.ts';

export interface HalfNodes {
  readonly dtype: HalfType;
  /** By name: whether the node computes in `dtype`. */
  readonly isHalf: ReadonlyMap<string, boolean>;
}

/** They read any type. */
const NEEDS_NO_CAST = /^(Shape|Size|Cast)$/;

/** All candidates share their converted weights, which are then staged for the workers only once. */
const halvesOf = per<TensorStorage, Map<HalfType, Tensor>>(() => new Map());
const raised = per((model: Model) => memoize((opset: number) => raiseOpset(model, opset)));

/**
 * Inputs and outputs keep their types, and nodes and the tensors between them keep their names. `model` may have
 * nodes that the choice does not know, such as Q/DQ. They take the type of what they feed.
 */
export function toHalf(model: Model, { dtype, isHalf }: HalfNodes): Model {
  const halfIn = (flow: Flow) =>
    withFollowers(
      flow,
      flow.order.flatMap((entry) => (isHalf.get(entry.node.name) && flow.roleOf(entry) ? entry.id : [])),
      ({ node }) => !isHalf.has(node.name),
    );
  const given = flowOf(indexModel(model));
  const half = halfIn(given);
  if (half.size === 0) return withFp32Scales(model);
  const opset = [...half].reduce(
    (most, id) => Math.max(most, opsetNeeded(given.index.nodes[id]!.node, dtype)),
    0,
  );
  const flow = flowOf(indexModel(raised(model)(opset)));
  return withFp32Scales(write(flow, flow === given ? half : halfIn(flow), dtype));
}

function write(flow: Flow, half: ReadonlySet<NodeId>, dtype: HalfType): Model {
  const { index } = flow;
  const names = new FreshNames(index);
  const suffix = dtype === 'float16' ? 'fp16' : 'bf16';
  const returned = new Set(index.scopes.flatMap(({ outputs }) => outputs));
  const isWrittenHalf = ({ id, producer }: TensorEntry) => flow.isSingle(id) && half.has(producer ?? -1);
  /** A tensor that a graph returns must stay FP32 under its name. */
  const halfNameOf = memoize((tensor: TensorEntry) =>
    isWrittenHalf(tensor) && !returned.has(tensor.id) ? tensor.name : names.take(`${tensor.name}_${suffix}`),
  );
  /** In the scope that holds their source, so that two branches share them. */
  const weights = index.scopes.map(() => new Map<TensorEntry, Tensor>());

  const converted = rebuildGraphs(index, (graph, scope, nodeOf) => {
    const nodes: Node[] = [];
    const cast = (from: string, to: string, type: DataType) => {
      nodes.push(
        makeNode('Cast', [from], [to], { to: dataTypeCode(type) }, { name: names.take(`${from}/Cast`) }),
      );
      return to;
    };
    const narrowed = memoize((tensor: TensorEntry): string => {
      if (isWrittenHalf(tensor)) return halfNameOf(tensor);
      const stored = constantOf(index, tensor.id);
      if (!stored) return cast(tensor.name, names.take(`${tensor.name}_${suffix}`), dtype);
      const halves = halvesOf(stored.storage);
      if (!halves.has(dtype)) halves.set(dtype, convertedTensor(stored, '', dtype));
      weights[tensor.scope]!.set(tensor, {
        ...halves.get(dtype)!,
        name: halfNameOf(tensor),
        dims: stored.dims,
      });
      return halfNameOf(tensor);
    });
    const widened = memoize((tensor: TensorEntry): string =>
      isWrittenHalf(tensor) && !returned.has(tensor.id)
        ? cast(tensor.name, names.take(`${tensor.name}_fp32`), 'float32')
        : tensor.name,
    );
    for (const entry of sortNodes(index, scope.id).order.map((id) => index.nodes[id]!)) {
      const [node, isHalf] = [nodeOf(entry), half.has(entry.id)];
      const inputs = node.inputs.map((name, position) => {
        const tensor = index.tensors[entry.inputs[position]!];
        if (!tensor || !flow.isSingle(tensor.id) || NEEDS_NO_CAST.test(node.op)) return name;
        return isHalf && isData(entry, position) ? narrowed(tensor) : widened(tensor);
      });
      const results = entry.outputs.map((id) => index.tensors[id]);
      const outputs = results.map((tensor) =>
        tensor && isWrittenHalf(tensor) ? halfNameOf(tensor) : (tensor?.name ?? ''),
      );
      const isSame = !isHalf && inputs.every((name, position) => name === node.inputs[position]);
      const typed = isHalf && flow.isSingle(entry.outputs[0]!) ? withResultType(node, dtype) : node;
      nodes.push(isSame ? node : { ...typed, inputs, outputs });
      for (const [at, name] of node.outputs.entries())
        if (outputs[at] !== name) cast(outputs[at]!, name, 'float32');
    }
    const valueInfo = graph.valueInfo.map((info) => {
      const tensor = index.tensors[scope.tensorsByName.get(info.name) ?? NO_TENSOR];
      if (!tensor || !isWrittenHalf(tensor) || returned.has(tensor.id) || info.type?.kind !== 'tensor')
        return info;
      return { ...info, type: { kind: 'tensor', dtype, shape: info.type.shape } as const };
    });
    return {
      ...graph,
      nodes,
      valueInfo,
      initializers: [...graph.initializers, ...weights[scope.id]!.values()],
    };
  });
  return removeDead(converted, index).model;
}
