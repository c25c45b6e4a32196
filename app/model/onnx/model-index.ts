/**
 * Numbers every node and tensor of a model, in all scopes. Names cannot identify them: they may be
 * empty, repeated, or reused in a body. Shapes, verdicts and the screen all speak in these ids.
 */
import { per } from '../../base/per-owner.ts';
import type { Graph, LocalFunction, Model, Node, SparseTensor, Tensor, ValueType } from './model.ts';
import { holdsGraphs } from './walk.ts';

/** Top-level nodes come first, so a top-level node's id is its index in the file. */
export type NodeId = number;
export type TensorId = number;
export type ScopeId = number;

export const MAIN_SCOPE: ScopeId = 0;
/** Stands for an omitted optional input or output. */
export const NO_TENSOR: TensorId = -1;

export interface ScopeEntry {
  readonly id: ScopeId;
  readonly kind: 'main' | 'body' | 'function';
  /** As in the report: `[]`, `['loop.body']`, `['MyFunction', 'if.then_branch']`. */
  readonly path: readonly string[];
  /** For a body: the scope and node that hold it, and the attribute's name. */
  readonly parent: ScopeId | null;
  readonly owner: NodeId | null;
  readonly attribute: string | null;
  readonly source: Graph | LocalFunction;
  /** In file order. */
  readonly nodes: readonly NodeId[];
  /** Without the initializers that old exporters list as inputs. */
  readonly inputs: readonly TensorId[];
  readonly outputs: readonly TensorId[];
  /** The tensors defined in this scope itself; of two with one name, the first. */
  readonly tensorsByName: ReadonlyMap<string, TensorId>;
}

export interface NodeEntry {
  readonly id: NodeId;
  readonly scope: ScopeId;
  /** Position among its scope's nodes. */
  readonly index: number;
  readonly node: Node;
  readonly inputs: readonly TensorId[];
  readonly outputs: readonly TensorId[];
  /** Tensors from outside this node that its bodies read, at any depth. */
  readonly captures: readonly TensorId[];
  readonly bodies: readonly ScopeId[];
  /** The local function that it calls. */
  readonly callee: ScopeId | null;
}

export interface TensorEntry {
  readonly id: TensorId;
  readonly name: string;
  readonly scope: ScopeId;
  /** `missing` is a name that is read but never written. */
  readonly origin: 'input' | 'initializer' | 'node' | 'missing';
  readonly producer: NodeId | null;
  /** Nodes that name it as an input, in any scope, each once. */
  readonly readers: readonly NodeId[];
  readonly isOutput: boolean;
  readonly initializer: Tensor | null;
  readonly sparseInitializer: SparseTensor | null;
  /** What the file says of it, as an input, an output or a `value_info`. */
  readonly declaredType: ValueType | null;
  /** Set when the name was already written in this scope. Readers get the first. */
  readonly duplicateOf: TensorId | null;
}

export interface ModelIndex {
  readonly model: Model;
  readonly scopes: readonly ScopeEntry[];
  readonly nodes: readonly NodeEntry[];
  readonly tensors: readonly TensorEntry[];
}

/** The part of an index that takes no look at the tensors, and a tenth of the time. */
export interface NodeNumbering {
  readonly model: Model;
  readonly scopes: readonly Pick<ScopeEntry, 'id' | 'source' | 'nodes'>[];
  readonly nodes: readonly Pick<NodeEntry, 'id' | 'node' | 'bodies'>[];
}

type Draft<T> = { -readonly [K in keyof T]: T[K] extends readonly (infer E)[] ? E[] : T[K] };
type Writable<T> = { -readonly [K in keyof T]: T[K] };
type ScopeDraft = Draft<ScopeEntry> & { tensorsByName: Map<string, TensorId> };

/** Shared by the many lists that stay empty. */
const NONE: readonly never[] = [];

const indexerOf = per((model: Model) => new Indexer(model));

/** Remembered per model object, so it is cheap to call again. */
export function indexModel(model: Model): ModelIndex {
  return indexerOf(model).finish();
}

