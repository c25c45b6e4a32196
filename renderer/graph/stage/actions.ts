/** What a click, a key or a menu does to a box. */
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { rowAt, verticesIn } from '../../layout/queries.ts';
import { nodeName } from '../../stores/model-view.ts';
import { select, useSelection } from '../../stores/selection.ts';
import { formatCount } from '../../text/format.ts';
import { setHighlight } from '../graph-api.ts';
import { nodesOfGroup } from '../scene/name-groups.ts';
import { neighbourOf, type Heading } from '../scene/neighbours.ts';
import type { Drawing, Scene } from '../scene/scene.ts';
import { stubsOf } from '../scene/stubs.ts';
import { traceFrom, type Direction } from '../scene/trace.ts';
import { camera } from './camera.ts';
import { selectedBox, selectGroup, unfoldGroup } from './folding.ts';
import { showVertex } from './reveal.ts';
import { enterScope, scopesBelow } from './scopes.ts';

const IN_PLACE = { reveal: false };

export function selectBox(scene: Scene, index: number): void {
  const box = scene.boxes[index]!;
  if (box.kind === 'node') select({ kind: 'node', id: box.node }, IN_PLACE);
  else if (box.kind === 'group') selectGroup(scene, box.group);
  else select({ kind: 'tensor', id: box.tensor }, IN_PLACE);
}

export function selectEdge({ edgeTensor }: Scene, edge: number): void {
  select({ kind: 'tensor', id: edgeTensor[edge]! }, IN_PLACE);
}

/** `toggle` takes the boxes out of the selection if they are all in it. */
export function extendSelection(scene: Scene, boxes: readonly number[], { toggle = false } = {}): void {
  const { selection } = useSelection.getState();
  const nodes = new Set<NodeId>(
    selection?.kind === 'group' ? selection.nodes : selection?.kind === 'node' ? [selection.id] : [],
  );
  const picked = boxes.flatMap((index) => {
    const box = scene.boxes[index];
    if (box?.kind === 'group') return nodesOfGroup(scene.graph, scene.options.scope, box.group);
    return box?.kind === 'node' ? [box.node] : [];
  });
  const removes = toggle && picked.every((node) => nodes.has(node));
  for (const node of picked) nodes[removes ? 'delete' : 'add'](node);
  const sorted = [...nodes].sort((a, b) => a - b);
  if (sorted.length > 1) select({ kind: 'group', title: 'Selected nodes', nodes: sorted }, IN_PLACE);
  else select(sorted.length === 1 ? { kind: 'node', id: sorted[0]! } : null, IN_PLACE);
}

export function canOpen({ boxes, graph }: Scene, index: number): boolean {
  const box = boxes[index];
  return box?.kind === 'group' || (box?.kind === 'node' && scopesBelow(graph.nodes[box.node]!).length > 0);
}

/** Unfolds a group, or enters a node's function or first body. */
export function openBox(scene: Scene, index: number): void {
  const box = scene.boxes[index];
  if (box?.kind !== 'node') return unfoldGroup(scene, index);
  const [scope] = scopesBelow(scene.graph.nodes[box.node]!);
  if (scope !== undefined) enterScope(scope, box.node);
}

export function followStub(drawing: Drawing, vertex: number): void {
  const { edge, farEnds } = stubsOf(drawing)(vertex);
  selectEdge(drawing.scene, edge);
  showVertex(drawing, farEnds[0]!);
}

/** Where the keys last went. A selection of several nodes does not tell. */
let cursor: { drawing: Drawing; box: number } | null = null;

/** With nothing selected here, it starts from the box nearest to the middle of the view. */
export function step(drawing: Drawing, heading: Heading, { extend = false } = {}): void {
  const isGroup = useSelection.getState().selection?.kind === 'group';
  let from = selectedBox(drawing.scene);
  if (from < 0 && isGroup && cursor?.drawing === drawing) from = cursor.box;
  const box = from < 0 ? nearestToMiddle(drawing) : neighbourOf(drawing, from, heading);
  if (box < 0) return;
  cursor = { drawing, box };
  if (extend) extendSelection(drawing.scene, [box]);
  else selectBox(drawing.scene, box);
  showVertex(drawing, box);
}

function nearestToMiddle({ layout }: Drawing): number {
  if (layout.boxCount === 0) return -1;
  const { left, top, right, bottom } = camera.clearArea;
  const row = rowAt(layout, (top + bottom) / 2);
  const band = {
    left: -Infinity,
    right: Infinity,
    top: layout.rowTop[row - 2] ?? 0,
    bottom: layout.rowTop[row + 2] ?? Infinity,
  };
  const distance = (box: number) =>
    Math.abs(layout.x[box]! - (left + right) / 2) + 60 * Math.abs(layout.row[box]! - row);
  const boxes = verticesIn(layout, band).filter((vertex) => vertex < layout.boxCount);
  return boxes.sort((a, b) => distance(a) - distance(b))[0] ?? -1;
}

export function traceSelection({ graph }: Scene, direction: Direction): void {
  const { selection } = useSelection.getState();
  if (!selection) return;
  let name = selection.kind === 'group' ? formatCount(selection.nodes.length, 'node') : '';
  if (selection.kind === 'node') name = nodeName(graph, selection.id);
  if (selection.kind === 'tensor') name = graph.tensors[selection.id]!.name;
  const title = `${direction === 'producers' ? 'Producers' : 'Readers'} of ${name}`;
  setHighlight({ title, nodes: traceFrom(graph, selection, direction) });
}
