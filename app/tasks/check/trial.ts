/** Cuts a trial model from the working one: some nodes are left out, and stubs stand in for their outputs. */
import { ancestry, sourcesOf } from '../../model/onnx/ancestry.ts';
import { makeGraph, makeNode, tensorInfo } from '../../model/onnx/make.ts';
import {
  MAIN_SCOPE,
  NO_TENSOR,
  type NodeId,
  type ScopeId,
  type TensorId,
} from '../../model/onnx/model-index.ts';
import type { Graph, Model, Node, ValueInfo } from '../../model/onnx/model.ts';
import { predecessors } from '../../model/onnx/node-order.ts';
import type { NodeAnswers } from './check-state.ts';
import { keyedNode, nodeKey } from './node-keys.ts';
import type { Facts } from './rules/facts.ts';
import { canStub, stubFor, type Stub } from './stubs.ts';

export interface Trial {
  readonly model: Model;
  /** The nodes that it holds, in `Facts.importOrder`. */
  readonly nodes: readonly NodeId[];
  /** Those of its top-level graph, by position. */
  readonly top: readonly NodeId[];
  readonly stubs: ReadonlyMap<TensorId, Stub>;
  /** Nodes that nobody asked to leave out, each with the tensor that nothing can stand in for. */
  readonly skipped: ReadonlyMap<NodeId, TensorId>;
}

export interface TrialPlan {
  /** An owner that is left out does not take its bodies along: their nodes move up into its place. */
  readonly leaveOut: (node: NodeId) => boolean;
  /** Inputs, initializers and outputs that the parser has refused. */
  readonly badTensors: ReadonlySet<TensorId>;
  readonly badOutputs: ReadonlySet<TensorId>;
  /** Nodes that are handed to the parser in another form. */
  readonly replacements?: ReadonlyMap<NodeId, Node>;
  /** The builder drops what no output needs, so a trial for it returns every tensor at the cut. */
  readonly forBuild?: boolean;
}

/** Begins the name of a node that hands a stub out of a body. The key of the body's owner follows. */
export const STUB_RESULT = 'stub returned by ';

/** Only a quantising layer may write these, and an engine cannot return them. */
const NARROW = /^(float8|float4|int4)/;

export function cutTrial(facts: Facts, plan: TrialPlan): Trial {
  return new TrialCutter(facts, plan).cut();
}

/** One node on its own. Null when it has bodies, or an input that nothing can stand in for. */
export function cutProbe(facts: Facts, id: NodeId, forBuild = false): Trial | null {
  const { index } = facts;
  const entry = index.nodes[id]!;
  if (entry.bodies.length) return null;
  const stubs = new Map<TensorId, Stub>();
  for (const input of entry.inputs) {
    if (input === NO_TENSOR) continue;
    const stub = stubFor(facts, input);
    if (!stub) return null;
    stubs.set(input, stub);
  }
  // Whether a tensor is an output matters: only those may be uint8.
  const returned = entry.outputs.filter(
    (output) => output !== NO_TENSOR && (forBuild || index.tensors[output]!.isOutput),
  );
  const graph = makeGraph({
    nodes: [keyedNode(entry, () => makeGraph({}))],
    ...stubDeclarations(stubs),
    outputs: returned.flatMap((output) => outputInfo(facts, output)),
  });
  return { model: { ...index.model, graph }, nodes: [id], top: [id], stubs, skipped: new Map() };
}

/** A node with those up to three steps before it, for a build: the reach of the patterns that the builder fuses. */
export function cutNeighbourhood(facts: Facts, answers: NodeAnswers, id: NodeId): Trial {
  const near = new Set([id]);
  for (let step = 0; step < 3; step++) {
    const before = [...near].flatMap((each) => predecessors(facts.index, each));
    for (const other of before) if (!answers.isLeftOut(other)) near.add(other);
  }
  return cutTrial(facts, { ...answers, leaveOut: (node) => !near.has(node), forBuild: true });
}

function stubDeclarations(stubs: ReadonlyMap<TensorId, Stub>): Pick<Graph, 'inputs' | 'initializers'> {
  const all = [...stubs.values()];
  return {
    inputs: all.flatMap((stub) => (stub.kind === 'input' ? stub.info : [])),
    initializers: all.flatMap((stub) => (stub.kind === 'constant' ? stub.value : [])),
  };
}

