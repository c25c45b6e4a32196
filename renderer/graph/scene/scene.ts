/** One scope of a model as boxes and edges, ready to be laid out. */
import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import type { ModelGraph } from '../../../app/session/api/view.ts';
import type { Layout, LayoutInput } from '../../layout/contract.ts';
import { chooseBoxes, readsOf, type Boxes, type SceneOptions } from './boxes.ts';
import { cardHeight, cardOf, cardWidth, type Card } from './cards.ts';

export interface Scene extends Boxes, LayoutInput {
  /** Per edge. An edge that leaves a folded group may carry more tensors than this one. */
  readonly edgeTensor: Int32Array;
  /** By the box of a folded group. */
  readonly tensorsLeaving: ReadonlyMap<number, ReadonlySet<TensorId>>;
}

export interface Drawing {
  readonly scene: Scene;
  readonly layout: Layout;
}

/** The trunk should follow the data. The path with the most nodes is usually the one through `Shape`. */
const WEIGHTS: Partial<Record<Card['look'], number>> = { shape: 0, movement: 2, layer: 8 };
const USUAL_WEIGHT = 3;

export function buildScene(graph: ModelGraph, options: SceneOptions): Scene {
  const boxes = chooseBoxes(graph, options);
  const count = boxes.boxes.length;
  const width = new Float32Array(count);
  const height = new Float32Array(count);
  const weight = new Uint8Array(count);
  // A loop would have V8 optimise this whole function, on the core that the layout needs next.
  boxes.boxes.forEach((drawn, box) => {
    const card = cardOf(boxes, box);
    width[box] = cardWidth(card);
    height[box] = cardHeight(card);
    const size = drawn.kind === 'group' ? drawn.group.size : 1;
    weight[box] = Math.min(255, size * (WEIGHTS[card.look] ?? USUAL_WEIGHT));
  });
  return { ...boxes, width, height, weight, ...connect(boxes) };
}

/** Only the part that the worker needs: the rest would be copied to it for nothing. */
export function layoutInputOf(scene: Scene): LayoutInput {
  const { width, height, weight, source, target, bundle, bundleCount } = scene;
  return { width, height, weight, source, target, bundle, bundleCount };
}

function connect({ graph, options, boxes, boxOfNode, boxOfTensor, isHidden }: Boxes) {
  const source: number[] = [];
  const target: number[] = [];
  const bundle: number[] = [];
  const edgeTensor: number[] = [];
  // A tensor is a bundle of its own, but all that leaves a folded group is one.
  const bundleCount = graph.tensors.length + boxes.length;
  const lastTarget = new Int32Array(bundleCount).fill(-1);
  const intoGroups = new Set<number>();
  const tensorsLeaving = new Map<number, Set<TensorId>>();

  const add = (tensor: TensorId, to: number) => {
    const from = boxOfTensor[tensor] ?? -1;
    if (from < 0) return;
    const leavesGroup = boxes[from]!.kind === 'group';
    const lane = leavesGroup ? graph.tensors.length + from : tensor;
    if (leavesGroup) {
      if (from === to) return;
      tensorsLeaving.set(from, (tensorsLeaving.get(from) ?? new Set<TensorId>()).add(tensor));
    }
    if (lastTarget[lane] === to) return;
    lastTarget[lane] = to;
    if (boxes[to]!.kind === 'group') {
      // A group's nodes need not be consecutive, so its last edge does not tell all.
      const pair = lane * boxes.length + to;
      if (intoGroups.has(pair)) return;
      intoGroups.add(pair);
    }
    source.push(from);
    target.push(to);
    bundle.push(lane);
    edgeTensor.push(tensor);
  };

  const { firstNode, nodeCount } = graph.scopes[options.scope]!;
  for (let node = firstNode; node < firstNode + nodeCount; node++) {
    if (!isHidden[node]) for (const tensor of readsOf(graph.nodes[node]!)) add(tensor, boxOfNode[node]!);
  }
  boxes.forEach((box, index) => {
    if (box.kind === 'output') add(box.tensor, index);
  });
  return {
    source: Int32Array.from(source),
    target: Int32Array.from(target),
    bundle: Int32Array.from(bundle),
    bundleCount,
    edgeTensor: Int32Array.from(edgeTensor),
    tensorsLeaving,
  };
}
