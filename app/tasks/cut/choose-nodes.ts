/** Turns a piece as the user names it into top-level nodes and outputs. */
import { AppError } from '../../base/errors.ts';
import { isStandardDomain } from '../../model/onnx/attributes.ts';
import { MAIN_SCOPE, tensorsRead } from '../../model/onnx/model-index.ts';
import type { ModelIndex, NodeEntry, NodeId, TensorId } from '../../model/onnx/model-index.ts';
import { sortNodes } from '../../model/onnx/node-order.ts';
import { ancestorsOf } from '../../model/onnx/subgraph.ts';
import type { CheckResult } from '../check/result/contract.ts';
import type { Piece } from './contract.ts';

export interface Choice {
  readonly nodes: ReadonlySet<NodeId>;
  /** Left out where the outputs are whatever the rest of the model reads. */
  readonly outputs?: readonly TensorId[];
  /** Tensors that must become inputs, even those that could be computed. */
  readonly from?: readonly TensorId[];
  /** Takes no node beyond those chosen, but for constants. */
  readonly bare?: boolean;
}

export function chooseNodes(index: ModelIndex, piece: Piece, check: CheckResult | null): Choice {
  switch (piece.kind) {
    case 'nodes':
      return { nodes: new Set(piece.nodes.flatMap((node) => topLevelOwner(index, node) ?? [])) };
    case 'between':
      return between(index, piece.from, piece.to);
    case 'supported':
      return supportedTrunk(index, check);
  }
}

/** For a node of a function, the first call of it. Null when nothing calls it. */
export function topLevelOwner(index: ModelIndex, node: NodeId, passed = new Set<NodeId>()): NodeId | null {
  const entry = index.nodes[node];
  if (!entry || passed.has(node)) return null;
  if (entry.scope === MAIN_SCOPE) return node;
  const { owner } = index.scopes[entry.scope]!;
  const holder = owner ?? index.nodes.find(({ callee }) => callee === entry.scope)?.id ?? -1;
  return topLevelOwner(index, holder, passed.add(node));
}

function between(index: ModelIndex, from: readonly TensorId[], to: readonly TensorId[]): Choice {
  const refuse = (tensor: TensorId, reason: string) => {
    throw new AppError('bad-cut', `The tensor "${index.tensors[tensor]?.name ?? tensor}" ${reason}.`);
  };
  for (const tensor of [...from, ...to]) {
    if (index.tensors[tensor]?.scope !== MAIN_SCOPE)
      refuse(tensor, 'lies inside a body or a function, which is cut whole or not at all');
  }
  for (const tensor of to) {
    if (index.tensors[tensor]!.producer === null || from.includes(tensor))
      refuse(tensor, 'is an input or a weight, so nothing leads up to it');
  }
  const ends = to.length > 0 ? to : outputsAfter(index, from);
  const nodes = ancestorsOf(index, ends, (tensor) => from.includes(tensor));
  const reached = new Set([...ends, ...[...nodes].flatMap((id) => tensorsRead(index.nodes[id]!))]);
  for (const tensor of from) {
    const { producer, origin } = index.tensors[tensor]!;
    if (origin === 'initializer') refuse(tensor, 'is a weight, so the cut cannot start at it');
    if (!reached.has(tensor)) refuse(tensor, 'does not lead to the end of the cut');
    if (nodes.has(producer ?? -1))
      refuse(tensor, 'comes from a node whose other outputs are needed; start at those too');
  }
  return { nodes, outputs: [...new Set(ends)], from };
}

function outputsAfter(index: ModelIndex, from: readonly TensorId[]): TensorId[] {
  const later = new Set(from);
  for (const id of sortNodes(index, MAIN_SCOPE).order) {
    const entry = index.nodes[id]!;
    if (tensorsRead(entry).some((tensor) => later.has(tensor)))
      for (const output of entry.outputs) later.add(output);
  }
  return index.scopes[MAIN_SCOPE]!.outputs.filter((tensor) => later.has(tensor) && !from.includes(tensor));
}

/** The nodes that TensorRT took, with all that they hold. */
export function supportedNodes(check: CheckResult): Set<NodeId> {
  return new Set(check.subgraphs.flatMap(({ status, nodes }) => (status === 'supported' ? nodes : [])));
}

export function readsOnlyShape({ node }: NodeEntry): boolean {
  return (node.op === 'Shape' || node.op === 'Size') && isStandardDomain(node.domain);
}

function supportedTrunk(index: ModelIndex, check: CheckResult | null): Choice {
  if (!check?.tensorrt)
    throw new AppError('no-tensorrt', 'Only TensorRT can say what is supported, and none is loaded.');
  const supported = supportedNodes(check);
  const { inputs, outputs } = index.scopes[MAIN_SCOPE]!;
  const trunk = new Set<NodeId>();
  // Constants and shape arithmetic cross the edge too, but nobody wants an engine for them.
  const carriesData = new Set(inputs);
  const isAvailable = (tensor: TensorId) => {
    const { producer, origin } = index.tensors[tensor]!;
    return producer === null ? origin !== 'missing' : trunk.has(producer);
  };
  const crossing = new Set(outputs);
  for (const id of sortNodes(index, MAIN_SCOPE).order) {
    const entry = index.nodes[id]!;
    const read = tensorsRead(entry);
    if (!supported.has(id) || !read.every(isAvailable)) {
      for (const tensor of read) crossing.add(tensor);
      continue;
    }
    trunk.add(id);
    if (readsOnlyShape(entry) || !read.some((tensor) => carriesData.has(tensor))) continue;
    for (const output of entry.outputs) carriesData.add(output);
  }
  const ends = [...crossing].filter(
    (tensor) => carriesData.has(tensor) && trunk.has(index.tensors[tensor]!.producer ?? -1),
  );
  if (ends.length === 0) {
    throw new AppError(
      'nothing-supported',
      "Nothing can be built from the model's inputs: the first nodes that read them are not supported.",
    );
  }
  return { nodes: ancestorsOf(index, ends), outputs: ends.sort((a, b) => a - b) };
}
