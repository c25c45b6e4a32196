/** Encodes the plain data of `model.ts`. The caller decides what becomes of each tensor's payload. */
import { ATTRIBUTE_KINDS } from './attribute-kinds.ts';
import { dataTypeCode } from './data-type.ts';
import * as wire from './generated/wire.js';
import { fromBigInt } from './int64.ts';
import type * as onnx from './model.ts';
import { encodeType } from './value-type-wire.ts';
import { GRAPH_FIELD, NODE_FIELD, WireType } from './wire-format.ts';

/** The payload's fields of a tensor, in a fresh object, to which the other fields are added. */
export type Payload = wire.Tensor.$Properties;

export function inlinePayload(field: onnx.DataField, bytes: Uint8Array): Payload {
  return field === 'raw' ? { rawData: bytes } : { [`${field}Data`]: bytes };
}

export function externalPayload(at: Omit<onnx.ExternalStorage, 'kind' | 'folder'>): Payload {
  const externalData = [{ key: 'location', value: at.location }];
  if (at.offset !== 0 || at.length !== null) externalData.push({ key: 'offset', value: String(at.offset) });
  if (at.length !== null) externalData.push({ key: 'length', value: String(at.length) });
  return { dataLocation: 1, externalData: [...externalData, ...(at.otherEntries ?? [])] };
}

export function modelToWire(model: onnx.Model, payloadOf: (tensor: onnx.Tensor) => Payload): Uint8Array {
  function graph(from: onnx.Graph): wire.Graph.$Properties {
    return withNotes(from, {
      name: from.name,
      node: from.nodes.map(node),
      input: from.inputs.map(valueInfo),
      output: from.outputs.map(valueInfo),
      initializer: from.initializers.map(tensor),
      sparseInitializer: from.sparseInitializers?.map(sparse),
      valueInfo: from.valueInfo.map(valueInfo),
    });
  }

  function localFunction(from: onnx.LocalFunction): wire.LocalFunction.$Properties {
    return withNotes(from, {
      name: from.name,
      domain: from.domain,
      overload: from.overload,
      opsetImport: writable(from.opsets),
      input: writable(from.inputs),
      output: writable(from.outputs),
      attribute: writable(from.attributeNames),
      attributeProto: from.attributeDefaults.map(attribute),
      node: from.nodes.map(node),
      valueInfo: from.valueInfo.map(valueInfo),
    });
  }

  function node(from: onnx.Node): wire.Node.$Properties {
    return withNotes(from, {
      name: from.name || null,
      opType: from.op,
      domain: from.domain || null,
      overload: from.overload,
      input: writable(from.inputs),
      output: writable(from.outputs),
      attribute: from.attributes.map(attribute),
    });
  }

  function attribute(from: onnx.Attribute): wire.Attribute.$Properties {
    const type = 'typeCode' in from ? from.typeCode : ATTRIBUTE_KINDS.indexOf(from.type);
    const message = attributeValue(from);
    message.name = from.name;
    message.type = type;
    return withNotes(from, message);
  }

  function attributeValue({ type, value }: onnx.AttributeValue): wire.Attribute.$Properties {
    switch (type) {
      case 'float':
        return { f: value };
      case 'int':
        return { i: fromBigInt(value) };
      case 'string':
        return { s: value };
      case 'tensor':
        return { t: tensor(value) };
      case 'graph':
        return { g: graph(value) };
      case 'sparseTensor':
        return { sparseTensor: sparse(value) };
      case 'type':
        return { tp: encodeType(value) };
      case 'floats':
        return { floats: writable(value) };
      case 'ints':
        return { ints: value.map(fromBigInt) };
      case 'strings':
        return { strings: writable(value) };
      case 'tensors':
        return { tensors: value.map(tensor) };
      case 'graphs':
        return { graphs: value.map(graph) };
      case 'sparseTensors':
        return { sparseTensors: value.map(sparse) };
      case 'types':
        return { typeProtos: value.map(encodeType) };
      case 'reference':
        return { refAttrName: value };
      case 'unknown':
        return {};
    }
  }

  function sparse(from: onnx.SparseTensor): wire.SparseTensor.$Properties {
    return withNotes(from, {
      values: tensor(from.values),
      indices: tensor(from.indices),
      dims: writable(from.dims),
    });
  }

  function tensor(from: onnx.Tensor): wire.Tensor.$Properties {
    const { storage } = from;
    // A string tensor may not have raw data, even when it is empty.
    const noStrings = from.dtype === 'string' && storage.kind === 'memory' && storage.bytes.length === 0;
    const message: Payload =
      storage.kind === 'strings'
        ? { stringData: writable(storage.values) }
        : noStrings
          ? {}
          : payloadOf(from);
    message.name = from.name || null;
    message.dataType = dataTypeCode(from.dtype);
    message.dims = writable(from.dims);
    return withNotes(from, message);
  }

  // Messages that are written one after another merge. So the main graph's nodes go one by one, and the objects
  // that are made for the encoder die young.
  const { irVersion, producerName, producerVersion } = model;
  const writer = wire.Model.encode({
    irVersion,
    producerName,
    producerVersion,
    docString: model.doc || null,
  });
  const begin = (field: number) => writer.uint32(field * 8 + WireType.bytes).fork();
  begin(GRAPH_FIELD);
  for (const each of model.graph.nodes) wire.Node.encode(node(each), begin(NODE_FIELD)).ldelim();
  wire.Graph.encode(graph({ ...model.graph, nodes: [] }), writer).ldelim();
  const rest = { opsetImport: writable(model.opsets), functions: model.functions.map(localFunction) };
  return wire.Model.encode(withNotes({ ...model, doc: undefined }, rest), writer).finish();
}

function valueInfo(from: onnx.ValueInfo): wire.ValueInfo.$Properties {
  return withNotes(from, { name: from.name, type: from.type && encodeType(from.type) });
}

/** The generated encoder only reads its lists, though its types do not say so. */
function writable<T>(items: readonly T[]): T[] {
  return items as T[];
}

function withNotes<T extends object>(from: Pick<onnx.Node, 'doc' | 'metadata' | 'extra'>, to: T): T {
  if (from.doc) Object.assign(to, { docString: from.doc });
  if (from.metadata) Object.assign(to, { metadataProps: from.metadata });
  if (from.extra) Object.assign(to, { $unknowns: from.extra });
  return to;
}
