import { FreshNames } from '../../../model/edit/fresh-names.ts';
import { dataTypeCode } from '../../../model/onnx/data-type.ts';
import { makeNode, tensorInfo } from '../../../model/onnx/make.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import type { Model, Node, TensorType, ValueInfo } from '../../../model/onnx/model.ts';
import { mapBodies } from '../../../model/onnx/walk.ts';
import type { Fix } from '../definition/fix.ts';
import { lacksInTensorRT, WIDER } from './widen-integers.ts';

function narrowTypeOf({ name, type }: ValueInfo, { graph }: Model): TensorType | null {
  const isNarrow = type?.kind === 'tensor' && lacksInTensorRT(type.dtype);
  return isNarrow && !graph.initializers.some((weights) => weights.name === name) ? type : null;
}

/** Gives such inputs and outputs a wider type, with a Cast just inside the model that `widenIntegers` then removes. */
function withWideInterface(model: Model): Model {
  const names = new FreshNames(indexModel(model));
  const inner = new Map<string, string>();
  const casts: Record<'inputs' | 'outputs', Node[]> = { inputs: [], outputs: [] };
  const widen = (side: 'inputs' | 'outputs') =>
    model.graph[side].map((info): ValueInfo => {
      const type = narrowTypeOf(info, model);
      if (!type) return info;
      const wide = WIDER[type.dtype]!;
      // An output that is also an input has its Cast already.
      if (!inner.has(info.name)) {
        const inside = names.take(`${info.name}_${type.dtype}`);
        inner.set(info.name, inside);
        const [from, to, dtype] =
          side === 'inputs' ? [info.name, inside, type.dtype] : [inside, info.name, wide];
        casts[side].push(makeNode('Cast', [from], [to], { to: dataTypeCode(dtype) }));
      }
      return { ...info, ...tensorInfo(info.name, wide, type.shape) };
    });
  const [inputs, outputs] = [widen('inputs'), widen('outputs')];
  const rename = (node: Node): Node => {
    const [reads, writes] = [node.inputs, node.outputs].map((list) =>
      list.map((name) => inner.get(name) ?? name),
    );
    return mapBodies({ ...node, inputs: reads!, outputs: writes! }, (body) => ({
      ...body,
      nodes: body.nodes.map(rename),
    }));
  };
  const nodes = [...casts.inputs, ...model.graph.nodes.map(rename), ...casts.outputs];
  const valueInfo = model.graph.valueInfo.filter(({ name }) => !inner.has(name));
  return { ...model, graph: { ...model.graph, inputs, outputs, nodes, valueInfo } };
}

export const widenInterface: Fix = {
  id: 'widen-interface',
  title: 'Widen the inputs and outputs',
  description: 'TensorRT has no INT16, UINT16 or UINT32. The same values are passed in a wider type.',
  label: 'changes-interface',
  rewrite(edit, { rule }) {
    if (!/^(input|output|cast)-type$/.test(rule) || edit.changeCount > 0) return;
    const { model } = edit;
    for (const side of ['inputs', 'outputs'] as const) {
      for (const info of model.graph[side]) {
        const type = narrowTypeOf(info, model);
        if (!type) continue;
        edit.announce(
          `${side === 'inputs' ? 'Input' : 'Output'} ${info.name} becomes ${WIDER[type.dtype]}, and was ${type.dtype}.`,
        );
        edit.afterwards(withWideInterface);
      }
    }
  },
};
