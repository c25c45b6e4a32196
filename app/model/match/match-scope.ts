/**
 * Pairs the nodes of one graph in two skeletons. Sure pairs come first: equal names that the edges bear out, then equal
 * weights. The pairs then grow along the edges, and always by the strongest evidence that is left.
 */
import { NO_TENSOR, type NodeId, type ScopeId, type TensorId } from '../onnx/model-index.ts';
import { type Pairing, pairsInOrder, UNPAIRED, uniquePairs } from './pairing.ts';
import { OUTLOOK_DEPTH, type Reader, type Skeleton } from './skeleton.ts';

export type Pair<T = number> = readonly [T, T];
type Side = 0 | 1;

/** A tensor with many readers may be linked to many others, and a look at all readers each time would be quadratic. */
const MOST_LINKS_A_TENSOR = 8;

export class ScopeMatcher {
  /** Pairs of root tensors that stand in the same place. Unlike pairs of nodes, they need not be one to one. */
  private readonly links: Pair<TensorId>[] = [];
  private readonly linked = new Map<TensorId, TensorId[]>();
  private readonly secondLinkCounts = new Map<TensorId, number>();
  /** The ways to grow from a link, strongest first, each with the number of links that it has seen. */
  private readonly steps = [this.pairAlike, this.pairOnlyCandidates, this.pairInOrder].map((take) => ({
    take,
    seen: 0,
  }));

  constructor(
    private readonly sides: Pair<Skeleton>,
    private readonly scopes: Pair<ScopeId>,
    private readonly nodes: Pairing,
  ) {}

  /** `ends` are the inputs, outputs and captured tensors that are known to correspond. */
  run(ends: readonly Pair<TensorId>[]): void {
    for (const [first, second] of ends) this.link(first, second);
    const nameOf = (node: NodeId, side: Side) => this.sides[side].index.nodes[node]!.node.name;
    const outputOf = (node: NodeId, side: Side) => this.sides[side].index.nodes[node]!.node.outputs[0];
    const namesakes = (name: typeof outputOf) =>
      this.unique((node, side) =>
        name(node, side) ? `${this.sides[side].operator(node)} ${name(node, side)}` : null,
      );

    for (const name of [nameOf, outputOf]) this.pairAll(this.borneOut(namesakes(name)));
    this.pairAll(
      this.unique((node, side) => {
        const weights = this.sides[side].fingerprint(node);
        return weights && `${this.sides[side].operator(node)} ${weights}`;
      }),
    );
    this.grow(2);
    // What is left has no paired neighbour, or several that look the same.
    if (this.namesHold()) for (const name of [nameOf, outputOf]) this.pairAll(namesakes(name));
    this.grow(3);
    for (const depth of [OUTLOOK_DEPTH, 3, 1]) {
      this.pairAll(this.unique((node, side) => String(this.sides[side].outlook(node, depth))));
      this.grow(3);
    }
    for (const link of this.links) this.pairReplaced(link);
    // Twins that are connected to nothing else.
    this.pairAll(
      pairsInOrder(this.freeNodes(0), this.freeNodes(1), (node, side) => {
        const { op, name, inputs, outputs } = this.sides[side].index.nodes[node]!.node;
        return JSON.stringify([op, name, inputs, outputs]);
      }),
    );
  }

  private isFree(node: NodeId | null, side: Side): node is NodeId {
    const skeleton = this.sides[side];
    return (
      node !== null &&
      (side ? this.nodes.backward : this.nodes.forward)[node] === UNPAIRED &&
      skeleton.index.nodes[node]!.scope === this.scopes[side] &&
      skeleton.isCore(node)
    );
  }

  private freeNodes(side: Side): NodeId[] {
    return this.sides[side].index.scopes[this.scopes[side]]!.nodes.filter((node) => this.isFree(node, side));
  }

  private unique(keyOf: (node: NodeId, side: Side) => string | null): Pair<NodeId>[] {
    return uniquePairs(this.freeNodes(0), this.freeNodes(1), keyOf);
  }

  /**
   * Exporters number their names, so one new node shifts the names of all later ones. Equal names count only where an
   * edge agrees with them and none contradicts them.
   */
  private borneOut(namesakes: readonly Pair<NodeId>[]): Pair<NodeId>[] {
    const [forward, backward] = [
      new Map(namesakes),
      new Map(namesakes.map(([first, second]) => [second, first])),
    ];
    const agreements: (NodeId | null)[][] = [];
    const doubted = new Set<NodeId | null | undefined>();
    for (const [first, second] of namesakes) {
      const others = this.sides[1].sources(second);
      this.sides[0].sources(first).forEach((source, port) => {
        const other = others[port] ?? NO_TENSOR;
        if (source === NO_TENSOR || other === NO_TENSOR) return;
        const [from, to] = [this.producer(source, 0), this.producer(other, 1)];
        if (this.isLinked(source, other) || (from !== null && forward.get(from) === to))
          agreements.push([first, from]);
        // An edge to a node without a namesake says nothing: that node may be new.
        else if ((from === null || forward.has(from)) && (to === null || backward.has(to)))
          doubted
            .add(first)
            .add(from)
            .add(to === null ? null : backward.get(to));
      });
    }
    doubted.delete(null);
    const agreed = new Set(agreements.filter((ends) => !ends.some((node) => doubted.has(node))).flat());
    return namesakes.filter(([first]) => agreed.has(first));
  }

