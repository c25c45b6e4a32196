/** Short ways to write the parts of a model, for rewrites, probes, samples and tests. */
import { isStandardDomain } from './attributes.ts';
import { elementCount, type DataType } from './data-type.ts';
import type { Attribute, AttributeValue, Dim, Graph, Model, Node, Tensor, ValueInfo } from './model.ts';
import { encodeNumbers } from './number-formats.ts';
import { bodiesOf } from './walk.ts';

/** A whole number makes an `int` and any other a `float`; write `float(1)` or `floats([1, 2])` for whole floats. */
export type AttributeInput =
  | number
  | bigint
  | boolean
  | string
  | readonly (number | bigint)[]
  | readonly string[]
  | Tensor
  | Graph
  | AttributeValue
  | undefined;

const utf8 = new TextEncoder();

export function float(value: number): AttributeValue {
  return { type: 'float', value: Math.fround(value) };
}

export function floats(values: readonly number[]): AttributeValue {
  return { type: 'floats', value: values.map(Math.fround) };
}

export function makeAttribute(name: string, input: NonNullable<AttributeInput>): Attribute {
  return { ...attributeValue(input), name };
}

function attributeValue(input: NonNullable<AttributeInput>): AttributeValue {
  if (typeof input === 'string') return { type: 'string', value: utf8.encode(input) };
  if (typeof input === 'number' && !Number.isInteger(input)) return float(input);
  if (typeof input !== 'object') return { type: 'int', value: BigInt(input) };
  if ('storage' in input) return { type: 'tensor', value: input };
  if ('nodes' in input) return { type: 'graph', value: input };
  if ('type' in input) return input;
  const items: readonly (number | bigint | string)[] = input;
  if (typeof items[0] === 'string')
    return { type: 'strings', value: items.map((item) => utf8.encode(String(item))) };
  const whole = items.every((item) => typeof item === 'bigint' || Number.isInteger(item));
  return whole ? { type: 'ints', value: items.map((item) => BigInt(item)) } : floats(items.map(Number));
}

/** `makeNode('Softmax', ['x'], ['y'], { axis: 1 }, { name: 'softmax' })`. Undefined attributes are left out. */
export function makeNode(
  op: string,
  inputs: readonly string[],
  outputs: readonly string[],
  attributes: Readonly<Record<string, AttributeInput>> = {},
  fields: Partial<Node> = {},
): Node {
  const given = Object.entries(attributes).flatMap(([name, value]) =>
    value === undefined ? [] : [makeAttribute(name, value)],
  );
  return { name: '', op, domain: '', inputs, outputs, attributes: given, ...fields };
}

/** One value in place of a list fills the tensor; the default is zeros. */
export function makeTensor(
  name: string,
  dtype: DataType,
  dims: readonly number[],
  values: ArrayLike<number | bigint> | readonly string[] | number = 0,
): Tensor {
  const count = elementCount(dims) * (dtype.startsWith('complex') ? 2 : 1);
  const list = typeof values === 'number' ? new Float64Array(count).fill(values) : values;
  if (list.length !== count) throw new RangeError(`"${name}" needs ${count} values, not ${list.length}.`);
  if (dtype !== 'string')
    return rawTensor(name, dtype, dims, encodeNumbers(dtype, list as ArrayLike<number | bigint>));
  const strings = Array.from<unknown>(list).map((text) => utf8.encode(typeof text === 'string' ? text : ''));
  return { name, dtype, dims, storage: { kind: 'strings', values: strings } };
}

export function rawTensor(name: string, dtype: DataType, dims: readonly number[], bytes: Uint8Array): Tensor {
  return { name, dtype, dims, storage: { kind: 'memory', field: 'raw', bytes } };
}

/** `tensorInfo('x', 'float32', ['batch', 3])`. Without a shape, the rank is unknown. */
export function tensorInfo(name: string, dtype: DataType, shape: readonly Dim[] | null = null): ValueInfo {
  return { name, type: { kind: 'tensor', dtype, shape } };
}

export function makeGraph(parts: Partial<Graph>): Graph {
  return { name: 'graph', nodes: [], inputs: [], outputs: [], initializers: [], valueInfo: [], ...parts };
}

const DEFAULT_OPSET = 18;

/** Takes a graph or its parts. Imports `opset` for ONNX's operators, and version 1 of every other domain in use. */
export function makeModel(
  parts: Partial<Graph>,
  { opset = DEFAULT_OPSET, ...fields }: Partial<Model> & { opset?: number } = {},
): Model {
  const graph = makeGraph(parts);
  return { irVersion: 10, opsets: opsetsFor(graph.nodes, opset), graph, functions: [], ...fields };
}

function opsetsFor(nodes: readonly Node[], version: number): Model['opsets'] {
  const domainsOf = (node: Node): string[] => [
    node.domain,
    ...bodiesOf(node).flatMap((body) => body.nodes.flatMap(domainsOf)),
  ];
  const others = [...new Set(nodes.flatMap(domainsOf))].filter((domain) => !isStandardDomain(domain));
  return [{ domain: '', version }, ...others.map((domain) => ({ domain, version: 1 }))];
}
