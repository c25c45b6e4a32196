import type { ModelIndex, NodeId } from '../../model/onnx/model-index.ts';
import type { QuantizeReport } from '../quantize/result/contract.ts';

/** Leads from a converted model's nodes to the given model's. A Cast, a Q or a DQ that was added stands for the node that it feeds. */
export function originalIds(converted: ModelIndex, { nodes }: QuantizeReport): (id: NodeId) => NodeId | null {
  const originals = new Map(nodes.map((node) => [node.converted, node.original]));
  const originalOf = (id: NodeId): NodeId | null => {
    const next = converted.tensors[converted.nodes[id]!.outputs[0] ?? -1]?.readers[0];
    return originals.get(id) ?? (next === undefined ? null : originalOf(next));
  };
  return originalOf;
}
