import type { NodeId } from '../onnx/model-index.ts';
import type { Attribute } from '../onnx/model.ts';
import type { Facts } from './facts.ts';

/**
 * The candidates that have the same operator as `node`, in groups that TensorRT cannot tell apart but by their
 * weights. When the first of a group passes a probe, the rest need none.
 */
export function likeNodes(facts: Facts, node: NodeId, candidates: readonly NodeId[]): NodeId[][] {
  const { nodes } = facts.index;
  const groups = new Map<string, NodeId[]>();
  for (const id of candidates) {
    const entry = nodes[id]!;
    if (entry.node.op !== nodes[node]!.node.op || facts.isDead(entry.scope)) continue;
    const key = JSON.stringify([
      entry.node.attributes.map(attributeText),
      entry.inputs.map((input) => [
        facts.typeOf(input),
        facts.valuesOf(input),
        facts.natureOf(input),
        entry.inputs.indexOf(input),
      ]),
      entry.outputs.map((output) => facts.index.tensors[output]?.isOutput),
    ]);
    const group = groups.get(key);
    if (group) group.push(id);
    else groups.set(key, [id]);
  }
  return [...groups.values()];
}

function attributeText({ name, type, value }: Attribute): string {
  return /^(float|int|string)s?$/.test(type)
    ? `${name}=${(value as { toString(): string }).toString()}`
    : name;
}