  /** Whether most pairs so far write tensors of the same name, or are called the same. */
  private namesHold(): boolean {
    let balance = 0;
    for (const id of this.sides[0].index.scopes[this.scopes[0]]!.nodes) {
      const { node } = this.sides[0].index.nodes[id]!;
      const other = this.sides[1].index.nodes[this.nodes.forward[id]!]?.node;
      if (other)
        balance += (node.name && node.name === other.name) || node.outputs[0] === other.outputs[0] ? 1 : -4;
    }
    return balance >= 0;
  }

  private producer(tensor: TensorId, side: Side): NodeId | null {
    return this.sides[side].index.tensors[tensor]!.producer;
  }

  private isLinked(first: TensorId, second: TensorId): boolean {
    return this.linked.get(first)?.includes(second) ?? false;
  }

  private link(firstTensor: TensorId, secondTensor: TensorId): void {
    const [first, second] = [this.sides[0].root(firstTensor), this.sides[1].root(secondTensor)];
    if (first === NO_TENSOR || second === NO_TENSOR || this.isLinked(first, second)) return;
    if (this.sides[0].isConstant(first) || this.sides[1].isConstant(second)) return;
    const [known, secondCount] = [this.linked.get(first) ?? [], this.secondLinkCounts.get(second) ?? 0];
    if (Math.max(known.length, secondCount) >= MOST_LINKS_A_TENSOR) return;
    this.linked.set(first, [...known, second]);
    this.secondLinkCounts.set(second, secondCount + 1);
    this.links.push([first, second]);
  }

  private pairAll(pairs: readonly Pair<NodeId>[]): void {
    for (const [first, second] of pairs) {
      if (!this.nodes.pair(first, second)) continue;
      const [from, to] = [this.sides[0].index.nodes[first]!, this.sides[1].index.nodes[second]!];
      from.outputs.forEach((tensor, port) => this.link(tensor, to.outputs[port] ?? NO_TENSOR));
      from.inputs.forEach((tensor, port) => this.link(tensor, to.inputs[port] ?? NO_TENSOR));
    }
  }

  /** Takes a weaker step only when the stronger ones have seen every link. */
  private grow(stepCount: number): void {
    for (let rank = 0; rank < stepCount;) {
      const step = this.steps[rank]!;
      const link = this.links[step.seen];
      if (link) step.seen++;
      if (link) step.take.call(this, link);
      rank = link ? 0 : rank + 1;
    }
  }

  private freeReaders(link: Pair<TensorId>, side: Side): Reader[] {
    return this.sides[side].readersOf(link[side]).filter(({ node }) => this.isFree(node, side));
  }

  private freeProducers(link: Pair<TensorId>): Pair<NodeId> | null {
    const [first, second] = [this.producer(link[0], 0), this.producer(link[1], 1)];
    return this.isFree(first, 0) && this.isFree(second, 1) ? [first, second] : null;
  }

  private uniqueReaders(
    link: Pair<TensorId>,
    keyOf: (node: NodeId, side: Side) => string | number,
  ): Pair<NodeId>[] {
    return uniquePairs(
      this.freeReaders(link, 0),
      this.freeReaders(link, 1),
      ({ node, port }, side) => `${port} ${keyOf(node, side)}`,
    ).map(([first, second]) => [first.node, second.node]);
  }

  private readSame([first, second]: Pair<NodeId>): boolean {
    const [from, to] = [this.sides[0].sources(first), this.sides[1].sources(second)];
    return from.every((source, port) => source === NO_TENSOR || this.isLinked(source, to[port] ?? NO_TENSOR));
  }

  /** Nodes that are the same in all but their names. */
  private pairAlike(link: Pair<TensorId>): void {
    for (const key of ['label', 'outlook'] as const) {
      const pairs = this.uniqueReaders(link, (node, side) => this.sides[side][key](node));
      this.pairAll(pairs.filter((pair) => this.readSame(pair)));
    }
    const producers = this.freeProducers(link);
    if (producers && this.sides[0].label(producers[0]) === this.sides[1].label(producers[1]))
      this.pairAll([producers]);
  }

  /** Nodes of one operator, where there is no other that could be meant. */
  private pairOnlyCandidates(link: Pair<TensorId>): void {
    const producers = this.freeProducers(link);
    if (producers && this.sides[0].operator(producers[0]) === this.sides[1].operator(producers[1]))
      this.pairAll([producers]);
    for (const key of ['label', 'operator'] as const)
      this.pairAll(this.uniqueReaders(link, (node, side) => this.sides[side][key](node)));
  }

  private pairInOrder(link: Pair<TensorId>): void {
    for (const key of ['outlook', 'label', 'operator'] as const) {
      const pairs = pairsInOrder(
        this.freeReaders(link, 0),
        this.freeReaders(link, 1),
        ({ node, port }, side) => `${port} ${this.sides[side][key](node)}`,
      );
      this.pairAll(pairs.map(([first, second]) => [first.node, second.node]));
    }
  }

  /** Another operator in exactly the same place: it reads the same tensors, and the same nodes read it. */
  private pairReplaced(link: Pair<TensorId>): void {
    const producers = this.freeProducers(link);
    if (!producers || !this.readSame(producers)) return;
    const countOf = (side: Side) =>
      this.sides[side].sources(producers[side]).filter((source) => source !== NO_TENSOR).length;
    if (countOf(0) === countOf(1)) this.pairAll([producers]);
  }
}
