import { floatAttribute, intAttribute, intsAttribute, stringAttribute } from '../onnx/attributes.ts';
import type { DataType } from '../onnx/data-type.ts';
import type { NodeEntry } from '../onnx/model-index.ts';
import type { Node } from '../onnx/model.ts';
import { decline } from './decline.ts';
import { Value, type Attributes, type Call } from './value.ts';

/** A node as a rewrite sees it: its inputs as values, and its attributes with their defaults. */
export class NodeSite {
  readonly node: Node;

  constructor(
    readonly entry: NodeEntry,
    /** The model's version of ONNX's own operators. */
    readonly opset: number,
    /** Omitted ones are undefined. */
    readonly inputs: readonly (Value | undefined)[],
    /** The present outputs, for their types. A replacement cannot read them. */
    readonly outputs: readonly (Value | undefined)[],
  ) {
    this.node = entry.node;
  }

  input(position: number): Value {
    return this.inputs[position] ?? decline(`input ${position} is missing`);
  }

  outputType(position = 0): DataType {
    return this.outputs[position]?.dtype ?? 'undefined';
  }

  /** Without a fallback, these four decline when the attribute is absent. */
  int(name: string, fallback?: number): number {
    return intAttribute(this.node, name) ?? fallback ?? missing(name);
  }

  ints(name: string, fallback?: readonly number[]): readonly number[] {
    return intsAttribute(this.node, name) ?? fallback ?? missing(name);
  }

  float(name: string, fallback?: number): number {
    return floatAttribute(this.node, name) ?? fallback ?? missing(name);
  }

  string(name: string, fallback?: string): string {
    return stringAttribute(this.node, name) ?? fallback ?? missing(name);
  }

  /** The same node on other inputs. An attribute given as undefined is dropped. */
  copy(
    inputs = this.inputs,
    { attributes = {}, outputCount = this.outputs.length, dtype }: CopyOptions = {},
  ): Value[] {
    const call: Call = { op: this.node.op, inputs, attributes, outputCount, original: this.node };
    return this.outputs.slice(0, outputCount).map((output, position) => {
      const type = dtype?.(position) ?? this.outputType(position);
      return new Value({ kind: 'result', call, position }, type, output?.dims);
    });
  }

  /** Those of the named attributes that the node has, to hand on to another operator. */
  attributes(...names: string[]): Attributes {
    const kept = this.node.attributes.filter(({ name }) => names.includes(name));
    return Object.fromEntries(kept.map((attribute) => [attribute.name, attribute]));
  }
}

export interface CopyOptions {
  readonly attributes?: Attributes;
  readonly outputCount?: number;
  /** Where the outputs' types change with the inputs'. */
  readonly dtype?: (position: number) => DataType | undefined;
}

function missing(name: string): never {
  return decline(`attribute ${name} is missing`);
}
