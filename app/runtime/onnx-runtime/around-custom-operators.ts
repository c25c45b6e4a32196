/** ONNX Runtime loads no model with an operator that only a plugin knows. What lies around one can still be compared. */
import type { Change } from '../../model/edit/change.ts';
import { isStandardDomain } from '../../model/onnx/attributes.ts';
import { indexModel, MAIN_SCOPE, tensorsRead, type NodeEntry } from '../../model/onnx/model-index.ts';
import type { Model, ValueInfo } from '../../model/onnx/model.ts';
import { sortNodes } from '../../model/onnx/node-order.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { findRule } from '../../model/shapes/rules/index.ts';
import { toValueType } from '../../model/shapes/types/inferred-type.ts';

export function isCustom({ node, callee }: NodeEntry): boolean {
  if (callee !== null) return false;
  return isStandardDomain(node.domain) ? !findRule(node) : !/^(com\.microsoft|ai\.onnx\.)/.test(node.domain);
}

/**
 * Both models without their custom operators. What those read becomes an output. What they write becomes an input
 * where its type is known, and otherwise takes its readers with it. Null if there are none, or if part of the change goes.
 */
export function aroundCustomOperators(
  before: Model,
  change: Change,
): { before: Model; change: Change } | null {
  const index = indexModel(before);
  const types = change.hints.types ?? inferShapes(index).types;
  const dropped = new Set<NodeEntry>();
  const lost = new Set<number>();
  const inputs: ValueInfo[] = [];
  for (const entry of sortNodes(index, MAIN_SCOPE).order.map((id) => index.nodes[id]!)) {
    if (!isCustom(entry) && !tensorsRead(entry).some((id) => lost.has(id))) continue;
    const isChanged = change.preview.replaced.includes(entry.id) || entry.bodies.length > 0;
    if (isChanged || (!isCustom(entry) && change.preview.replaced.length === 0)) return null;
    dropped.add(entry);
    for (const id of entry.outputs.filter((output) => output >= 0)) {
      const type = types[id]?.shape ? toValueType(types[id]) : null;
      if (type) inputs.push({ name: index.tensors[id]!.name, type });
      else lost.add(id);
    }
  }
  const results = new Set([...index.scopes[MAIN_SCOPE]!.outputs, ...[...dropped].flatMap(tensorsRead)]);
  const outputs = [...results].flatMap((id) => {
    const { name = '', producer = null } = index.tensors[id] ?? {};
    return producer === null || dropped.has(index.nodes[producer]!) ? [] : [{ name }];
  });
  if (dropped.size === 0 || outputs.length === 0) return null;

  const gone = new Set([...dropped].map(({ node }) => node));
  const cut = ({ graph, ...model }: Model): Model => ({
    ...model,
    graph: {
      ...graph,
      nodes: graph.nodes.filter((node) => !gone.has(node)),
      inputs: [...graph.inputs, ...inputs],
      outputs,
      valueInfo: [],
    },
  });
  const model = cut(change.model);
  // A conversion may have given a custom operator other inputs, and then the two models no longer meet there.
  if (change.model.graph.nodes.length - model.graph.nodes.length !== gone.size) return null;
  const rest = cut(before);
  const positions = new Map(rest.graph.nodes.map((node, position) => [node, position]));
  const replaced = change.preview.replaced.flatMap((id) => positions.get(index.nodes[id]!.node) ?? []);
  return {
    before: rest,
    change: { model, hints: { ...change.hints, types: undefined }, preview: { ...change.preview, replaced } },
  };
}
