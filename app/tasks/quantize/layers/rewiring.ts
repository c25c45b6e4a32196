/** Gives nodes other inputs. Every node keeps its name, so a choice of precisions still applies to the result. */
import { FreshNames } from '../../../model/edit/fresh-names.ts';
import { rebuildGraphs } from '../../../model/edit/rebuild.ts';
import { removeDead } from '../../../model/edit/remove-dead.ts';
import { makeNode, makeTensor, type AttributeInput } from '../../../model/onnx/make.ts';
import type { ModelIndex, NodeEntry, TensorId } from '../../../model/onnx/model-index.ts';
import type { Model, Node, Tensor } from '../../../model/onnx/model.ts';
import type { Slot } from './layer.ts';

type Attributes = Readonly<Record<string, AttributeInput>>;

interface Addition {
  /** Takes the place of the node. */
  node?: Node;
  readonly inputs: Map<number, string>;
  readonly nodes: Node[];
  readonly tensors: Tensor[];
}

export class Rewiring {
  private readonly names: FreshNames;
  private readonly renamed = new Map<TensorId, string>();
  private readonly additions = new Map<NodeEntry, Addition>();
  /** They go before the next node that is fed, in its graph. */
  private readonly waiting: Pick<Addition, 'nodes' | 'tensors'> = { nodes: [], tensors: [] };

  constructor(private readonly index: ModelIndex) {
    this.names = new FreshNames(index);
  }

  nameOf(id: TensorId): string {
    return this.renamed.get(id) ?? this.index.tensors[id]!.name;
  }

  /** For the result of a node, if no graph returns it. */
  rename(id: TensorId, wanted: string): void {
    this.renamed.set(id, this.names.take(wanted));
  }

  /** This and `add` return the name of the new tensor. */
  store(wanted: string, tensor: Tensor): string {
    const name = this.names.take(wanted);
    this.waiting.tensors.push({ ...tensor, name });
    return name;
  }

  add(
    op: string,
    stem: string,
    suffix: string,
    inputs: readonly string[],
    attributes: Attributes = {},
  ): string {
    const output = this.names.take(`${stem}_${suffix}`);
    this.waiting.nodes.push(
      makeNode(op, inputs, [output], attributes, { name: this.names.take(`${stem}/${op}`) }),
    );
    return output;
  }

  feed({ entry, position }: Slot, name: string): void {
    const addition = this.additionTo(entry);
    addition.inputs.set(position, name);
    addition.nodes.push(...this.waiting.nodes.splice(0));
    addition.tensors.push(...this.waiting.tensors.splice(0));
  }

  /** The node keeps its name and its outputs. */
  replace(entry: NodeEntry, op: string, inputs: readonly TensorId[], attributes: Attributes): void {
    const { name, outputs } = entry.node;
    const addition = this.additionTo(entry);
    addition.node = makeNode(
      op,
      inputs.map(() => ''),
      outputs,
      attributes,
      { name },
    );
    for (const [position, id] of inputs.entries()) addition.inputs.set(position, this.nameOf(id));
  }

  private additionTo(entry: NodeEntry): Addition {
    if (!this.additions.has(entry)) this.additions.set(entry, { inputs: new Map(), nodes: [], tensors: [] });
    return this.additions.get(entry)!;
  }

  /** Stores quantised weights. Returns the name of the levels times their scales. */
  dequantize(stem: string, levels: Tensor, scales: Tensor, attributes: Attributes): string {
    const inputs = [this.store(`${stem}_quantized`, levels), this.store(`${stem}_scale`, scales)];
    // Blocks have so many scales that their zeros would add to the file's size.
    if (scales.dims.length === 1)
      inputs.push(this.store(`${stem}_zero_point`, makeTensor('', levels.dtype, scales.dims)));
    return this.add('DequantizeLinear', stem, 'dequantized', inputs, attributes);
  }

  finish(): Model {
    const { index, renamed, additions } = this;
    const rewired = rebuildGraphs(index, (graph, scope, nodeOf) => {
      const entries = scope.nodes.map((id) => index.nodes[id]!);
      const nodes = entries.flatMap((entry) => {
        const addition = additions.get(entry);
        const node = addition?.node ?? nodeOf(entry);
        if (!addition && ![...entry.inputs, ...entry.outputs].some((id) => renamed.has(id))) return node;
        const inputs = node.inputs.map((name, at) => renamed.get(entry.inputs[at]!) ?? name);
        for (const [position, name] of addition?.inputs ?? []) inputs[position] = name;
        const outputs = node.outputs.map((name, at) => renamed.get(entry.outputs[at]!) ?? name);
        return [...(addition?.nodes ?? []), { ...node, inputs, outputs }];
      });
      const valueInfo = graph.valueInfo.map((info) => {
        const name = renamed.get(scope.tensorsByName.get(info.name)!);
        return name ? { ...info, name } : info;
      });
      const tensors = entries.flatMap((entry) => additions.get(entry)?.tensors ?? []);
      return { ...graph, nodes, valueInfo, initializers: [...graph.initializers, ...tensors] };
    });
    // This also puts a pair that several nodes read before the first of them.
    return removeDead(rewired, index).model;
  }
}
