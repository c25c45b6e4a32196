import type { ModelMatch } from '../../model/match/match-models.ts';
import { UNPAIRED } from '../../model/match/pairing.ts';
import type { NodeEntry, NodeId } from '../../model/onnx/model-index.ts';

/**
 * For each node of one model, where it would stand in the other: at its partner, else at the node that writes what it
 * writes, else where its first reader stands. A graph can then show the nodes that it lacks.
 */
export function nearNodes({ sides, nodes, tensors }: ModelMatch, side: 0 | 1): (NodeId | null)[] {
  const [own, other] = [sides[side].index, sides[1 - side]!.index];
  const direction = side ? 'backward' : 'forward';
  const near = Array.from(nodes[direction], (partner) => (partner === UNPAIRED ? null : partner));
  const firstKnown = (candidates: readonly (NodeId | null | undefined)[]) =>
    candidates.find((node) => typeof node === 'number') ?? null;
  const downstream = ({ outputs }: NodeEntry) => [
    ...outputs.map((id) => other.tensors[tensors[direction][id] ?? UNPAIRED]?.producer),
    ...outputs.flatMap((id) => own.tensors[id]?.readers.map((reader) => near[reader]) ?? []),
  ];
  const upstream = ({ inputs, scope }: NodeEntry) =>
    [...inputs.map((id) => own.tensors[id]?.producer), own.scopes[scope]!.owner].map(
      (id) => near[id ?? UNPAIRED],
    );
  for (const entry of own.nodes.toReversed()) near[entry.id] ??= firstKnown(downstream(entry));
  for (const entry of own.nodes) near[entry.id] ??= firstKnown(upstream(entry));
  return near;
}
