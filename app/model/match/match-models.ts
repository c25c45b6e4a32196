/** Finds which nodes, tensors and graphs of two models are the same ones: by name, then by structure. */
import {
  indexModel,
  isGraph,
  MAIN_SCOPE,
  NO_TENSOR,
  producerOf,
  type ModelIndex,
  type NodeEntry,
  type ScopeEntry,
  type TensorId,
} from '../onnx/model-index.ts';
import type { Model } from '../onnx/model.ts';
import { operatorKey } from '../onnx/operator-key.ts';
import { type Pair, ScopeMatcher } from './match-scope.ts';
import { Pairing, pairPorts, pairsInOrder, UNPAIRED } from './pairing.ts';
import { Skeleton } from './skeleton.ts';

export interface ModelMatch {
  /** Paired nodes do the same job, but may differ in anything, even in their operator. */
  readonly nodes: Pairing;
  /** Paired tensors stand for the same value. A replaced node's output is paired with that of its replacement. */
  readonly tensors: Pairing;
  readonly scopes: Pairing;
  /** Each output of a paired graph with its partner, by position in `outputs`. Keyed by the first model's scope. */
  readonly outputs: ReadonlyMap<number, readonly Pair[]>;
  readonly sides: Pair<Skeleton>;
}

/** Reads a few bytes of the weights of those nodes that have no namesake. Missing weights do no harm. */
export function matchModels(first: Model, second: Model): ModelMatch {
  const [a, b] = [indexModel(first), indexModel(second)];
  const calls = ({ nodes }: ModelIndex) =>
    new Set(nodes.filter(({ callee }) => callee !== null).map(({ node }) => operatorKey(node)));
  const match = {
    nodes: new Pairing(a.nodes.length, b.nodes.length),
    tensors: new Pairing(a.tensors.length, b.tensors.length),
    scopes: new Pairing(a.scopes.length, b.scopes.length),
    outputs: new Map<number, Pair[]>(),
    sides: [new Skeleton(a, calls(b)), new Skeleton(b, calls(a))] as const,
  };
  const scopeKey = ({ source }: ScopeEntry) =>
    isGraph(source) ? MAIN_SCOPE : JSON.stringify([source.domain, source.name, source.overload ?? '']);
  const outermost = ({ scopes }: ModelIndex) => scopes.filter(({ kind }) => kind !== 'body');
  const waiting: Pair<ScopeEntry>[] = pairsInOrder(outermost(a), outermost(b), scopeKey);
  for (const [from, to] of waiting) match.scopes.pair(from.id, to.id);
  for (const scopes of waiting) {
    match.outputs.set(scopes[0].id, matchScope(match, scopes));
    for (const [from, to] of pairedNodes(match, scopes[0]))
      for (const inner of innerScopes(match, from, to))
        if (match.scopes.pair(inner[0].id, inner[1].id)) waiting.push(inner);
  }
  return match;
}

function pairedNodes({ nodes, sides }: ModelMatch, scope: ScopeEntry): Pair<NodeEntry>[] {
  return scope.nodes
    .filter((id) => nodes.forward[id] !== UNPAIRED)
    .map((id) => [sides[0].index.nodes[id]!, sides[1].index.nodes[nodes.forward[id]!]!]);
}

function innerScopes({ sides }: ModelMatch, from: NodeEntry, to: NodeEntry): Pair<ScopeEntry>[] {
  const [a, b] = [sides[0].index.scopes, sides[1].index.scopes];
  const bodies = pairsInOrder(
    from.bodies.map((id) => a[id]!),
    to.bodies.map((id) => b[id]!),
    ({ attribute }) => attribute,
  );
  return from.callee !== null && to.callee !== null ? [...bodies, [a[from.callee]!, b[to.callee]!]] : bodies;
}

