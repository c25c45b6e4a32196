/**
 * The model that the search cuts up. Its functions are inlined, so that each call has types of its own, and no
 * two scopes share a tensor name, so that a body's nodes can be lifted out of an owner that was refused.
 */
import { makeNode } from '../onnx/make.ts';
import {
  indexModel,
  MAIN_SCOPE,
  NO_TENSOR,
  nodeLabel,
  type ModelIndex,
  type NodeEntry,
  type NodeId,
  type ScopeEntry,
  type ScopeId,
  type TensorId,
} from '../onnx/model-index.ts';
import type { Attribute, Graph, LocalFunction, Node, ValueInfo } from '../onnx/model.ts';
import { mapBodies } from '../onnx/walk.ts';
import { withCallerAttributes } from '../shapes/infer.ts';
import { FreshNames } from './fresh-names.ts';

export interface NodeOrigin {
  readonly node: NodeId;
  /** The calls that it was inlined through, outermost first. */
  readonly callers: readonly NodeId[];
}

export interface WorkingModel {
  readonly index: ModelIndex;
  readonly original: ModelIndex;
  /** Whether its node and tensor ids are the original's. */
  readonly sameIds: boolean;
  originOf(node: NodeId): NodeOrigin;
  /** A function's output is also the output of its call, so one tensor may stand for several. */
  tensorOrigins(tensor: TensorId): readonly TensorId[];
}

export function asItIs(index: ModelIndex): WorkingModel {
  return {
    index,
    original: index,
    sameIds: true,
    originOf: (node) => ({ node, callers: [] }),
    tensorOrigins: (tensor) => [tensor],
  };
}

/** `shadowed` names the functions that the parser passes over for an operator of its own. */
export function flatten(original: ModelIndex, shadowed: ReadonlySet<string>): WorkingModel {
  const functions = functionsByName(original);
  return flattenWith(original, {
    calleeOf({ node }) {
      const callee = shadowed.has(node.op) ? undefined : functions.get(node.op);
      return callee?.inputs.length === node.inputs.length ? callee : undefined;
    },
    nameOf: ({ node }) => node.name,
  });
}

/**
 * For a model that is kept. Calls mean what ONNX says, which the parser does not always take them for. Each copy of
 * a node is named after its calls, since ONNX Runtime refuses two nodes of one name.
 */
export function inlineAll(original: ModelIndex): WorkingModel {
  const names = new FreshNames(original);
  return flattenWith(original, {
    calleeOf: ({ callee }) => original.scopes[callee ?? -1],
    nameOf: (entry, callers) =>
      callers.length && entry.node.name
        ? names.take([...callers.map((id) => original.nodes[id]!), entry].map(nodeLabel).join('/'))
        : entry.node.name,
  });
}

interface Inlining {
  calleeOf(entry: NodeEntry): ScopeEntry | undefined;
  nameOf(entry: NodeEntry, callers: readonly NodeId[]): string;
}

function flattenWith(original: ModelIndex, inlining: Inlining): WorkingModel {
  if (original.scopes.length === 1) return asItIs(original);
  const flattener = new Flattener(original, inlining);
  const { model } = original;
  const opsets = [...model.opsets];
  for (const opset of model.functions.flatMap((fn) => fn.opsets)) {
    if (!opsets.some(({ domain }) => domain === opset.domain)) opsets.push(opset);
  }
  const graph = flattener.graph(MAIN_SCOPE, { names: new Map(), attributes: null, callers: [] });
  const index = indexModel({ ...model, opsets, graph, functions: [] });
  return {
    index,
    original,
    sameIds: model.functions.length === 0,
    originOf: (node) => flattener.nodeOrigins.get(index.nodes[node]!.node)!,
    tensorOrigins: (tensor) =>
      model.functions.length === 0
        ? [tensor]
        : (flattener.tensorOrigins.get(index.tensors[tensor]!.name) ?? []),
  };
}

/** The function that the parser takes for a call: the first of that name, whatever its domain. */
function functionsByName(index: ModelIndex): Map<string, ScopeEntry> {
  const functions = index.scopes.filter(({ kind }) => kind === 'function');
  return new Map(functions.toReversed().map((scope) => [scope.source.name, scope]));
}

/** One instance of a function, or the main graph. */
interface Frame {
  readonly names: Map<TensorId, string>;
  readonly attributes: readonly Attribute[] | null;
  readonly callers: readonly NodeId[];
}

/** The parser's own limit on nesting. Deeper calls are left for it to refuse. */
const MAX_CALL_DEPTH = 24;
/** Nested calls can multiply without end. Past this they are left as calls. */
const MAX_NODES = 1_000_000;

class Flattener {
  readonly nodeOrigins = new Map<Node, NodeOrigin>();
  readonly tensorOrigins = new Map<string, TensorId[]>();
  private suffix = 0;