function outputInfo(facts: Facts, tensor: TensorId): ValueInfo[] {
  const dtype = facts.dtypeOf(tensor);
  return dtype && canStub(facts, tensor) ? [tensorInfo(facts.index.tensors[tensor]!.name, dtype)] : [];
}

class TrialCutter {
  private readonly index;
  private readonly kept: Uint8Array;
  /** Tensors that the trial does not compute, each with the tensor where that begins. */
  private readonly absent = new Map<TensorId, TensorId>();
  private readonly skipped = new Map<NodeId, TensorId>();
  private readonly stubs = new Map<TensorId, Stub>();

  constructor(
    private readonly facts: Facts,
    private readonly plan: TrialPlan,
  ) {
    this.index = facts.index;
    this.kept = new Uint8Array(this.index.nodes.length);
    for (const { id, initializer } of this.index.tensors) {
      if (plan.badTensors.has(id) || (initializer && facts.lacksVitalData(initializer)))
        this.absent.set(id, id);
    }
  }

  cut(): Trial {
    const { index, facts, plan } = this;
    this.decide(MAIN_SCOPE);
    const top = this.membersOf(MAIN_SCOPE);
    const graphNodes = top.map((id) => this.emit(id));
    const nodes = facts.importOrder().filter((id) => this.kept[id]);
    const main = index.scopes[MAIN_SCOPE]!;
    const { graph } = index.model;
    const read = new Set(nodes.flatMap((id) => [...index.nodes[id]!.inputs, ...index.nodes[id]!.captures]));
    const outputs = graph.outputs.filter((_, at) => {
      const id = main.outputs[at]!;
      return !this.absent.has(id) && !plan.badOutputs.has(id) && read.add(id);
    });
    const wanted = (id: TensorId) => !this.absent.has(id) && (!plan.forBuild || read.has(id));
    const stubbed = stubDeclarations(this.stubs);
    // All initializers move to the top, the only place where the parser takes supplied weights.
    const initializers = index.tensors.flatMap(({ id, initializer, scope }) =>
      initializer && (scope === MAIN_SCOPE ? wanted(id) : !this.absent.has(id) && !facts.isDead(scope))
        ? initializer
        : [],
    );
    const inputs = main.inputs.filter(wanted).map((id): ValueInfo => {
      const { name, declaredType } = index.tensors[id]!;
      return { name, type: declaredType ?? undefined };
    });
    const model: Model = {
      ...index.model,
      functions: this.functionsStillCalled(nodes),
      graph: {
        ...graph,
        nodes: graphNodes,
        inputs: [...inputs, ...stubbed.inputs],
        initializers: [...initializers, ...stubbed.initializers],
        outputs: plan.forBuild ? [...outputs, ...this.cutOutputs(top)] : outputs,
        valueInfo: [],
      },
    };
    return { model, nodes, top, stubs: this.stubs, skipped: this.skipped };
  }

  private decide(scope: ScopeId, dissolved = new Set<NodeId>()): void {
    for (const id of this.facts.order(scope).order) {
      const { inputs, outputs, bodies } = this.index.nodes[id]!;
      const leftOut = this.plan.leaveOut(id) && !this.plan.replacements?.has(id);
      let obstacle = dissolved.has(id) ? this.skipped.get(id) : this.obstacleAmong(inputs);
      if (!leftOut && obstacle === undefined) {
        for (const body of bodies) this.decide(body, dissolved);
        obstacle = this.obstacleAmong(bodies.flatMap((body) => this.index.scopes[body]!.outputs));
        // Remembered, or each level of nesting would double the work.
        if (obstacle !== undefined) dissolved.add(id);
      }
      const keep = !leftOut && obstacle === undefined;
      this.kept[id] = Number(keep);
      if (keep) continue;
      if (!leftOut) this.skipped.set(id, obstacle!);
      for (const body of bodies) this.dissolve(body, leftOut ? undefined : obstacle, dissolved);
      for (const output of outputs) {
        if (output !== NO_TENSOR) this.absent.set(output, leftOut ? output : obstacle!);
      }
    }
  }

  private dissolve(body: ScopeId, obstacle: TensorId | undefined, dissolved: Set<NodeId>): void {
    if (this.facts.isDead(body)) {
      for (const id of this.facts.importOrder(body)) this.kept[id] = 0;
      return;
    }
    for (const input of this.index.scopes[body]!.inputs) this.absent.set(input, obstacle ?? input);
    this.decide(body, dissolved);
  }

