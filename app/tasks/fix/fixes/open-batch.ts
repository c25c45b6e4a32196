import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { vector } from '../../../model/edit/value.ts';
import { elementCount } from '../../../model/onnx/data-type.ts';
import type { NodeEntry } from '../../../model/onnx/model-index.ts';
import type { Dim, Model, ValueInfo } from '../../../model/onnx/model.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import type { Fix } from '../definition/fix.ts';

/** The target of a Reshape that spells out every dimension. */
function fixedTarget(edit: GraphEditor, { node, inputs }: NodeEntry): number[] | null {
  const read = operatorKey(node) === 'Reshape' ? edit.value(inputs[1] ?? -1).read : null;
  const target = read && Array.from(read());
  return target?.length && target.every((size) => size > 0) ? target : null;
}

/** What the file says of the tensors behind the Reshape was true of one batch size only. */
function openDeclared(model: Model, names: ReadonlySet<string>, batch: number, dim: Dim): Model {
  const open = (info: ValueInfo): ValueInfo => {
    const { type } = info;
    if (!names.has(info.name) || type?.kind !== 'tensor' || typeof type.shape?.[0] !== 'number') return info;
    if (type.shape[0] % batch) return info;
    const shape = type.shape.with(0, type.shape[0] === batch ? dim : null);
    return { ...info, type: { kind: 'tensor', dtype: type.dtype, shape } };
  };
  const { graph } = model;
  const valueInfo = graph.valueInfo.filter(({ name }) => !names.has(name));
  return { ...model, graph: { ...graph, valueInfo, outputs: graph.outputs.map(open) } };
}

export const openBatch: Fix = {
  id: 'open-batch',
  title: 'Let the Reshape follow the batch',
  description:
    'The batch is open in the inputs, but the size that the model was exported with is written into a Reshape.',
  label: 'exact',
  rewrite(edit, { entry }) {
    const target = entry && !edit.isReplaced(entry) ? fixedTarget(edit, entry) : null;
    const [first, ...rest] = (entry && target && edit.value(entry.inputs[0]!).dims) ?? [];
    if (!entry || !target || first !== null || !rest.every((size) => size !== null)) return;
    const batch = elementCount(target) / elementCount(rest);
    if (!Number.isInteger(batch) || target[0]! % batch) return;

    // Later Reshapes were traced with the same batch, and would fail one build at a time.
    const behind = new Set([entry]);
    for (const next of behind) {
      const sizes = fixedTarget(edit, next);
      const site = edit.site(next);
      if (sizes && !site.input(0).read && (next === entry || sizes[0] === batch)) {
        edit.replace(next, site.copy([site.input(0), vector(sizes.with(0, -1))]));
      }
      if (next.node.op !== 'Shape')
        for (const reader of next.outputs.flatMap((id) => edit.readers(id))) behind.add(reader);
    }
    const names = new Set([...behind].flatMap(({ node }) => node.outputs));
    const dims = edit.model.graph.inputs.map(({ type }) =>
      type?.kind === 'tensor' ? type.shape?.[0] : null,
    );
    edit.afterwards((model) =>
      openDeclared(model, names, batch, dims.find((dim) => typeof dim === 'string') ?? null),
    );
    edit.hints.fixedBatch = batch;
  },
};
