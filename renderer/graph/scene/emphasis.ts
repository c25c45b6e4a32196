/** What the selection and a highlight mean for boxes and links. */
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { isLanePoint } from '../../layout/queries.ts';
import type { Selection } from '../../stores/selection-kinds.ts';
import type { Drawing, Scene } from './scene.ts';

export interface Emphasis {
  /** Top to bottom. */
  readonly boxes: readonly number[];
  readonly hasBox: Uint8Array;
  hasLink(link: number): boolean;
  /** Its edges that are drawn as stubs. */
  readonly cutEdges: readonly number[];
}

export function boxesOfNodes({ boxOfNode }: Scene, nodes: readonly NodeId[]): number[] {
  return [...new Set(nodes.map((node) => boxOfNode[node] ?? -1))].filter((box) => box >= 0);
}

/** For a tensor: its own box if it is an input or an output, or the first that has it written inside. */
export function boxesOfSelection(scene: Scene, selection: Selection): number[] {
  if (selection.kind === 'group') return boxesOfNodes(scene, selection.nodes);
  if (selection.kind === 'node') return boxesOfNodes(scene, [selection.id]);
  const own = scene.boxes.findIndex((box) => 'tensor' in box && box.tensor === selection.id);
  if (own >= 0) return [own];
  if (scene.boxOfTensor[selection.id]! >= 0) return [];
  const reader = scene.graph.nodes.findIndex(
    (node, id) => scene.boxOfNode[id]! >= 0 && node.inputs.includes(selection.id),
  );
  return boxesOfNodes(scene, [reader]);
}

export function emphasisOfSelection(drawing: Drawing, selection: Selection): Emphasis {
  const { source, target, edgeTensor } = drawing.scene;
  const boxes = boxesOfSelection(drawing.scene, selection);
  if (selection.kind === 'tensor')
    return emphasise(drawing, boxes, (edge) => edgeTensor[edge] === selection.id);
  if (boxes.length !== 1) return emphasisOfBoxes(drawing, boxes);
  return emphasise(drawing, boxes, (edge) => source[edge] === boxes[0] || target[edge] === boxes[0]);
}

/** The boxes, and the edges among them. */
export function emphasisOfBoxes(drawing: Drawing, boxes: number[]): Emphasis {
  const { source, target } = drawing.scene;
  return emphasise(drawing, boxes, (edge, has) => has[source[edge]!] === 1 && has[target[edge]!] === 1);
}

function emphasise(
  { scene, layout }: Drawing,
  boxes: number[],
  takesEdge: (edge: number, hasBox: Uint8Array) => boolean,
): Emphasis {
  const { bundle, target } = scene;
  const { row, linkTo, linkEdge, isCut, boxCount } = layout;
  const hasBox = new Uint8Array(boxCount);
  for (const box of boxes) hasBox[box] = 1;

  // A shared lane is lit as far down as its last lit reader.
  const hasEdge = new Uint8Array(bundle.length);
  const litDownTo = new Map<number, number>();
  const cutEdges: number[] = [];
  for (let edge = 0; edge < bundle.length; edge++) {
    if (!takesEdge(edge, hasBox)) continue;
    hasEdge[edge] = 1;
    if (isCut[edge]) cutEdges.push(edge);
    else litDownTo.set(bundle[edge]!, Math.max(litDownTo.get(bundle[edge]!) ?? 0, row[target[edge]!]!));
  }
  const cutBundles = new Set(cutEdges.map((edge) => bundle[edge]!));
  const hasLink = (link: number) => {
    const to = linkTo[link]!;
    const edge = linkEdge[link]!;
    if (to < boxCount) return hasEdge[edge] === 1;
    if (!isLanePoint(layout, to)) return cutBundles.has(bundle[edge]!);
    return row[to]! < (litDownTo.get(bundle[edge]!) ?? 0);
  };
  return { boxes: boxes.toSorted((a, b) => row[a]! - row[b]!), hasBox, hasLink, cutEdges };
}
