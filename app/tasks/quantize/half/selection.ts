/** The nodes of one model that may go to 16 bits, and the model for any choice among them. */
import { indexModel, type NodeEntry, type NodeId } from '../../../model/onnx/model-index.ts';
import type { Model } from '../../../model/onnx/model.ts';
import type { Choice, Choices } from '../job/pins.ts';
import { flowOf, type Flow } from './flow.ts';
import type { HalfType } from './operators.ts';
import { keptByRules, obstacleFinder, type Evidence } from './rules.ts';
import { findIslands, withFollowers } from './settle.ts';
import type { HalfNodes } from './to-half.ts';

export class Selection {
  readonly flow: Flow;
  /** The layers and the arithmetic that the rules allow and nobody has settled, in the order of computation. */
  readonly open: readonly NodeId[];
  /** Whether the model has any node that could be in 16 bits, if its values allowed. */
  readonly hasCandidates: boolean;
  private readonly kept: Map<NodeId, string>;
  private readonly forced = new Set<NodeId>();
  private readonly precision: 'fp16' | 'bf16';

  constructor(
    model: Model,
    private readonly dtype: HalfType,
    private readonly evidence: Evidence,
    private readonly pins: Choices = new Map(),
  ) {
    const flow = (this.flow = flowOf(indexModel(model)));
    this.precision = dtype === 'float16' ? 'fp16' : 'bf16';
    this.kept = keptByRules(flow, dtype, evidence);
    const obstacleOf = obstacleFinder(flow, dtype);
    for (const entry of flow.order) {
      const pin = pins.get(entry.node.name);
      if (pin?.precision === 'fp32') this.kept.set(entry.id, pin.reason);
      else if (pin?.precision === this.precision && !obstacleOf(entry)) this.forced.add(entry.id);
    }
    const computing = flow.order.filter((entry) => this.computes(entry));
    this.hasCandidates = computing.length > 0;
    this.open = computing.flatMap(({ id }) => (this.kept.has(id) || this.forced.has(id) ? [] : id));
  }

  isLayer(id: NodeId): boolean {
    return this.flow.roleOf(this.flow.index.nodes[id]!) === 'layer';
  }

  /** Only these and what follows them, to see what their rounding does. */
  only(nodes: readonly NodeId[]): HalfNodes {
    return this.named(this.withMovers(nodes));
  }

  /** These of `open` as a finished choice. */
  choose(nodes: readonly NodeId[]): HalfNodes {
    const half = this.withMovers([...nodes, ...this.forced]);
    const hasLayers = this.flow.order.some(({ id }) => this.isLayer(id));
    const isAnchor = ({ id }: NodeEntry) => !hasLayers || this.isLayer(id) || this.forced.has(id);
    for (const id of findIslands(this.flow, half, isAnchor)) half.delete(id);
    return this.named(half);
  }

  /** `reasons` is for nodes of `open` that were not chosen. */
  explain({ isHalf }: HalfNodes, reasons: ReadonlyMap<NodeId, string> = new Map()): Map<string, Choice> {
    const choices = new Map<string, Choice>();
    for (const entry of this.flow.order) {
      const { name } = entry.node;
      if (![...entry.inputs, ...entry.outputs].some((id) => this.flow.isSingle(id))) continue;
      if (/^(Shape|Size)$/.test(entry.node.op)) continue;
      if (isHalf.get(name)) choices.set(name, { precision: this.precision, reason: this.whyHalf(entry) });
      else choices.set(name, { precision: 'fp32', reason: reasons.get(entry.id) ?? this.whySingle(entry) });
    }
    return choices;
  }

  private whyHalf(entry: NodeEntry): string {
    if (this.forced.has(entry.id)) return this.pins.get(entry.node.name)!.reason;
    if (!this.computes(entry)) return 'It takes the type of the nodes around it.';
    const range = this.evidence.ranges.get(entry.node.outputs[0]!);
    if (this.dtype === 'bfloat16') return 'BF16 has the range of FP32, so only its rounding counts.';
    return range === undefined
      ? 'Its operator and its weights suit FP16. Its values were not measured.'
      : `Its result reaches ${Number(range.toPrecision(3))}, which is well within the range of FP16.`;
  }

  private whySingle(entry: NodeEntry): string {
    if (entry.bodies.length)
      return 'Its inputs and outputs stay in FP32. The nodes inside it have their own precisions.';
    return (
      this.kept.get(entry.id) ?? 'The nodes around it are in FP32, and Casts would cost more than they gain.'
    );
  }

  private computes(entry: NodeEntry): boolean {
    const role = this.flow.roleOf(entry);
    return role === 'layer' || role === 'arithmetic';
  }

  private withMovers(nodes: readonly NodeId[]): Set<NodeId> {
    return withFollowers(this.flow, nodes, (entry) => !this.computes(entry) && !this.kept.has(entry.id));
  }

  private named(half: ReadonlySet<NodeId>): HalfNodes {
    return {
      dtype: this.dtype,
      isHalf: new Map(this.flow.order.map(({ id, node }) => [node.name, half.has(id)])),
    };
  }
}
