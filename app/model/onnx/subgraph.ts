import { isConstantNode } from './constants.ts';
import {
  MAIN_SCOPE,
  NO_TENSOR,
  tensorsRead,
  type ModelIndex,
  type NodeId,
  type ScopeId,
  type TensorId,
} from './model-index.ts';
import type { Model, ValueInfo, ValueType } from './model.ts';
import { sortNodes } from './node-order.ts';

export interface SubgraphOptions {
  /** Types for the cut edges. Where it gives none, the file's declaration is used. */
  readonly typeOf?: (tensor: TensorId) => ValueType | null | undefined;
  /** By default: what the piece writes and something outside it reads, the model returns, or nothing reads. */
  readonly outputs?: readonly TensorId[];
}

export interface Subgraph {
  readonly model: Model;
  /** The original id of each node, input and output of the new graph. */
  readonly nodes: readonly NodeId[];
  readonly inputs: readonly TensorId[];
  readonly outputs: readonly TensorId[];
}

/** The top-level nodes that these tensors are computed from, through bodies' captures too, and not past `stopsAt`. */
export function ancestorsOf(
  index: ModelIndex,
  tensors: readonly TensorId[],
  stopsAt?: (tensor: TensorId) => boolean,
): Set<NodeId> {
  const found = new Set<NodeId>();
  for (const waiting = [...tensors]; waiting.length;) {
    const tensor = waiting.pop()!;
    const producer = index.tensors[tensor]?.producer ?? null;
    if (producer === null || found.has(producer) || stopsAt?.(tensor)) continue;
    found.add(producer);
    for (const read of tensorsRead(index.nodes[producer]!)) waiting.push(read);
  }
  return found;
}

/**
 * Cuts top-level nodes out as a model of their own, sorted. The initializers, Constant nodes and functions that
 * they use come along, since a constant that became an input would change what TensorRT accepts.
 */
export function extractSubgraph(
  index: ModelIndex,
  nodeIds: Iterable<NodeId>,
  options: SubgraphOptions = {},
): Subgraph {
  const chosen = new Set(nodeIds);
  const read = new Set([...chosen].flatMap((id) => tensorsRead(index.nodes[id]!)));
  const outputs = options.outputs ?? defaultOutputs(index, chosen, read);
  const needed = [...new Set([...read, ...outputs])].sort((a, b) => a - b).map((id) => index.tensors[id]!);

  const kept = new Set(chosen);
  for (const { producer } of needed) {
    if (producer !== null && isConstantNode(index.nodes[producer]!.node)) kept.add(producer);
  }
  const inputs = needed.filter(
    ({ origin, producer }) => origin !== 'initializer' && !kept.has(producer ?? -1),
  );
  const nodes = sortNodes(index, MAIN_SCOPE).order.filter((id) => kept.has(id));

  const info = (id: TensorId): ValueInfo => {
    const { name, declaredType, origin } = index.tensors[id]!;
    const inferred = options.typeOf?.(id);
    const type = origin === 'input' ? (declaredType ?? inferred) : (inferred ?? declaredType);
    return type ? { name, type } : { name };
  };
  const inner = new Set(nodes.flatMap((id) => index.nodes[id]!.node.outputs));
  for (const id of outputs) inner.delete(index.tensors[id]!.name);
  const sparseInitializers = needed.flatMap((tensor) => tensor.sparseInitializer ?? []);
  const called = calledFunctions(index, nodes);
  const { model } = index;
  return {
    model: {
      ...model,
      // Before version 4, every initializer had to be an input too.
      irVersion: Math.max(model.irVersion, 4),
      functions: model.functions.filter((fn) => called.has(fn)),
      graph: {
        name: model.graph.name || 'graph',
        nodes: nodes.map((id) => index.nodes[id]!.node),
        inputs: inputs.map(({ id }) => info(id)),
        outputs: outputs.map(info),
        initializers: needed.flatMap((tensor) => tensor.initializer ?? []),
        ...(sparseInitializers.length ? { sparseInitializers } : {}),
        valueInfo: model.graph.valueInfo.filter(({ name }) => inner.has(name)),
      },
    },
    nodes,
    inputs: inputs.map(({ id }) => id),
    outputs,
  };
}

function defaultOutputs(index: ModelIndex, chosen: Set<NodeId>, readInside: Set<TensorId>): TensorId[] {
  const readOutside = new Set(index.scopes[MAIN_SCOPE]!.outputs);
  for (const id of index.scopes[MAIN_SCOPE]!.nodes) {
    if (chosen.has(id)) continue;
    for (const tensor of tensorsRead(index.nodes[id]!)) readOutside.add(tensor);
  }
  return [...chosen]
    .sort((a, b) => a - b)
    .flatMap((id) => {
      const { node, outputs } = index.nodes[id]!;
      const written = outputs.filter((tensor) => tensor !== NO_TENSOR);
      if (isConstantNode(node)) return written.filter((tensor) => index.tensors[tensor]!.isOutput);
      const used = written.some((tensor) => readInside.has(tensor) || readOutside.has(tensor));
      return used ? written.filter((tensor) => readOutside.has(tensor)) : written;
    });
}

function calledFunctions(index: ModelIndex, nodes: readonly NodeId[]): Set<unknown> {
  const reached = new Set<ScopeId>();
  const reach = (id: NodeId) => {
    const { bodies, callee } = index.nodes[id]!;
    for (const scope of callee === null ? bodies : [...bodies, callee]) reached.add(scope);
  };
  nodes.forEach(reach);
  // A Set's iterator also visits what is added on the way.
  for (const scope of reached) index.scopes[scope]!.nodes.forEach(reach);
  return new Set([...reached].map((scope) => index.scopes[scope]!.source));
}
