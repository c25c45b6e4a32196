/** Decodes a skimmed model into the plain data of `model.ts`. */
import { ATTRIBUTE_KINDS } from './attribute-kinds.ts';
import { dataTypeFromCode } from './data-type.ts';
import * as wire from './generated/wire.js';
import { toBigInt, toNumber } from './int64.ts';
import type * as onnx from './model.ts';
import type { Skimmed } from './skim.ts';
import { keepingReader, typeDecoder } from './value-type-wire.ts';
import { withoutMainNodes } from './wire-format.ts';

export interface Origin {
  readonly path: string;
  readonly folder: string;
  readonly opening?: string;
  readonly onExternal?: (storage: onnx.ExternalStorage) => void;
}

interface WireNotes {
  docString?: string | null;
  metadataProps?: wire.Entry.$Properties[] | null;
  $unknowns?: Uint8Array[];
}

const NO_BYTES = new Uint8Array();
const NONE: readonly never[] = [];
const EXTERNAL = 1;
const DATA_KEYS = (['raw', 'float', 'int32', 'int64', 'double', 'uint64'] as const).map(
  (field) => [field, `${field}Data`] as const,
);

/** Null when the bytes decode but hold no graph. */
export function modelFromWire({ structure, payloads }: Skimmed, origin: Origin): onnx.Model | null {
  const decodeType = typeDecoder();

  function graph(from: wire.Graph.$Properties): onnx.Graph {
    return withNotes(from, {
      name: from.name ?? '',
      nodes: list(from.node, node),
      inputs: list(from.input, valueInfo),
      outputs: list(from.output, valueInfo),
      initializers: list(from.initializer, tensor),
      valueInfo: list(from.valueInfo, valueInfo),
      ...(from.sparseInitializer?.length ? { sparseInitializers: from.sparseInitializer.map(sparse) } : {}),
    });
  }

  function localFunction(from: wire.LocalFunction.$Properties): onnx.LocalFunction {
    return withNotes(from, {
      name: from.name ?? '',
      domain: from.domain ?? '',
      opsets: list(from.opsetImport, opset),
      inputs: from.input ?? NONE,
      outputs: from.output ?? NONE,
      attributeNames: from.attribute ?? NONE,
      attributeDefaults: list(from.attributeProto, attribute),
      nodes: list(from.node, node),
      valueInfo: list(from.valueInfo, valueInfo),
      ...(from.overload ? { overload: from.overload } : {}),
    });
  }

  function node(from: wire.Node.$Properties): onnx.Node {
    const result = {
      name: from.name ?? '',
      op: from.opType ?? '',
      domain: from.domain ?? '',
      inputs: trimmed(from.input),
      outputs: trimmed(from.output),
      attributes: list(from.attribute, attribute),
    };
    return withNotes(from, from.overload ? { ...result, overload: from.overload } : result);
  }

  function valueInfo(from: wire.ValueInfo.$Properties): onnx.ValueInfo {
    const name = from.name ?? '';
    return withNotes(from, from.type ? { name, type: decodeType(from.type) } : { name });
  }

  function attribute(from: wire.Attribute.$Properties): onnx.Attribute {
    return withNotes(from, attributeValue(from.name ?? '', from));
  }

  function attributeValue(name: string, from: wire.Attribute.$Properties): onnx.Attribute {
    const typeCode = from.type ?? 0;
    if (from.refAttrName) return { name, type: 'reference', value: from.refAttrName, typeCode };
    const type = typeCode ? ATTRIBUTE_KINDS[typeCode] : kindByContent(from);
    switch (type) {
      case 'float':
        return { name, type, value: from.f ?? 0 };
      case 'int':
        return { name, type, value: toBigInt(from.i ?? 0) };
      case 'string':
        return { name, type, value: from.s ?? NO_BYTES };
      case 'tensor':
        return { name, type, value: tensor(from.t ?? {}) };
      case 'graph':
        return { name, type, value: graph(from.g ?? {}) };
      case 'sparseTensor':
        return { name, type, value: sparse(from.sparseTensor ?? {}) };
      case 'type':
        return { name, type, value: decodeType(from.tp ?? NO_BYTES) };
      case 'floats':
        return { name, type, value: from.floats ?? NONE };
      case 'ints':
        return { name, type, value: list(from.ints, toBigInt) };
      case 'strings':
        return { name, type, value: from.strings ?? NONE };
      case 'tensors':
        return { name, type, value: list(from.tensors, tensor) };
      case 'graphs':
        return { name, type, value: list(from.graphs, graph) };
      case 'sparseTensors':
        return { name, type, value: list(from.sparseTensors, sparse) };
      case 'types':
        return { name, type, value: list(from.typeProtos, decodeType) };
      default:
        return { name, type: 'unknown', value: null, typeCode };
    }
  }

  function sparse(from: wire.SparseTensor.$Properties): onnx.SparseTensor {
    const [values, indices] = [tensor(from.values ?? {}), tensor(from.indices ?? {})];
    return withNotes(from, { values, indices, dims: list(from.dims, toNumber) });
  }

  function tensor(from: wire.Tensor.$Properties): onnx.Tensor {
    const dtype = dataTypeFromCode(from.dataType ?? 0);
    return withNotes(from, {
      name: from.name ?? '',
      dtype,
      dims: list(from.dims, toNumber),
      storage: storage(from),
    });
  }

  function storage(from: wire.Tensor.$Properties): onnx.TensorStorage {
    if (from.dataLocation === EXTERNAL) return external(list(from.externalData, entry), origin);
    const skipped = typeof from.payload === 'number' && payloads[from.payload];
    if (skipped) return { kind: 'file', path: origin.path, opening: origin.opening, ...skipped };
    if (from.stringData?.length) return { kind: 'strings', values: from.stringData };
    for (const [field, key] of DATA_KEYS) {
      const bytes = from[key];
      if (bytes?.length) return { kind: 'memory', field, bytes };
    }
    return { kind: 'memory', field: 'raw', bytes: NO_BYTES };
  }

  // One by one, so that the decoder's objects die young. Held all at once, they double the collector's work.
  const nodes: onnx.Node[] = [];
  const reader = keepingReader(structure);
  const rest = withoutMainNodes(structure, (start, end) => {
    reader.pos = start;
    nodes.push(node(wire.Node.decode(reader, end - start)));
  });
  const model = wire.Model.decode(keepingReader(rest));
  if (!model.graph) return null;
  return withNotes(model, {
    irVersion: toNumber(model.irVersion ?? 0),
    opsets: list(model.opsetImport, opset),
    graph: { ...graph(model.graph), nodes },
    functions: list(model.functions, localFunction),
    ...(model.producerName ? { producerName: model.producerName } : {}),
    ...(model.producerVersion ? { producerVersion: model.producerVersion } : {}),
  });
}

