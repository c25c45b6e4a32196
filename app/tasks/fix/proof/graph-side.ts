/** One of the two models of a proof. Its top-level tensors go by name, since names are what the two share. */
import { typesForAnyInputs, withConstantWeights } from '../../../model/edit/overridable.ts';
import { indexModel, MAIN_SCOPE, NO_TENSOR, type ModelIndex } from '../../../model/onnx/model-index.ts';
import type { Model, Node, Tensor, ValueInfo } from '../../../model/onnx/model.ts';
import { sortNodes } from '../../../model/onnx/node-order.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { drawsRandomNumbers } from '../../../model/onnx/random-operators.ts';
import { UNKNOWN, type InferredType } from '../../../model/shapes/types/inferred-type.ts';

/** What ONNX Runtime's Node.js binding can take in and give out. */
const PASSABLE = /^(bool|float(16|32|64)|u?int(8|16|32|64))$/;

/** What some tensors are computed from. */
export interface Closure {
  readonly nodes: ReadonlySet<Node>;
  /** Where the search was told to stop, and the model's inputs. */
  readonly inputs: readonly string[];
}

export class GraphSide {
  readonly index: ModelIndex;
  /** Producers first. */
  readonly nodes: readonly Node[];
  /** The tensors that follow from the values of the inputs, and not just from their sizes. */
  readonly data: Set<string>;
  readonly inputs: ReadonlySet<string>;
  private readonly readNames = new Map<Node, string[]>();
  private readonly positions = new Map<Node, number>();

  constructor(
    readonly model: Model,
    /** Tensors to count as data wherever they come from, such as the state of a loop. */
    readonly sources: readonly string[] = [],
    private readonly types: readonly InferredType[] = typesForAnyInputs(model),
  ) {
    const index = (this.index = indexModel(model));
    const nameOf = (id: number) => index.tensors[id]!.name;
    const entries = sortNodes(index, MAIN_SCOPE).order.map((id) => index.nodes[id]!);
    this.nodes = entries.map(({ node }) => node);
    this.inputs = new Set(index.scopes[MAIN_SCOPE]!.inputs.map(nameOf));
    this.data = new Set([...this.inputs, ...sources]);
    for (const { node, inputs, captures } of entries) {
      const reads = [...inputs, ...captures].filter((id) => id !== NO_TENSOR).map(nameOf);
      this.readNames.set(node, reads);
      this.positions.set(node, this.positions.size);
      const passesData =
        !/^(Shape|Size)$/.test(operatorKey(node)) && reads.some((name) => this.data.has(name));
      if (passesData || drawsRandomNumbers(node))
        for (const name of node.outputs) if (name) this.data.add(name);
    }
  }

  /** Its inputs, and what its bodies read from outside. */
  reads(node: Node): readonly string[] {
    return this.readNames.get(node)!;
  }

  producer(name: string): Node | undefined {
    return this.index.nodes[this.entry(name)?.producer ?? -1]?.node;
  }

  initializer(name: string): Tensor | null {
    return this.entry(name)?.initializer ?? null;
  }

  typeOf(name: string): InferredType {
    return this.types[this.entry(name)?.id ?? NO_TENSOR] ?? UNKNOWN;
  }

  isPassable(name: string): boolean {
    return PASSABLE.test(this.typeOf(name).dtype ?? '');
  }

  closure(outputs: Iterable<string>, stopsAt: (name: string) => boolean): Closure {
    const [names, nodes, inputs] = [new Set(outputs), new Set<Node>(), new Array<string>()];
    for (const name of names) {
      const producer = this.producer(name);
      if (this.inputs.has(name) || stopsAt(name)) inputs.push(name);
      else if (producer && !nodes.has(producer)) {
        nodes.add(producer);
        for (const read of this.reads(producer)) names.add(read);
      }
    }
    return { nodes, inputs };
  }

  /** The model that computes `outputs` from `given` and its own inputs, with the weights that this takes. */
  piece(outputs: readonly string[], given: ReadonlyMap<string, ValueInfo> = new Map()): Model {
    const closure = this.closure(outputs, (name) => given.has(name));
    const nodes = [...closure.nodes].sort((a, b) => this.positions.get(a)! - this.positions.get(b)!);
    const used = new Set([...outputs, ...nodes.flatMap((node) => this.reads(node))]);
    const { graph } = this.model;
    const written = new Set(nodes.flatMap((node) => node.outputs));
    const declared = (name: string) =>
      this.inputs.has(name) ? graph.inputs.find((input) => input.name === name)! : given.get(name)!;
    return withConstantWeights({
      ...this.model,
      graph: {
        name: graph.name,
        nodes,
        // A node with several outputs may be needed for one, and then writes the others too.
        inputs: closure.inputs.filter((name) => !written.has(name)).map(declared),
        outputs: outputs.map((name) => ({ name })),
        initializers: [...used].flatMap((name) => this.initializer(name) ?? []),
        sparseInitializers: graph.sparseInitializers?.filter(({ values }) => used.has(values.name)),
        valueInfo: [],
      },
    });
  }

  private entry(name: string) {
    return this.index.tensors[this.index.scopes[MAIN_SCOPE]!.tensorsByName.get(name) ?? NO_TENSOR];
  }
}
