/** Random models that use every part of the format. They are well formed as files, and nonsense as networks. */
import fc from 'fast-check';
import { bitsPerElement, byteSize, KNOWN_DATA_TYPES } from '../../app/model/onnx/data-type.ts';
import { rawTensor } from '../../app/model/onnx/make.ts';
import type * as onnx from '../../app/model/onnx/model.ts';
import { bytesFieldHeader } from '../../app/model/onnx/wire-format.ts';

const few = <T>(item: fc.Arbitrary<T>, minLength = 0) => fc.array(item, { minLength, maxLength: 3 });
const text = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 6 });
const name = fc.oneof(fc.constantFrom('a', 'b', 'c', ''), text);
const bytes = fc.uint8Array({ maxLength: 6 });
const int64 = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n });
const float32 = fc.float({ noNaN: true });
const dtype = fc.constantFrom(...KNOWN_DATA_TYPES.filter((type) => bitsPerElement(type) > 0));
const opsets = few(fc.record({ domain: name, version: fc.nat(40) }));

const unknownField = fc
  .tuple(fc.integer({ min: 100, max: 5000 }), bytes)
  .map(([number, value]) => Uint8Array.of(...bytesFieldHeader(number, value.length), ...value));

function documented<T extends object>(fields: { [K in keyof T]: fc.Arbitrary<T[K]> }): fc.Arbitrary<T> {
  const notes = fc.record(
    { doc: text, metadata: few(fc.record({ key: name, value: name }), 1), extra: few(unknownField, 1) },
    { requiredKeys: [] },
  );
  return fc.tuple(fc.record(fields), notes).map(([own, added]) => ({ ...own, ...added }));
}

/** Sizes fall on both sides of the threshold above which a payload stays on disk. */
const tensor: fc.Arbitrary<onnx.Tensor> = fc
  .tuple(name, dtype, fc.constantFrom<number[]>([], [0], [3], [2, 5], [40, 70]), fc.nat(), documented({}))
  .map(([label, type, dims, seed, notes]) => {
    const data = Uint8Array.from({ length: byteSize(type, dims) }, (_, at) => seed + at * 31);
    return { ...rawTensor(label, type, dims, data), ...notes };
  });

const sparse = fc.record({ values: tensor, indices: tensor, dims: few(fc.nat()) });

const tensorType = fc.record({
  kind: fc.constantFrom('tensor' as const, 'sparseTensor' as const),
  dtype: fc.oneof(dtype, fc.constant('type99' as const)),
  shape: fc.option(few(fc.oneof(fc.maxSafeNat(), text, fc.constant(null)))),
});

const valueType: fc.Arbitrary<onnx.ValueType> = fc.oneof(
  tensorType,
  fc.record({ kind: fc.constantFrom('sequence' as const, 'optional' as const), element: tensorType }),
  fc.record({ kind: fc.constant('map' as const), key: dtype, element: tensorType }),
);

const valueInfos = few(documented({ name, type: valueType }));

function attributes(depth: number): fc.Arbitrary<onnx.Attribute[]> {
  const single = { float: float32, int: int64, string: bytes, tensor, sparseTensor: sparse, type: valueType };
  const kinds: Record<string, fc.Arbitrary<unknown>> = depth > 0
    ? { ...single, graph: graph(depth - 1) }
    : single;
  const choices = Object.entries(kinds).flatMap(([type, value]) => [
    fc.record({ name, type: fc.constant(type), value }),
    fc.record({ name, type: fc.constant(`${type}s`), value: few(value) }),
  ]);
  const reference = fc.record({ name, type: fc.constant('reference'), value: text, typeCode: fc.nat(14) });
  return few(fc.oneof(...choices, reference)) as fc.Arbitrary<onnx.Attribute[]>;
}

function nodes(depth: number): fc.Arbitrary<onnx.Node[]> {
  return few(
    documented({
      name,
      op: text,
      domain: name,
      inputs: few(name),
      outputs: few(name),
      attributes: attributes(depth),
    }),
  );
}

function graph(depth: number): fc.Arbitrary<onnx.Graph> {
  const declarations = { inputs: valueInfos, outputs: valueInfos, valueInfo: valueInfos };
  return documented({
    name,
    nodes: nodes(depth),
    initializers: few(tensor),
    sparseInitializers: few(sparse, 1),
    ...declarations,
  });
}

const localFunction = documented({
  name,
  domain: name,
  overload: text,
  opsets,
  inputs: few(name),
  outputs: few(name),
  attributeNames: few(name),
  attributeDefaults: attributes(0),
  nodes: nodes(0),
  valueInfo: valueInfos,
});

export const arbitraryModel: fc.Arbitrary<onnx.Model> = documented({
  irVersion: fc.nat(20),
  opsets,
  producerName: text,
  producerVersion: text,
  graph: graph(1),
  functions: few(localFunction),
});
