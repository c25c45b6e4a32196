import type { Blocker } from '../../../app/tasks/check/result/contract.ts';
import type { Selection } from '../../stores/selection.ts';

/** Where a blocker shows on the graph, if anywhere. */
export function placeOf({
  node,
  tensors,
  relatedNodes,
}: Blocker): Exclude<Selection, { kind: 'group' }> | null {
  if (node !== null) return { kind: 'node', id: node };
  if (tensors[0] !== undefined) return { kind: 'tensor', id: tensors[0] };
  return relatedNodes[0] === undefined ? null : { kind: 'node', id: relatedNodes[0] };
}