  constructor(
    private readonly index: ModelIndex,
    private readonly inlining: Inlining,
  ) {
    for (const name of index.scopes[MAIN_SCOPE]!.tensorsByName.keys()) this.tensorOrigins.set(name, []);
  }

  graph(id: ScopeId, frame: Frame): Graph {
    const scope = this.index.scopes[id]!;
    const source = scope.source as Graph;
    const local = <T extends { name: string }>(item: T): T => {
      const name = this.nameOf(scope.tensorsByName.get(item.name) ?? NO_TENSOR, frame) || item.name;
      return name === item.name ? item : { ...item, name };
    };
    const valueInfo = source.valueInfo.filter(({ name }) => scope.tensorsByName.has(name)).map(local);
    return {
      ...source,
      inputs: source.inputs.map(local),
      initializers: source.initializers.map(local),
      sparseInitializers: source.sparseInitializers?.map((each) => ({ ...each, values: local(each.values) })),
      nodes: scope.nodes.flatMap((node) => this.node(this.index.nodes[node]!, frame, valueInfo)),
      outputs: source.outputs.map((info, at) => ({ ...info, name: this.nameOf(scope.outputs[at]!, frame) })),
      valueInfo,
    };
  }

  private nameOf(id: TensorId, frame: Frame): string {
    if (id === NO_TENSOR) return '';
    const tensor = this.index.tensors[id]!;
    if (tensor.duplicateOf !== null) return this.nameOf(tensor.duplicateOf, frame);
    let name = frame.names.get(id);
    if (name === undefined) {
      name = tensor.name;
      while (tensor.scope !== MAIN_SCOPE && this.tensorOrigins.has(name))
        name = `${tensor.name}~${++this.suffix}`;
      this.bind(id, name, frame);
    }
    return name;
  }

  private bind(id: TensorId, name: string, frame: Frame): void {
    frame.names.set(id, name);
    this.tensorOrigins.set(name, [...(this.tensorOrigins.get(name) ?? []), id]);
  }

  private node(entry: NodeEntry, frame: Frame, valueInfo: ValueInfo[]): Node[] {
    let next = 0;
    const node = mapBodies(entry.node, () => this.graph(entry.bodies[next++]!, frame));
    const renamed: Node = {
      ...(frame.attributes ? withCallerAttributes(node, frame.attributes) : node),
      name: this.inlining.nameOf(entry, frame.callers),
      inputs: entry.inputs.map((id) => this.nameOf(id, frame)),
      outputs: entry.outputs.map((id) => this.nameOf(id, frame)),
    };
    const callee = this.calleeOf(entry, frame);
    if (callee) return this.inline(entry, renamed, callee, frame, valueInfo);
    this.nodeOrigins.set(renamed, { node: entry.id, callers: frame.callers });
    return [renamed];
  }

  /** Null also for a call that the parser should see, and refuse, as it is. */
  private calleeOf(entry: NodeEntry, { callers }: Frame): ScopeEntry | null {
    const { node, bodies } = entry;
    const callee = this.inlining.calleeOf(entry);
    if (!callee || bodies.length) return null;
    const recursive = callers.some((caller) => this.inlining.calleeOf(this.index.nodes[caller]!) === callee);
    const fits = node.inputs.length <= callee.inputs.length && node.outputs.length <= callee.outputs.length;
    const room = callers.length < MAX_CALL_DEPTH && this.nodeOrigins.size < MAX_NODES;
    return fits && room && !recursive ? callee : null;
  }

  private inline(
    entry: NodeEntry,
    call: Node,
    callee: ScopeEntry,
    outer: Frame,
    valueInfo: ValueInfo[],
  ): Node[] {
    const source = callee.source as LocalFunction;
    const frame: Frame = {
      names: new Map(callee.inputs.map((id, at) => [id, call.inputs[at] ?? ''])),
      attributes: [...call.attributes, ...source.attributeDefaults],
      callers: [...outer.callers, entry.id],
    };
    const copies: Node[] = [];
    call.outputs.forEach((name, at) => {
      const id = callee.outputs[at]!;
      if (name === '') return;
      if (!frame.names.has(id) && this.index.tensors[id]!.origin === 'node')
        return this.bind(id, name, frame);
      const copy = makeNode('Identity', [this.nameOf(id, frame)], [name]);
      this.nodeOrigins.set(copy, { node: entry.id, callers: outer.callers });
      copies.push(copy);
    });
    for (const info of source.valueInfo) {
      const id = callee.tensorsByName.get(info.name);
      if (id !== undefined && !frame.names.has(id)) valueInfo.push({ ...info, name: this.nameOf(id, frame) });
    }
    return [...callee.nodes.flatMap((id) => this.node(this.index.nodes[id]!, frame, valueInfo)), ...copies];
  }
}