/** Returns the pairs of the scopes' outputs. */
function matchScope(match: ModelMatch, scopes: Pair<ScopeEntry>): Pair[] {
  const { sides, tensors } = match;
  const [from, to] = scopes;
  const pairEnds = (ends: 'inputs' | 'outputs') => {
    // A caller binds the ends of a body or a function by position, so there a name counts only if their number changed.
    const byName = from.kind === 'main' || from[ends].length !== to[ends].length;
    return pairPorts([...from[ends].keys()], [...to[ends].keys()], (at, side) =>
      byName ? sides[side].index.tensors[scopes[side][ends][at]!]!.name : null,
    );
  };
  const inputs = pairEnds('inputs').map(([a, b]): Pair => [from.inputs[a]!, to.inputs[b]!]);
  const outputPositions = pairEnds('outputs');
  const outputs = outputPositions.map(([a, b]): Pair => [from.outputs[a]!, to.outputs[b]!]);
  const captures = (sides[0].index.nodes[from.owner ?? -1]?.captures ?? []).map((id): Pair => [
    id,
    tensors.forward[id]!,
  ]);
  new ScopeMatcher(sides, [from.id, to.id], match.nodes).run([...inputs, ...captures, ...outputs]);

  const ports = [...outputs, ...pairedNodes(match, from).flatMap(([a, b]) => zip(a.inputs, b.inputs))];
  pairCarriers(match, ports);
  pairLeftOver(match, scopes);

  for (const [a, b] of inputs) tensors.pair(a, b);
  pairTensors(
    match,
    pairedNodes(match, from).flatMap(([a, b]) => zip(a.outputs, b.outputs)),
    ports,
  );
  return outputPositions;
}

/** `results` are written by paired nodes, and `ports` are read by them. */
function pairTensors(match: ModelMatch, results: readonly Pair[], ports: readonly Pair[]): void {
  const [first, second] = match.sides;
  const roots = ports.map(([a, b]): Pair => [first.root(a), second.root(b)]);
  const places = [
    ...results,
    ...roots.filter(([a, b]) => first.isConstant(a) && second.isConstant(b)),
    ...ports,
  ].filter(([a, b]) => {
    const [from, to] = [first.index.tensors[a]!, second.index.tensors[b]!];
    return from.origin !== 'input' && to.origin !== 'input' && match.scopes.forward[from.scope] === to.scope;
  });
  // Where a Conv takes in the BatchNormalization after it, only the name tells which of the two outputs it writes.
  const named = places.filter(([a, b]) => first.index.tensors[a]!.name === second.index.tensors[b]!.name);
  for (const [a, b] of [...named, ...places]) match.tensors.pair(a, b);
}

function zip(first: readonly TensorId[], second: readonly TensorId[]): Pair<TensorId>[] {
  return first
    .map((id, at): Pair => [id, second[at] ?? NO_TENSOR])
    .filter(([a, b]) => a !== NO_TENSOR && b !== NO_TENSOR);
}

/** The nodes that the skeletons leave out are paired on the way back from paired ports. Their own ports are appended. */
function pairCarriers(match: ModelMatch, ports: Pair<TensorId>[]): void {
  const chainOf = (tensor: TensorId, side: 0 | 1) => {
    const skeleton = match.sides[side];
    const chain: NodeEntry[] = [];
    for (let at = tensor; chain.length < 8;) {
      const entry = producerOf(skeleton.index, at);
      if (!entry || skeleton.isCore(entry.id)) break;
      chain.push(entry);
      at = entry.inputs[0] ?? NO_TENSOR;
    }
    return chain;
  };
  const typeOf = ({ node }: NodeEntry) => node.attributes.find(({ name }) => name === 'to')?.value;
  const likenesses = [
    (a: NodeEntry, b: NodeEntry) =>
      typeOf(a) === typeOf(b) && a.node.name === b.node.name && a.node.name !== '',
    (a: NodeEntry, b: NodeEntry) => a.node.outputs[0] === b.node.outputs[0] && typeOf(a) === typeOf(b),
    (a: NodeEntry, b: NodeEntry) => typeOf(a) === typeOf(b),
    () => true,
  ];
  for (const [first, second] of ports) {
    const [from, to] = [chainOf(first, 0), chainOf(second, 1)];
    if (!from.length || !to.length) continue;
    for (const isAlike of likenesses)
      for (const a of from)
        for (const b of to) {
          const fits = a.node.op === b.node.op && match.scopes.forward[a.scope] === b.scope && isAlike(a, b);
          if (fits && match.nodes.pair(a.id, b.id)) ports.push(...zip(a.inputs, b.inputs));
        }
  }
}

/** Constants and carriers that only bodies or unpaired nodes read are known by their names alone. */
function pairLeftOver({ sides, nodes }: ModelMatch, scopes: Pair<ScopeEntry>): void {
  const free = (side: 0 | 1) =>
    scopes[side].nodes.filter(
      (id) => (side ? nodes.backward : nodes.forward)[id] === UNPAIRED && !sides[side].isCore(id),
    );
  const pairs = pairsInOrder(free(0), free(1), (id, side) => {
    const { node } = sides[side].index.nodes[id]!;
    return `${node.op} ${node.outputs[0]}`;
  });
  for (const [a, b] of pairs) nodes.pair(a, b);
}
