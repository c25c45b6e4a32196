/** A refusal with its surroundings, and the words that rules describe them in. */
import { ancestry } from '../../../model/onnx/ancestry.ts';
import { findAttribute, opsetVersion } from '../../../model/onnx/attributes.ts';
import { NO_TENSOR, type NodeEntry, type NodeId, type TensorId } from '../../../model/onnx/model-index.ts';
import type { Node } from '../../../model/onnx/model.ts';
import { formatShape } from '../../../model/shapes/expr/format.ts';
import { formatType } from '../../../model/shapes/types/inferred-type.ts';
import { releaseName, type Release } from '../../../runtime/tensorrt/installations/installation.ts';
import type { Crash } from '../../../runtime/tensorrt/library/outcome.ts';
import type { ParserError } from '../../../runtime/tensorrt/library/parse.ts';
import type { TrialInput } from '../result/contract.ts';
import type { Facts } from './facts.ts';

export interface Refusal {
  readonly stage: 'parse' | 'build';
  /** Cleaned of noise, with the model's own node names. */
  readonly message: string;
  readonly node: NodeId | null;
  /** The input, initializer or output that the message is about. */
  readonly tensor?: TensorId;
  readonly error?: ParserError;
  readonly crash?: Crash;
  readonly profile?: readonly TrialInput[];
}

export interface Surroundings {
  readonly facts: Facts;
  readonly release: Release;
  readonly modelPath: string;
  /** Why the user's plugin libraries hold no creator for this node, when any are loaded. */
  readonly explainPluginLookup: (node: Node) => { explanation: string; advice: string } | null;
  /** Whether a declaration gives this custom operator's outputs. */
  readonly isDeclared: (node: Node) => boolean;
}

const NO_NODE: Node = { name: '', op: '', domain: '', inputs: [], outputs: [], attributes: [] };
const utf8 = new TextDecoder();

export function quote(name: string): string {
  return `"${name.length > 120 ? `${name.slice(0, 60)}…${name.slice(-59)}` : name}"`;
}

/** "a, b and c", cut short after a few. */
export function listOf(items: readonly string[]): string {
  const shown = items.length > 6 ? [...items.slice(0, 5), `${items.length - 5} more`] : items;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}

export class Evidence {
  readonly facts: Facts;
  readonly entry: NodeEntry | null;
  /** Blank when no node is at fault, so that rules need not ask. */
  readonly node: Node;
  readonly op: string;
  readonly message: string;
  /** "TensorRT-RTX 1.7.1". */
  readonly library: string;
  readonly isRtx: boolean;

  constructor(
    readonly refusal: Refusal,
    readonly surroundings: Surroundings,
  ) {
    const { facts, release } = surroundings;
    this.facts = facts;
    this.entry = facts.index.nodes[refusal.node ?? -1] ?? null;
    this.node = this.entry?.node ?? NO_NODE;
    this.op = this.node.op;
    this.message = refusal.message;
    this.library = releaseName(release);
    this.isRtx = release.product === 'tensorrt-rtx';
  }

  get opset(): number | undefined {
    return opsetVersion(this.facts.index.model);
  }

  /** "This Conv", or "A layer" when the node is not known. */
  get subject(): string {
    return this.entry ? `This ${this.op}` : 'A layer';
  }

  says(pattern: RegExp): RegExpExecArray | null {
    return pattern.exec(this.message);
  }

  /** The sentence that the library wrote for people, without the C++ condition and the error code around it. */
  get sentence(): string {
    const lines = this.message
      .split('\n')
      .filter((line) => !/^(Invalid Node|Exception occurred in) - /.test(line));
    const line = lines[0] ?? '';
    const text =
      /Error Code \d+: [\w ]+ \((.*)\)$/.exec(line)?.[1] ??
      /&& "(.*)"$/.exec(line)?.[1]?.replaceAll('" "', '') ??
      line.replace(/^Assertion failed: .*?[^:]: (?=\S)/, '');
    const own = this.entry ? text.replaceAll(`${this.facts.nodeName(this.entry.id)}: `, '') : text;
    return own.trim().replace(/[.!]*$/, own ? '.' : '');
  }

  input(position: number): TensorId {
    return this.entry?.inputs[position] ?? NO_TENSOR;
  }

  output(position = 0): TensorId {
    return this.entry?.outputs[position] ?? NO_TENSOR;
  }

  get inputs(): TensorId[] {
    return this.entry?.inputs.filter((id) => id !== NO_TENSOR) ?? [];
  }

  name(tensor: TensorId): string {
    return quote(this.facts.tensorName(tensor));
  }

  /** `Cast "to_half"`. */
  nodeName(node: NodeId): string {
    return `${this.facts.index.nodes[node]!.node.op} ${quote(this.facts.nodeName(node))}`;
  }

  dtype(tensor: TensorId): string {
    return this.facts.dtypeOf(tensor) ?? formatType(this.facts.inferred(tensor));
  }

  shape(tensor: TensorId): string {
    const { shape } = this.facts.inferred(tensor);
    const observed = this.facts.observed[tensor]?.shape;
    if (observed && (!shape || !observed.includes(-1)))
      return `[${observed.map((dim) => (dim < 0 ? '?' : dim)).join(', ')}]`;
    return shape ? formatShape(shape) : 'of unknown shape';
  }

  /** `"x" is [1, 4] and "y" is [1, 5]`. */
  shapes(tensors = this.inputs): string {
    return listOf([...new Set(tensors)].map((id) => `${this.name(id)} is ${this.shape(id)}`));
  }

  rank(tensor: TensorId): number | undefined {
    return this.facts.typeOf(tensor)?.shape.length;
  }

  producer(tensor: TensorId): NodeId | null {
    return this.facts.index.tensors[tensor]?.producer ?? null;
  }

  /** An attribute's value as text, or undefined when the node does not have it. */
  attribute(name: string): string | undefined {
    const found = findAttribute(this.node, name);
    if (found?.type === 'string') return quote(utf8.decode(found.value));
    if (found?.type === 'int') return String(found.value);
    if (found?.type === 'float') return String(Number(found.value.toPrecision(7)));
    if (found?.type === 'ints' || found?.type === 'floats') return `[${found.value.join(', ')}]`;
    if (found?.type === 'strings') return `[${found.value.map((item) => utf8.decode(item)).join(', ')}]`;
    return found && `a ${found.type} value`;
  }

  /** The nearest tensor that satisfies `wanted`, going up from these through the tensors that `follow` allows. */
  traceUp(
    from: readonly TensorId[],
    wanted: (id: TensorId) => boolean,
    follow: (id: TensorId) => boolean = () => true,
  ): TensorId | null {
    for (const id of ancestry(this.facts.index, from, follow)) if (follow(id) && wanted(id)) return id;
    return null;
  }

  /** The node that first gives a tensor its element type, as an `upstream`. Null when that is this node or an input. */
  originOfType(tensor: TensorId): { node: NodeId; text: string } | null {
    const dtype = this.facts.dtypeOf(tensor);
    const sameType = (id: TensorId) => this.facts.dtypeOf(id) === dtype;
    const begins = (id: TensorId) => !this.facts.index.nodes[this.producer(id) ?? -1]?.inputs.some(sameType);
    const node = this.producer(this.traceUp([tensor], begins, sameType) ?? NO_TENSOR);
    if (node === null || node === this.entry?.id) return null;
    return { node, text: `The ${dtype} values come from ${this.nodeName(node)}.` };
  }
}
