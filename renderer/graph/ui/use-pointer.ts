/** Clicks, hovering and the selecting rectangle. Panning and zooming are React Flow's. */
import { useState, type HTMLAttributes, type MouseEvent } from 'react';
import { verticesIn } from '../../layout/queries.ts';
import { select } from '../../stores/selection.ts';
import { VISIBLE_FROM, type Picture } from '../paint/picture.ts';
import { canOpen, extendSelection, followStub, openBox, selectBox, selectEdge } from '../stage/actions.ts';
import { camera } from '../stage/camera.ts';
import { hitTest, type Hit } from '../stage/hit-test.ts';
import { showVertex } from '../stage/reveal.ts';
import { enterScope } from '../stage/scopes.ts';
import { liveDrawing, useStage } from '../stage/stage.ts';
import { describeBox } from './flow-nodes.ts';

export interface Rectangle {
  readonly left: number;
  readonly top: number;
  readonly width: number;
  readonly height: number;
}

export interface MenuRequest {
  readonly x: number;
  readonly y: number;
  readonly box: number;
}

/** A smaller rectangle was a click by an unsteady hand. */
const LEAST_DRAG = 5;

function pointOf({ clientX, clientY, currentTarget }: MouseEvent<HTMLElement>): [x: number, y: number] {
  const { left, top } = currentTarget.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

function withHit(handle: (picture: Picture, hit: Hit | null, event: MouseEvent<HTMLElement>) => void) {
  return (event: MouseEvent<HTMLElement>) => {
    const { picture } = useStage.getState();
    if (!picture || !liveDrawing()) return;
    const found = hitTest(picture, camera.projection, ...pointOf(event));
    // A screen reader's click has no position, and a status mark stands outside its box.
    const card = (event.target as Element).closest<HTMLElement>('.react-flow__node');
    const box = Number(card?.dataset.id);
    handle(
      picture,
      card && (found?.kind !== 'box' || found.box !== box) ? { kind: 'box', box } : found,
      event,
    );
  };
}

function click(picture: Picture, hit: Hit | null, event: MouseEvent): void {
  const { scene, drawing } = picture;
  if (event.shiftKey || event.ctrlKey || event.metaKey) {
    if (hit?.kind === 'box') extendSelection(scene, [hit.box], { toggle: true });
    return;
  }
  if (!hit) return select(null);
  if (hit.kind === 'stub') return followStub(drawing, hit.vertex);
  if (hit.kind === 'edge') return selectEdge(scene, hit.edge);
  selectBox(scene, hit.box);
  if (hit.kind === 'blocker') return showVertex(drawing, hit.box);
  const box = scene.boxes[hit.box]!;
  if (box.kind === 'group' && hit.row && event.detail < 2) openBox(scene, hit.box);
  if (box.kind === 'node' && hit.row?.scope !== undefined) enterScope(hit.row.scope, box.node);
}

function doubleClick(picture: Picture, hit: Hit | null, event: MouseEvent<HTMLElement>): void {
  if (camera.view.zoom < VISIBLE_FROM.details) {
    if (hit?.kind === 'box') showVertex(picture.drawing, hit.box);
    else
      camera.glideTo(
        camera.placing(...camera.projection.invert(...pointOf(event)), Math.min(1, camera.view.zoom * 4)),
      );
  } else if (hit?.kind === 'box' && hit.row?.tensor !== undefined) {
    select({ kind: 'tensor', id: hit.row.tensor }, { reveal: false });
  } else if (hit?.kind === 'box' && !hit.row && canOpen(picture.scene, hit.box))
    openBox(picture.scene, hit.box);
}

function hover(picture: Picture, hit: Hit | null, { currentTarget }: MouseEvent<HTMLElement>): void {
  const { scene, layout } = picture;
  let title = '';
  if (hit && 'box' in hit) title = describeBox(picture, hit.box);
  else if (hit) {
    const edge = hit.kind === 'edge' ? hit.edge : layout.stubEdge[hit.vertex - layout.boxCount]!;
    title = scene.graph.tensors[scene.edgeTensor[edge]!]!.name.slice(0, 300);
  }
  if (currentTarget.title !== title) currentTarget.title = title;
  currentTarget.toggleAttribute('data-pointing', hit !== null);
}

export function usePointer(onMenu: (request: MenuRequest) => void) {
  const [rectangle, setRectangle] = useState<Rectangle | null>(null);

  const startRectangle = (event: MouseEvent<HTMLElement>) => {
    if (!event.shiftKey || event.button !== 0) return;
    // Keeps React Flow from panning.
    event.stopPropagation();
    const [x, y] = pointOf(event);
    const { clientX, clientY } = event;
    const spanned = (now: globalThis.MouseEvent): Rectangle => {
      const [across, down] = [now.clientX - clientX, now.clientY - clientY];
      return {
        left: x + Math.min(0, across),
        top: y + Math.min(0, down),
        width: Math.abs(across),
        height: Math.abs(down),
      };
    };
    const drag = new AbortController();
    const finish = (now: globalThis.MouseEvent) => {
      drag.abort();
      setRectangle(null);
      const drawing = liveDrawing();
      const { width, height, ...corner } = spanned(now);
      if (!drawing || width + height < LEAST_DRAG) return;
      const [left, top] = camera.projection.invert(corner.left, corner.top);
      const [right, bottom] = camera.projection.invert(corner.left + width, corner.top + height);
      extendSelection(drawing.scene, verticesIn(drawing.layout, { left, top, right, bottom }));
    };
    addEventListener('mousemove', (now) => setRectangle(spanned(now)), { signal: drag.signal });
    addEventListener('mouseup', finish, { signal: drag.signal });
  };

  const handlers: HTMLAttributes<HTMLDivElement> = {
    onMouseDownCapture: startRectangle,
    onClick: withHit(click),
    onDoubleClick: withHit(doubleClick),
    onMouseMove: withHit(hover),
    onContextMenu: withHit(({ scene, selected }, hit, event) => {
      event.preventDefault();
      if (!hit || !('box' in hit)) return;
      if (!selected?.hasBox[hit.box]) selectBox(scene, hit.box);
      const [x, y] = pointOf(event);
      onMenu({ x, y, box: hit.box });
    }),
  };
  return { handlers, rectangle };
}