export function numberNodes(model: Model): NodeNumbering {
  return indexerOf(model);
}

export function isGraph(source: Graph | LocalFunction): source is Graph {
  return 'initializers' in source;
}

/** The model's own inputs, in its order. */
export function inputsOf({ scopes, tensors }: ModelIndex): TensorEntry[] {
  return scopes[MAIN_SCOPE]!.inputs.map((id) => tensors[id]!);
}

export function producerOf(index: ModelIndex, id: TensorId | undefined): NodeEntry | undefined {
  return index.nodes[index.tensors[id ?? -1]?.producer ?? -1];
}

/** Its inputs that are given, and what its bodies capture. */
export function tensorsRead({ inputs, captures }: NodeEntry): TensorId[] {
  return [...inputs, ...captures].filter((id) => id !== NO_TENSOR);
}

/** A name to show for a node that may have none. */
export function nodeLabel({ node, index }: Pick<NodeEntry, 'node' | 'index'>): string {
  return node.name || `${node.op}#${index}`;
}

function functionKey(domain: string, name: string, overload = ''): string {
  return `${domain}\0${name}\0${overload}`;
}

class Indexer {
  readonly scopes: ScopeDraft[] = [];
  readonly nodes: Writable<NodeEntry>[] = [];
  private readonly tensors: Draft<TensorEntry>[] = [];
  private readonly functions = new Map<string, ScopeId>();
  private readonly captured = new Map<NodeId, Set<TensorId>>();

  private index: ModelIndex | null = null;

  constructor(readonly model: Model) {
    this.addScope('main', [], this.model.graph);
    for (const fn of this.model.functions) {
      const key = functionKey(fn.domain, fn.name, fn.overload);
      const { id } = this.addScope('function', [fn.name], fn);
      if (!this.functions.has(key)) this.functions.set(key, id);
    }
    // Bodies are appended as their owners are met, so each is reached after the scopes that it reads from.
    for (const scope of this.scopes)
      scope.source.nodes.forEach((node, index) => this.addNode(scope, node, index));
  }

  finish(): ModelIndex {
    if (this.index) return this.index;
    for (const scope of this.scopes) {
      this.defineTensors(scope);
      this.connect(scope);
    }
    for (const [owner, tensors] of this.captured) this.nodes[owner]!.captures = [...tensors];
    return (this.index = {
      model: this.model,
      scopes: this.scopes,
      nodes: this.nodes,
      tensors: this.tensors,
    });
  }

  private addScope(kind: ScopeEntry['kind'], path: string[], source: Graph | LocalFunction): ScopeDraft {
    const scope: ScopeDraft = {
      id: this.scopes.length,
      kind,
      path,
      parent: null,
      owner: null,
      attribute: null,
      source,
      nodes: [],
      inputs: [],
      outputs: [],
      tensorsByName: new Map(),
    };
    this.scopes.push(scope);
    return scope;
  }

  private addTensor(scope: ScopeDraft, name: string, origin: TensorEntry['origin']): Draft<TensorEntry> {
    const tensor: Draft<TensorEntry> = {
      id: this.tensors.length,
      name,
      scope: scope.id,
      origin,
      producer: null,
      readers: [],
      isOutput: false,
      initializer: null,
      sparseInitializer: null,
      declaredType: null,
      duplicateOf: scope.tensorsByName.get(name) ?? null,
    };
    this.tensors.push(tensor);
    if (tensor.duplicateOf === null) scope.tensorsByName.set(name, tensor.id);
    return tensor;
  }

