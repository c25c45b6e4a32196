/** The few boxes that React Flow is given. */
import type { Bounds } from '../../layout/contract.ts';
import { boundsOfVertex, inflate, verticesIn } from '../../layout/queries.ts';
import { nodeName } from '../../stores/model-view.ts';
import { formatCount } from '../../text/format.ts';
import { VISIBLE_FROM, type Picture } from '../paint/picture.ts';
import type { Projection } from '../paint/projection.ts';
import { statusMarkOf } from '../paint/status-marks.ts';
import { STATUSES } from '../scene/tints.ts';
import type { CardNode } from './card-node.tsx';

/** More than this and the page costs more a frame than the canvas does. */
const MOST_ON_PAGE = 150;
/** In screen pixels, so that a short pan finds its cards ready. */
const MARGIN = { across: 150, down: 300 };
const LONGEST_NAME = 300;

const TERMINALS = {
  input: 'Input',
  output: 'Output',
  outer: 'From the enclosing graph:',
  missing: 'Never written:',
};

export function nearBoxes({ layout, selected }: Picture, to: Projection): number[] {
  if (to.zoom < VISIBLE_FROM.details || layout.boxCount === 0) return [];
  const boxesIn = (area: Bounds) => verticesIn(layout, area).filter((vertex) => vertex < layout.boxCount);
  const around = boxesIn(inflate(to.area, MARGIN.across / to.zoom, MARGIN.down / to.zoom));
  if (around.length <= MOST_ON_PAGE) return around;
  // The selected card is what a screen reader is told of.
  const isTold = (box: number) => selected?.boxes.length === 1 && selected.boxes[0] === box;
  return boxesIn(to.area).filter((box, index) => index < MOST_ON_PAGE || isTold(box));
}

export function elementId(box: number): string {
  return `graph-box-${box}`;
}

/** For a screen reader and the tooltip: `Conv /stem/Conv, supported`. */
export function describeBox({ scene, tints }: Picture, index: number): string {
  const box = scene.boxes[index]!;
  const cut = (name: string) => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name);
  const { nodes, tensors } = scene.graph;
  const status = STATUSES[tints.status[index]!];
  const inside = tints.blockersInside[index]!;
  return [
    'tensor' in box && `${TERMINALS[box.kind]} ${cut(tensors[box.tensor]!.name)}`,
    box.kind === 'group' && `Group ${cut(box.group.path)}, ${formatCount(box.group.size, 'node')}`,
    box.kind === 'node' && `${cut(nodes[box.node]!.op)} ${cut(nodeName(scene.graph, box.node))}`,
    inside > 0 ? `holds ${formatCount(inside, 'blocker')}` : status !== 'pending' && status,
  ]
    .filter(Boolean)
    .join(', ');
}

/** Returns `previous` if nothing about it has changed, which spares React the work. */
export function flowNodeOf(picture: Picture, box: number, previous: CardNode | undefined): CardNode {
  const card = picture.card(box);
  const ariaLabel = describeBox(picture, box);
  const isSelected = picture.selected?.hasBox[box] === 1;
  const isFaded = picture.highlighted?.hasBox[box] === 0;
  const isSame =
    previous?.data.card === card &&
    previous.ariaLabel === ariaLabel &&
    previous.data.isFaded === isFaded &&
    previous.domAttributes?.['aria-current'] === isSelected;
  if (isSame) return previous;
  const { left, top, right, bottom } = boundsOfVertex(picture.layout, box);
  const size = { width: right - left, height: bottom - top };
  const domAttributes = { id: elementId(box), 'aria-current': isSelected };
  return {
    id: String(box),
    type: 'card',
    position: { x: left, y: top },
    ...size,
    measured: size,
    handles: [],
    // React Flow would give each card a transform, and the browser goes through all of those in every frame of a pan.
    style: { pointerEvents: 'all', transform: 'none', left, top },
    ariaRole: 'group',
    ariaLabel,
    domAttributes,
    data: { card, mark: statusMarkOf(picture.tints, box), isFaded },
  };
}
