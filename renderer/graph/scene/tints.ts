/** The verdict, or a feature's overlay, worked out for each box. */
import type { NodeId, ScopeId, TensorId } from '../../../app/model/onnx/model-index.ts';
import type { ModelGraph, NodeView } from '../../../app/session/api/view.ts';
import type { Status } from '../../components/status.tsx';
import type { Overlay } from '../graph-api.ts';
import type { Drawing } from './scene.ts';

/** From the mildest, so that a group takes the greatest of its nodes'. An input or output has none unless it is refused. */
export const STATUSES = [null, 'supported', 'pending', 'unchecked', 'unsupported'] as const;
const STATUS_COLORS = [null, 'var(--supported)', null, 'var(--unchecked)', 'var(--unsupported)'];
const UNSUPPORTED = STATUSES.indexOf('unsupported');

export interface Tints {
  /** Per box: an index into `STATUSES`. */
  readonly status: Uint8Array;
  /** Per box: refused nodes that it holds and is not itself, as constants, in a group, or in a body. */
  readonly blockersInside: Int32Array;
  /** The boxes that are refused or hold a blocker, top to bottom. */
  readonly blocked: readonly number[];
  readonly colors: readonly (string | null)[];
  /** Indices into `colors`. A row has the greatest of its boxes'. */
  readonly ofBox: Uint32Array;
  readonly ofRow: Uint32Array;
  readonly badges: ReadonlyMap<number, string>;
  readonly isOverlay: boolean;
}

export function tintsOf(
  { scene, layout }: Drawing,
  statusOf: (node: NodeId) => Status,
  overlay: Overlay | null,
  refusedTensors: ReadonlySet<TensorId> = new Set(),
): Tints {
  const { graph, boxes, boxOfNode } = scene;
  const { firstNode, nodeCount } = graph.scopes[scene.options.scope]!;
  const status = new Uint8Array(boxes.length);
  const blockersInside = new Int32Array(boxes.length);
  const blockersBelow = blockerCounter(graph, statusOf);
  for (let node = firstNode; node < firstNode + nodeCount; node++) {
    const index = boxOfNode[node]!;
    const box = boxes[index]!;
    const own = STATUSES.indexOf(statusOf(node));
    const isItself = box.kind === 'node' && box.node === node;
    if (isItself || box.kind === 'group') status[index] = Math.max(status[index]!, own);
    const below = blockersBelow(graph.nodes[node]!);
    blockersInside[index]! += below > 0 ? below : Number(!isItself && own === UNSUPPORTED);
  }

  const byStatus = new Uint32Array(boxes.length);
  boxes.forEach((box, index) => {
    if (refusedTensors.size > 0 && 'tensor' in box && refusedTensors.has(box.tensor))
      status[index] = UNSUPPORTED;
    byStatus[index] = blockersInside[index] ? UNSUPPORTED : status[index]!;
  });
  const blocked: number[] = [];
  for (const vertex of layout.order) if (byStatus[vertex] === UNSUPPORTED) blocked.push(vertex);
  const { colors, ofBox, badges } = overlay
    ? overlayTints(overlay, boxOfNode, boxes.length, (box, node) => {
        const drawn = boxes[box]!;
        return drawn.kind === 'node' && drawn.node === node;
      })
    : { colors: STATUS_COLORS, ofBox: byStatus, badges: new Map<number, string>() };
  const ofRow = new Uint32Array(layout.rowTop.length);
  ofBox.forEach((tint, box) => (ofRow[layout.row[box]!] = Math.max(ofRow[layout.row[box]!]!, tint)));
  return { status, blockersInside, blocked, colors, ofBox, ofRow, badges, isOverlay: overlay !== null };
}

/** A box's own node decides. A box that only holds marked nodes takes a colour from them, and no badge. */
function overlayTints(
  { marks, ranking = [] }: Overlay,
  boxOfNode: Int32Array,
  boxCount: number,
  isItself: (box: number, node: NodeId) => boolean,
) {
  const indices = new Map(ranking.map((color, at) => [color, at + 1]));
  const ofBox = new Uint32Array(boxCount);
  const badges = new Map<number, string>();
  for (const [node, { color, badge }] of marks) {
    const box = boxOfNode[node] ?? -1;
    if (box < 0 || (ofBox[box] && !isItself(box, node))) continue;
    if (!indices.has(color)) indices.set(color, indices.size + 1);
    ofBox[box] = indices.get(color)!;
    if (badge && isItself(box, node)) badges.set(box, badge);
  }
  return { colors: [null, ...indices.keys()], ofBox, badges };
}

/** Counts the refused nodes in a node's bodies and function, at any depth. */
function blockerCounter(graph: ModelGraph, statusOf: (node: NodeId) => Status): (node: NodeView) => number {
  const counts = new Map<ScopeId, number>();
  const inScope = (scope: ScopeId): number => {
    if (counts.has(scope)) return counts.get(scope)!;
    // A function that calls itself finds this zero.
    counts.set(scope, 0);
    const { firstNode, nodeCount } = graph.scopes[scope]!;
    let count = 0;
    for (let node = firstNode; node < firstNode + nodeCount; node++) {
      count += below(graph.nodes[node]!) || Number(statusOf(node) === 'unsupported');
    }
    counts.set(scope, count);
    return count;
  };
  const below = ({ bodies, callee }: NodeView) =>
    (callee === undefined ? 0 : inScope(callee)) +
    (bodies?.reduce((sum, body) => sum + inScope(body), 0) ?? 0);
  return below;
}