  private defineTensors(scope: ScopeDraft): void {
    const { source } = scope;
    if (isGraph(source)) {
      for (const weights of source.initializers) {
        this.addTensor(scope, weights.name, 'initializer').initializer = weights;
      }
      for (const sparse of source.sparseInitializers ?? []) {
        this.addTensor(scope, sparse.values.name, 'initializer').sparseInitializer = sparse;
      }
    }
    for (const input of source.inputs) {
      const name = typeof input === 'string' ? input : input.name;
      const known = scope.tensorsByName.get(name);
      if (known !== undefined && this.tensors[known]!.origin === 'initializer') continue;
      const tensor = this.addTensor(scope, name, 'input');
      if (typeof input !== 'string') tensor.declaredType = input.type ?? null;
      scope.inputs.push(tensor.id);
    }
    for (const id of scope.nodes) this.defineOutputs(scope, this.nodes[id]!);
    for (const { name, type } of isGraph(source)
      ? [...source.outputs, ...source.valueInfo]
      : source.valueInfo) {
      const tensor = this.tensors[scope.tensorsByName.get(name) ?? NO_TENSOR];
      if (tensor) tensor.declaredType ??= type ?? null;
    }
  }

  private defineOutputs(scope: ScopeDraft, entry: Writable<NodeEntry>): void {
    entry.outputs = entry.node.outputs.map((name) => {
      if (name === '') return NO_TENSOR;
      const tensor = this.addTensor(scope, name, 'node');
      tensor.producer = entry.id;
      return tensor.id;
    });
  }

  private addNode(scope: ScopeDraft, node: Node, index: number): void {
    const id = this.nodes.length;
    const callee = this.functions.size
      ? (this.functions.get(functionKey(node.domain, node.op, node.overload)) ?? null)
      : null;
    const bodies = node.attributes.some(holdsGraphs) ? this.addBodies(scope, { id, node, index }) : NONE;
    this.nodes.push({
      id,
      scope: scope.id,
      index,
      node,
      inputs: NONE,
      outputs: NONE,
      captures: NONE,
      bodies,
      callee,
    });
    scope.nodes.push(id);
  }

  private addBodies(scope: ScopeDraft, owner: Pick<NodeEntry, 'id' | 'node' | 'index'>): ScopeId[] {
    const bodies: ScopeId[] = [];
    for (const attribute of owner.node.attributes.filter(holdsGraphs)) {
      for (const graph of [attribute.value].flat()) {
        const body = this.addScope('body', [...scope.path, `${nodeLabel(owner)}.${attribute.name}`], graph);
        body.parent = scope.id;
        body.owner = owner.id;
        body.attribute = attribute.name;
        bodies.push(body.id);
      }
    }
    return bodies;
  }

  private connect(scope: ScopeDraft): void {
    for (const id of scope.nodes) {
      const entry = this.nodes[id]!;
      entry.inputs = entry.node.inputs.map((name) => {
        if (name === '') return NO_TENSOR;
        const tensor = this.resolve(scope, name);
        const { readers } = tensor;
        // Most tensors have one reader, and a first push would reserve room for 17.
        if (readers.length === 0) tensor.readers = [id];
        else if (readers[readers.length - 1] !== id) readers.push(id);
        return tensor.id;
      });
    }
    for (const output of scope.source.outputs) {
      const tensor = this.resolve(scope, typeof output === 'string' ? output : output.name);
      if (tensor.scope === scope.id) tensor.isOutput = true;
      scope.outputs.push(tensor.id);
    }
  }

  /** Looks outwards from `scope`, and records the capture on each owner that the name passes through. */
  private resolve(scope: ScopeDraft, name: string): Draft<TensorEntry> {
    const local = scope.tensorsByName.get(name);
    if (local !== undefined) return this.tensors[local]!;
    if (scope.parent === null || scope.owner === null) return this.addTensor(scope, name, 'missing');
    const tensor = this.resolve(this.scopes[scope.parent]!, name);
    const captured = this.captured.get(scope.owner) ?? new Set();
    this.captured.set(scope.owner, captured.add(tensor.id));
    return tensor;
  }
}

/** The node and all nodes in its bodies. */
export function nodesWithin(index: ModelIndex, entry: NodeEntry): NodeEntry[] {
  const inner = entry.bodies.flatMap((body) => index.scopes[body]!.nodes);
  return [entry, ...inner.flatMap((id) => nodesWithin(index, index.nodes[id]!))];
}
