import { groupBy } from '../../base/group-by.ts';
import type { NodeEntry, NodeId } from '../../model/onnx/model-index.ts';
import type { Attribute } from '../../model/onnx/model.ts';
import type { Facts } from './rules/facts.ts';

/**
 * The candidates that have the same operator as `node`, in groups that TensorRT cannot tell apart but by their
 * weights. When the first of a group passes a probe, the rest need none.
 */
export function likeNodes(facts: Facts, node: NodeId, candidates: readonly NodeId[]): NodeId[][] {
  const { nodes } = facts.index;
  const alike = candidates.filter(
    (id) => nodes[id]!.node.op === nodes[node]!.node.op && !facts.isDead(nodes[id]!.scope),
  );
  return [...groupBy(alike, (id) => signature(facts, nodes[id]!)).values()];
}

function signature(facts: Facts, { node, inputs, outputs }: NodeEntry): string {
  return JSON.stringify([
    node.attributes.map(attributeText),
    inputs.map((input) => [
      facts.typeOf(input),
      facts.valuesOf(input),
      facts.natureOf(input),
      inputs.indexOf(input),
    ]),
    outputs.map((output) => facts.index.tensors[output]?.isOutput),
  ]);
}

function attributeText({ name, type, value }: Attribute): string {
  return /^(float|int|string)s?$/.test(type)
    ? `${name}=${(value as { toString(): string }).toString()}`
    : name;
}
