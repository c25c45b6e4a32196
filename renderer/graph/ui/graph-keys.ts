/** The keys that work while the graph has the focus. The rest are commands, and work anywhere. */
import type { KeyboardEvent } from 'react';
import { boundsOfVertex } from '../../layout/queries.ts';
import type { Heading } from '../scene/neighbours.ts';
import type { Drawing } from '../scene/scene.ts';
import { openBox, step } from '../stage/actions.ts';
import { camera } from '../stage/camera.ts';
import { selectedBox } from '../stage/folding.ts';
import { liveDrawing } from '../stage/stage.ts';
import type { MenuRequest } from './use-pointer.ts';

const HEADINGS: Readonly<Record<string, Heading>> = {
  ArrowUp: 'up',
  ArrowDown: 'down',
  ArrowLeft: 'left',
  ArrowRight: 'right',
};
const PAGE_SHARE = 0.8;

function scroll({ layout }: Drawing, key: string): void {
  const { x, y, zoom, height } = camera.destination;
  if (key === 'Home') camera.glideTo(camera.starting(layout.x[layout.order[0]!]!, zoom));
  else if (key === 'End')
    camera.glideTo(camera.placing(layout.x[layout.order.at(-1)!]!, layout.bounds.bottom, zoom));
  else camera.glideTo({ x, y: y + Math.round(height * PAGE_SHARE) * (key === 'PageUp' ? 1 : -1), zoom });
}

export function onGraphKey(event: KeyboardEvent, onMenu: (request: MenuRequest) => void): void {
  const drawing = liveDrawing();
  const { key, shiftKey } = event;
  if (!drawing || drawing.layout.boxCount === 0 || event.altKey || event.ctrlKey || event.metaKey) return;
  const heading = HEADINGS[key];
  if (heading) step(drawing, heading, { extend: shiftKey });
  else if (['Home', 'End', 'PageUp', 'PageDown'].includes(key)) scroll(drawing, key);
  else if (key === 'Enter') openBox(drawing.scene, selectedBox(drawing.scene));
  else if (key === 'ContextMenu' || (key === 'F10' && shiftKey)) {
    const box = selectedBox(drawing.scene);
    if (box < 0) return;
    const { left, bottom } = boundsOfVertex(drawing.layout, box);
    onMenu({ x: camera.projection.x(left), y: camera.projection.y(bottom), box });
  } else return;
  event.preventDefault();
}
