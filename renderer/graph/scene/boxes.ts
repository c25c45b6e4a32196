/** Decides which boxes a scope is drawn with, and which box stands for each node. */
import type { NodeId, ScopeId, TensorId } from '../../../app/model/onnx/model-index.ts';
import type { ModelGraph, NodeView } from '../../../app/session/api/view.ts';
import { isStandard } from './families.ts';
import { nameGroupsOf, type NameGroup } from './name-groups.ts';
import { findShapeArithmetic } from './shape-arithmetic.ts';

export interface SceneOptions {
  readonly scope: ScopeId;
  /** Keys of name groups. */
  readonly folded: ReadonlySet<string>;
  readonly hideShapeArithmetic: boolean;
}

export type Box =
  | { readonly kind: 'node'; readonly node: NodeId; readonly isShapeArithmetic: boolean }
  | { readonly kind: 'group'; readonly group: NameGroup; readonly node: NodeId }
  /** `outer` is read from an enclosing scope; `missing` is written nowhere. */
  | { readonly kind: 'input' | 'output' | 'outer' | 'missing'; readonly tensor: TensorId };

export interface Boxes {
  readonly graph: ModelGraph;
  readonly options: SceneOptions;
  readonly boxes: readonly Box[];
  /** By NodeId; -1 in other scopes. A constant or hidden node has the box that it was folded into. */
  readonly boxOfNode: Int32Array;
  /** By TensorId: the box that it leaves. -1 if it is written inside its readers instead. */
  readonly boxOfTensor: Int32Array;
  /** By NodeId: 1 for shape arithmetic that is hidden. */
  readonly isHidden: Uint8Array;
  /** For a tensor that is only a copy of a weight: that weight. */
  readonly originals: ReadonlyMap<TensorId, TensorId>;
}

export function readsOf(node: NodeView): readonly TensorId[] {
  return node.captures ? [...node.inputs, ...node.captures] : node.inputs;
}

export function chooseBoxes(graph: ModelGraph, options: SceneOptions): Boxes {
  const scope = graph.scopes[options.scope]!;
  const { firstNode, nodeCount } = scope;
  const shapeArithmetic = findShapeArithmetic(graph, scope);
  const foldedGroupOf = foldedGroups(graph, options);
  const { hosts, isHidden, originals } = findHosts(graph, options, shapeArithmetic);

  const boxes: Box[] = [];
  const boxOfNode = new Int32Array(graph.nodes.length).fill(-1);
  const boxOfTensor = new Int32Array(graph.tensors.length).fill(-1);
  const isWritten = new Uint8Array(graph.tensors.length);
  const boxOfGroup = new Map<NameGroup, number>();
  for (const tensor of scope.inputs) boxOfTensor[tensor] = boxes.push({ kind: 'input', tensor }) - 1;

  for (let node = firstNode; node < firstNode + nodeCount; node++) {
    let box = -1;
    if (hosts[node]! < 0) {
      const group = foldedGroupOf(node);
      if (!group) {
        box =
          boxes.push({ kind: 'node', node, isShapeArithmetic: shapeArithmetic[node - firstNode] === 1 }) - 1;
      } else {
        box = boxOfGroup.get(group) ?? boxes.push({ kind: 'group', group, node }) - 1;
        boxOfGroup.set(group, box);
      }
    }
    boxOfNode[node] = box;
    for (const tensor of graph.nodes[node]!.outputs) {
      if (tensor < 0) continue;
      boxOfTensor[tensor] = box;
      isWritten[tensor] = 1;
    }
  }

  const addSource = (tensor: TensorId, evenConstant: boolean) => {
    if (tensor < 0 || isWritten[tensor] || boxOfTensor[tensor]! >= 0) return;
    const { constant, origin } = graph.tensors[tensor]!;
    if (constant && !evenConstant) return;
    boxOfTensor[tensor] = boxes.push({ kind: origin === 'missing' ? 'missing' : 'outer', tensor }) - 1;
  };
  for (let node = firstNode; node < firstNode + nodeCount; node++) {
    if (hosts[node]! >= 0) boxOfNode[node] = boxOfNode[hosts[node]!]!;
    else for (const tensor of readsOf(graph.nodes[node]!)) addSource(tensor, false);
  }
  for (const tensor of new Set(scope.outputs)) {
    addSource(tensor, true);
    boxes.push({ kind: 'output', tensor });
  }
  return { graph, options, boxes, boxOfNode, boxOfTensor, isHidden, originals };
}

/** For a node, the outermost folded group that it is in. */
function foldedGroups(
  graph: ModelGraph,
  { scope, folded }: SceneOptions,
): (node: NodeId) => NameGroup | null {
  if (folded.size === 0) return () => null;
  const { groups, innermost } = nameGroupsOf(graph, scope);
  const outermost: (NameGroup | null)[] = [];
  for (const group of groups) {
    outermost.push((group.parent && outermost[group.parent.id]) ?? (folded.has(group.key) ? group : null));
  }
  return (node) => outermost[innermost(node)?.id ?? -1] ?? null;
}

/**
 * A node that gets no box is hosted by the first drawn node that its result reaches. One whose result is an
 * output, or reaches nothing, keeps its box: nothing vanishes without a trace.
 */
function findHosts(graph: ModelGraph, options: SceneOptions, shapeArithmetic: Uint8Array) {
  const { firstNode, nodeCount, outputs } = graph.scopes[options.scope]!;
  const hosts = new Int32Array(graph.nodes.length).fill(-1);
  const isHidden = new Uint8Array(graph.nodes.length);
  const originals = new Map<TensorId, TensorId>();
  const hostOfTensor = new Int32Array(graph.tensors.length).fill(-1);
  const isOutput = new Uint8Array(graph.tensors.length);
  for (const tensor of outputs) isOutput[tensor] = 1;
  for (let id = firstNode + nodeCount - 1; id >= firstNode; id--) {
    const node = graph.nodes[id]!;
    const hides = options.hideShapeArithmetic && shapeArithmetic[id - firstNode] === 1;
    // PyTorch stores equal weights once, and gives each further reader an Identity of them.
    const isCopy =
      node.op === 'Identity' &&
      isStandard(node) &&
      graph.tensors[node.inputs[0] ?? -1]?.origin === 'initializer';
    if (isCopy) originals.set(node.outputs[0]!, node.inputs[0]!);
    const isConstant = isCopy || graph.tensors[node.outputs[0] ?? -1]?.constant;
    if ((hides || isConstant) && !node.outputs.some((tensor) => isOutput[tensor])) {
      for (const tensor of node.outputs) hosts[id] = Math.max(hosts[id]!, hostOfTensor[tensor] ?? -1);
      isHidden[id] = Number(hides && hosts[id]! >= 0);
    }
    for (const tensor of readsOf(node))
      if (tensor >= 0) hostOfTensor[tensor] = hosts[id]! < 0 ? id : hosts[id]!;
  }
  return { hosts, isHidden, originals };
}
