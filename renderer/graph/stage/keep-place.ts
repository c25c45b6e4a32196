/** Decides where the view stands in a new drawing. */
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { boundsOfVertex, inflate, rowAt, verticesIn } from '../../layout/queries.ts';
import { matchNodes } from '../../stores/carry-selection.ts';
import { useSelection } from '../../stores/selection.ts';
import { VISIBLE_FROM } from '../paint/picture.ts';
import type { Projection } from '../paint/projection.ts';
import type { Drawing } from '../scene/scene.ts';
import { camera, type Viewport } from './camera.ts';

/** An edit may remove the nodes nearest to the middle, so a few screens of them are tried. */
const LANDMARK_REACH = 1500;
const MOST_LANDMARKS = 200;

/** Small print can still be read in comfort. */
const LEAST_START_ZOOM = VISIBLE_FROM.details + 0.1;

/** A small graph is shown whole, a narrow one in its whole width, and a large one from its start. */
export function startOf({ layout }: Drawing): Viewport {
  const whole = camera.fitting();
  if (whole.zoom >= LEAST_START_ZOOM) return whole;
  const { left, right } = layout.bounds;
  const { zoom } = camera.fitting({ left, right, top: 0, bottom: 1 });
  if (zoom >= LEAST_START_ZOOM) return camera.starting((left + right) / 2, zoom);
  const reach = Math.max(0, camera.view.width / 2 - 150);
  // Where most of the first screen's boxes are, as long as that leaves the very first in view.
  const first = layout.x[layout.order[0]!]!;
  const shown = verticesIn(layout, { left, right, top: 0, bottom: camera.view.height });
  const middle = shown.map((vertex) => layout.x[vertex]!).sort((a, b) => a - b)[shown.length >> 1]!;
  return camera.starting(Math.max(first - reach, Math.min(first + reach, middle)), 1);
}

/** Keeps one node where it is on screen. Null when the two drawings have none in common near the view. */
export function samePlace(
  before: Drawing,
  seen: Projection,
  after: Drawing,
  steady: NodeId | null,
): Viewport | null {
  const candidates = [
    ...(steady === null ? [] : [steady]),
    ...selectedInView(before, seen),
    ...landmarks(before, seen),
  ];
  const counterparts = matchNodes(candidates, before.scene.graph, after.scene.graph);
  for (const node of candidates) {
    const [old, box] = [
      before.scene.boxOfNode[node]!,
      after.scene.boxOfNode[counterparts.get(node) ?? -1] ?? -1,
    ];
    if (old < 0 || box < 0) continue;
    const within = (value: number, size: number) => Math.max(size * 0.05, Math.min(size * 0.9, value));
    const atX = within(seen.x(before.layout.x[old]!), seen.view.width);
    const atY = within(seen.y(boundsOfVertex(before.layout, old).top), seen.view.height);
    // Folding can leave a view that showed thousands of nodes with a few specks.
    const whole = camera.fitting();
    if (whole.zoom > seen.zoom && seen.zoom < VISIBLE_FROM.details) return whole;
    return camera.placing(after.layout.x[box]!, boundsOfVertex(after.layout, box).top, seen.zoom, atX, atY);
  }
  return null;
}

/** A folded group stands for the selected node inside it, so unfolding comes back to that node. */
function selectedInView({ scene, layout }: Drawing, seen: Projection): NodeId[] {
  const { selection } = useSelection.getState();
  const box = selection?.kind === 'node' ? (scene.boxOfNode[selection.id] ?? -1) : -1;
  return selection?.kind === 'node' && verticesIn(layout, seen.area).includes(box) ? [selection.id] : [];
}

/** The nodes around the view, by their distance from its middle. */
function landmarks({ scene, layout }: Drawing, seen: Projection): NodeId[] {
  if (layout.boxCount === 0) return [];
  const [x, middle] = seen.invert(seen.view.width / 2, seen.view.height / 2);
  const y = layout.rowTop[rowAt(layout, middle)]!;
  const around = inflate({ left: x, top: y, right: x, bottom: y }, Infinity, LANDMARK_REACH);
  return verticesIn(layout, around)
    .flatMap((vertex) => {
      const box = scene.boxes[vertex];
      if (!box || !('node' in box)) return [];
      const { top } = boundsOfVertex(layout, vertex);
      const penalty = box.kind === 'node' && box.isShapeArithmetic ? LANDMARK_REACH : 0;
      return {
        node: box.node,
        distance: Math.hypot(layout.x[vertex]! - x, top - y) + penalty,
      };
    })
    .sort((a, b) => a.distance - b.distance)
    .slice(0, MOST_LANDMARKS)
    .map(({ node }) => node);
}