function list<From, To>(
  items: readonly From[] | null | undefined,
  convert: (item: From) => To,
): readonly To[] {
  return items?.length ? items.map(convert) : NONE;
}

/** The decoder's lists have room for 17 items, which would make up a third of a large model's memory. */
function trimmed(names: readonly string[] | null | undefined): readonly string[] {
  return names?.length ? names.slice() : NONE;
}

function withNotes<T extends object>(from: WireNotes, to: T): T {
  if (from.docString) Object.assign(to, { doc: from.docString });
  if (from.metadataProps?.length) Object.assign(to, { metadata: from.metadataProps.map(entry) });
  if (from.$unknowns) Object.assign(to, { extra: from.$unknowns });
  return to;
}

function entry({ key, value }: wire.Entry.$Properties): onnx.Entry {
  return { key: key ?? '', value: value ?? '' };
}

function opset({ domain, version }: wire.Opset.$Properties): onnx.Opset {
  return { domain: domain ?? '', version: toNumber(version ?? 0) };
}

/** Files of IR version 1, and some hand-made ones, do not state an attribute's kind. */
function kindByContent(from: wire.Attribute.$Properties): (typeof ATTRIBUTE_KINDS)[number] | undefined {
  const fields = [
    null,
    from.f,
    from.i,
    from.s,
    from.t,
    from.g,
    from.floats,
    from.ints,
    from.strings,
    from.tensors,
  ];
  const isSet = (value: unknown) =>
    Array.isArray(value) ? value.length > 0 : value !== null && value !== undefined;
  return ATTRIBUTE_KINDS[[...fields, from.graphs].findIndex(isSet)];
}

/** A malformed offset or length becomes NaN, which `findWeightFaults` reports. */
function external(
  entries: readonly onnx.Entry[],
  { folder, opening, onExternal }: Origin,
): onnx.ExternalStorage {
  const find = (key: string) => entries.findLast((candidate) => candidate.key === key)?.value;
  const count = (text?: string) =>
    text === undefined ? null : /^\s*\d+\s*$/.test(text) ? Number(text) : NaN;
  const otherEntries = entries.filter(({ key }) => !['location', 'offset', 'length'].includes(key));
  const storage: onnx.ExternalStorage = {
    kind: 'external',
    folder,
    opening,
    location: find('location') ?? '',
    offset: count(find('offset')) ?? 0,
    length: count(find('length')),
    ...(otherEntries.length ? { otherEntries } : {}),
  };
  onExternal?.(storage);
  return storage;
}
