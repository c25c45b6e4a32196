import { elementCount } from '../onnx/data-type.ts';
import { makeGraph, makeNode, makeTensor, tensorInfo } from '../onnx/make.ts';
import type { Graph, Node, Tensor, TensorStorage } from '../onnx/model.ts';
import { tensorPieces } from '../onnx/tensor-data.ts';
import type { FreshNames } from './fresh-names.ts';
import { dependenceOn } from './loop.ts';
import { op, vector, type Body, type Call, type Source, type Value } from './value.ts';

/** Constants up to this many elements are shared by content. */
const SHARED_ELEMENTS = 8;
/** Larger ones are computed anew when they are written, so that only one of them is in memory at a time. */
const HELD_ELEMENTS = 2 ** 20;

/** The opset from which an operator takes its axes as an input and not as an attribute. */
function axesInputSince(name: string): number {
  if (name === 'Squeeze' || name === 'Unsqueeze' || name === 'ReduceSum') return 13;
  return name.startsWith('Reduce') ? 18 : Infinity;
}

const ALLOW_ZERO_OPSET = 14;

/**
 * For opsets in which a 0 in a Reshape always copies the input's dimension. The input gets a 0 wherever the sizes have
 * one. Unless it is empty, the Expand changes nothing.
 */
function withoutAllowZero(call: Call): Call {
  const [data, sizes] = call.inputs as [Value, Value];
  const rank = sizes.fixedSize(0, 'the rank of a Reshape');
  const spread = rank ? data.along(0, rank).expand(sizes.atMost(1)) : data;
  return { ...call, inputs: [spread, sizes], attributes: {} };
}

/** Turns values into the nodes and initializers of one graph. */
export class Emitter {
  readonly initializers: Tensor[] = [];
  /** The names of results: chosen ahead by `claim`, or made up on the way. */
  private readonly resultNames = new Map<Call, (string | undefined)[]>();
  private readonly claimants = new Map<Call, Node>();
  private readonly emitted = new Set<Call>();
  private readonly constants = new Map<Source | string, string>();

  constructor(
    private readonly opset: number,
    private readonly names: FreshNames,
    /** The emitter of the enclosing graph, whose results this one may read. */
    private readonly outer: Emitter | null,
    /** In a new loop body: emits a value before the loop if it is the same in every turn, and gives its name. */
    private readonly hoist?: (value: Value) => string | undefined,
  ) {}

  /** Arranges for a tensor called `name` to hold `value`. Emit the value that this returns. */
  claim(name: string, value: Value, heirOf: Node | null, isReturned: boolean): Value {
    const { source } = value;
    if (source.kind === 'constant' && !isReturned) {
      this.addConstant(name, value);
      return value;
    }
    if (
      source.kind !== 'result' ||
      this.nameOf(source.call, source.position) !== undefined ||
      this.outer?.has(source.call)
    ) {
      return this.claim(name, op('Identity', [value]), heirOf, isReturned);
    }
    const names = this.resultNames.get(source.call) ?? [];
    names[source.position] = name;
    this.resultNames.set(source.call, names);
    if (heirOf && !this.claimants.has(source.call)) this.claimants.set(source.call, heirOf);
    return value;
  }

  /** Appends to `nodes` what `value` needs and is not there yet, named after `stem`. Returns its tensor's name. */
  emit(value: Value, stem: string, nodes: Node[]): string {
    const { source } = value;
    if (source.kind === 'tensor') return source.name;
    const hoisted = this.hoist?.(value);
    if (hoisted !== undefined) return hoisted;
    if (source.kind === 'constant') {
      return (
        this.constants.get(constantKey(value)) ?? this.addConstant(this.names.take(`${stem}/constant`), value)
      );
    }
    if (!this.has(source.call)) nodes.push(this.makeCall(source.call, stem, nodes));
    return this.nameOf(source.call, source.position)!;
  }

  private has(call: Call): boolean {
    return this.emitted.has(call) || (this.outer?.has(call) ?? false);
  }

  private nameOf(call: Call, position: number): string | undefined {
    return this.resultNames.get(call)?.[position] ?? this.outer?.nameOf(call, position);
  }

  private makeCall(call: Call, stem: string, nodes: Node[]): Node {
    const spelled =
      call.attributes.allowzero && this.opset < ALLOW_ZERO_OPSET ? withoutAllowZero(call) : call;
    const { axes, ...others } = spelled.attributes;
    const axesAsInput = Array.isArray(axes) && this.opset >= axesInputSince(call.op);
    const operands = axesAsInput ? [...spelled.inputs, vector(axes as number[])] : [...spelled.inputs];
    while (operands.length && !operands.at(-1)) operands.pop();
    const inputs = operands.map((input) => (input ? this.emit(input, stem, nodes) : ''));
    const heir = this.claimants.get(call);
    const name = heir?.name || this.names.take(`${stem}/${call.op}`);
    const outputs = Array.from(
      { length: call.outputCount },
      (_, position) =>
        this.nameOf(call, position) ??
        (call.original?.outputs[position] === '' ? '' : this.names.take(`${stem}/${call.op}_output`)),
    );
    this.resultNames.set(call, outputs);
    this.emitted.add(call);
    const body = call.body && this.makeBody(call.body, name, nodes);
    const attributes = { ...(axesAsInput ? others : spelled.attributes), ...(body && { body }) };
    const made = makeNode(call.op, inputs, outputs, attributes, { name });
    if (!call.original) return { ...made, ...(heir?.metadata && { metadata: heir.metadata }) };
    const kept = call.original.attributes.filter(
      (attribute) => !Object.hasOwn(call.attributes, attribute.name),
    );
    return { ...call.original, name, inputs, outputs, attributes: [...kept, ...made.attributes] };
  }

  private makeBody({ start, inputs, outputs }: Body, stem: string, before: Node[]): Graph {
    const changes = dependenceOn(start);
    const inner = new Emitter(this.opset, this.names, this, (value) =>
      changes(value) ? undefined : this.emit(value, stem, before),
    );
    const given = inputs.map(({ dtype, dims }) => tensorInfo(this.names.take(`${stem}/state`), dtype, dims));
    inner.resultNames.set(
      start,
      given.map(({ name }) => name),
    );
    inner.emitted.add(start);
    const nodes: Node[] = [];
    // A body must compute each of its outputs itself, and each under a name of its own.
    const returned = outputs.map((value) => {
      const [from, name] = [inner.emit(value, stem, nodes), this.names.take(`${stem}/result`)];
      nodes.push(makeNode('Identity', [from], [name], {}, { name: this.names.take(`${stem}/Identity`) }));
      return tensorInfo(name, value.dtype, value.dims);
    });
    return makeGraph({ name: stem, nodes, inputs: given, outputs: returned });
  }

  /** The elements are computed when they are first wanted, so that a preview reads no weights. */
  private addConstant(name: string, value: Value): string {
    const [{ dtype }, dims] = [value, value.fixedDims!];
    const make = () => makeTensor(name, dtype, dims, value.read!());
    let storage: TensorStorage | undefined =
      elementCount(dims) > HELD_ELEMENTS
        ? { kind: 'computed', sources: [], pieces: () => tensorPieces(make()) }
        : undefined;
    this.initializers.push({
      name,
      dtype,
      dims,
      get storage() {
        return (storage ??= make().storage);
      },
    });
    this.constants.set(constantKey(value), name);
    return name;
  }
}

function constantKey(value: Value): Source | string {
  const dims = value.fixedDims!;
  if (elementCount(dims) > SHARED_ELEMENTS) return value.source;
  return `${value.dtype}[${dims.join()}]${Array.from(value.read!()).join()}`;
}
