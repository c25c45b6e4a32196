import { inlineAll } from '../../../model/edit/inline.ts';
import { isInFunction } from '../../../model/edit/rebuild.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import type { Model } from '../../../model/onnx/model.ts';
import type { Fix } from '../definition/fix.ts';

export function inlined(model: Model): Model {
  return model.functions.length ? inlineAll(indexModel(model)).index.model : model;
}

export const inlineFunctions: Fix = {
  id: 'inline-functions',
  title: 'Inline the functions',
  description:
    'The node is in a function, whose calls may differ in type and shape. Once each call is written out, other fixes can reach it.',
  label: 'exact',
  prepares: true,
  rewrite(edit, { entry }) {
    const { index } = edit;
    if (!entry || !isInFunction(index, entry.scope) || edit.changeCount > 0) return;
    const calls = index.nodes.flatMap(({ id, callee }) =>
      callee === null
        ? []
        : [{ node: id, ops: index.scopes[callee]!.nodes.map((inner) => index.nodes[inner]!.node.op) }],
    );
    edit.afterwards(inlined, calls);
  },
};