  private obstacleAmong(tensors: readonly TensorId[]): TensorId | undefined {
    const found = tensors.find((id) => this.absent.has(id) && !canStub(this.facts, id));
    return found === undefined ? undefined : this.absent.get(found);
  }

  private membersOf(scope: ScopeId): NodeId[] {
    return this.facts.order(scope).order.flatMap((id) => {
      return this.kept[id] ? id : this.index.nodes[id]!.bodies.flatMap((body) => this.membersOf(body));
    });
  }

  private emit(id: NodeId): Node {
    const entry = this.index.nodes[id]!;
    for (const input of entry.inputs) this.provide(input);
    const node = this.plan.replacements?.get(id);
    return keyedNode(node ? { ...entry, node } : entry, (body) => this.emitBody(body));
  }

  private emitBody(scope: ScopeId): Graph {
    const { source, outputs, owner } = this.index.scopes[scope]!;
    const nodes = this.membersOf(scope).map((id) => this.emit(id));
    const { initializers, outputs: declared } = source as Graph;
    // A body must compute what it returns, so a stub passes through an Identity.
    const results = declared.map((info, at) => {
      if (!this.provide(outputs[at]!)) return info;
      const name = `${info.name}~result${scope}.${at}`;
      nodes.push(makeNode('Identity', [info.name], [name], {}, { name: STUB_RESULT + nodeKey(owner!) }));
      return { ...info, name };
    });
    return {
      ...(source as Graph),
      nodes,
      outputs: results,
      initializers: this.facts.isDead(scope) ? initializers : [],
    };
  }

  /** Whether the tensor needs a stub, which it then has. */
  private provide(tensor: TensorId): boolean {
    if (!this.absent.has(tensor)) return false;
    const stub = this.stubs.get(tensor) ?? stubFor(this.facts, tensor);
    if (stub) this.stubs.set(tensor, stub);
    return true;
  }

  /** Shape arithmetic is not returned: as an output it would have to be computed on the GPU, which can fail. */
  private cutOutputs(top: readonly NodeId[]): ValueInfo[] {
    const { facts, index } = this;
    const needed = facts.neededNodes();
    const isCut = (id: TensorId) => {
      const { isOutput, scope, readers } = index.tensors[id]!;
      if (isOutput && scope === MAIN_SCOPE) return false;
      const wanted =
        isOutput ||
        readers.some((reader) => needed.has(reader) && (!this.kept[reader] || this.feedsNarrowCut(reader)));
      return wanted && facts.natureOf(id) === 'data' && !NARROW.test(facts.dtypeOf(id) ?? '');
    };
    return top
      .flatMap((id) => index.nodes[id]!.outputs)
      .filter((id) => id !== NO_TENSOR && isCut(id))
      .flatMap((id) => outputInfo(facts, id));
  }

  private feedsNarrowCut(node: NodeId): boolean {
    return this.index.nodes[node]!.outputs.some(
      (id) =>
        NARROW.test(this.facts.dtypeOf(id) ?? '') &&
        this.index.tensors[id]!.readers.some((reader) => !this.kept[reader]),
    );
  }

  private functionsStillCalled(nodes: readonly NodeId[]): Model['functions'] {
    const { functions } = this.facts.working.original.model;
    const names = new Set(functions.map(({ name }) => name));
    return names.size && nodes.some((id) => names.has(this.index.nodes[id]!.node.op)) ? functions : [];
  }
}

/**
 * The nearest stub upstream of a node that TensorRT knows less of than it would of the real tensor. A refusal that
 * asks for a constant or a fixed size is then no verdict on the model.
 */
export function unfaithfulStubBefore(facts: Facts, trial: Trial, node: NodeId): TensorId | null {
  // Nothing that lies before a stub, or before float data of a fixed shape, can make a difference.
  const endsSearch = (id: TensorId) => {
    const type = facts.observed[id];
    const isPlain =
      !!type && !type.shape.includes(-1) && !type.dtype.startsWith('int') && facts.natureOf(id) === 'data';
    return isPlain || trial.stubs.has(id);
  };
  for (const id of ancestry(facts.index, sourcesOf(facts.index, node), (each) => !endsSearch(each))) {
    const stub = trial.stubs.get(id);
    if (stub?.kind === 'input' && !stub.faithful) return id;
  }
  return null;
}
