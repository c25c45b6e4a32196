import protobuf from 'protobufjs/minimal.js';
import { dataTypeCode, dataTypeFromCode } from './data-type.ts';
import * as wire from './generated/wire.js';
import { toNumber } from './int64.ts';
import { enforceLimit } from './limits.ts';
import type { Dim, TensorType, ValueType } from './model.ts';

export function keepingReader(bytes: Uint8Array): protobuf.Reader {
  const reader = protobuf.Reader.create(bytes);
  reader.discardUnknown = false;
  return reader;
}

/** Types are immutable, so each is encoded at most once, and one that was read not at all. */
const encodings = new WeakMap<ValueType, Uint8Array>();

/** Decodes each distinct type once: a model declares the same few on thousands of tensors. */
export function typeDecoder(): (bytes: Uint8Array) => ValueType {
  const known = new Map<string, ValueType>();
  let decodedBytes = 0;
  return (bytes) => {
    const key = (Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes)).toString('latin1');
    let type = known.get(key);
    if (!type) {
      enforceLimit('values', (decodedBytes += bytes.length));
      const message = wire.Type.decode(keepingReader(bytes));
      type = fromWire(message);
      if (!isPlainTensor(message) && Buffer.compare(encodeType(type), bytes) !== 0)
        type = { ...type, encoded: bytes };
      encodings.set(type, bytes);
      known.set(key, type);
    }
    return type;
  };
}

/** Whether `fromWire` is sure to lose nothing, which is much quicker to see than by encoding its result. */
function isPlainTensor({ tensorType, $unknowns }: wire.Type.$Properties): boolean {
  if (!tensorType || $unknowns || tensorType.$unknowns || tensorType.shape?.$unknowns) return false;
  const isPlain = (dim: wire.Dim.$Properties) => !dim.$unknowns && toNumber(dim.dimValue ?? 0) >= 0;
  return tensorType.shape?.dim?.every(isPlain) ?? true;
}

export function encodeType(type: ValueType): Uint8Array {
  let bytes = encodings.get(type);
  if (bytes) return bytes;
  bytes = wire.Type.encode(toWire(type)).finish();
  // An edit that spreads a type carries `encoded` along, so it counts only while it still says the same.
  if (type.encoded && Buffer.compare(encodeType(fromWire(wire.Type.decode(type.encoded))), bytes) === 0)
    bytes = type.encoded;
  encodings.set(type, bytes);
  return bytes;
}

function fromWire(type: wire.Type.$Properties): ValueType {
  if (type.tensorType) return tensorFromWire('tensor', type.tensorType);
  if (type.sparseTensorType) return tensorFromWire('sparseTensor', type.sparseTensorType);
  const element = (inner?: wire.Type.$Properties | null) => (inner ? { element: fromWire(inner) } : {});
  if (type.sequenceType) return { kind: 'sequence', ...element(type.sequenceType.elemType) };
  if (type.optionalType) return { kind: 'optional', ...element(type.optionalType.elemType) };
  if (type.mapType) {
    return {
      kind: 'map',
      key: dataTypeFromCode(type.mapType.keyType ?? 0),
      ...element(type.mapType.valueType),
    };
  }
  return { kind: 'unknown' };
}

function tensorFromWire(
  kind: TensorType['kind'],
  { elemType, shape }: wire.TensorType.$Properties,
): TensorType {
  return {
    kind,
    dtype: dataTypeFromCode(elemType ?? 0),
    shape: shape ? (shape.dim ?? []).map(dimFromWire) : null,
  };
}

/** Some exporters write -1 for an open size, and TensorRT takes it as one. */
function dimFromWire({ dimValue, dimParam }: wire.Dim.$Properties): Dim {
  if (dimValue === null || dimValue === undefined) return dimParam || null;
  const size = toNumber(dimValue);
  return size < 0 ? null : size;
}

function toWire(type: ValueType): wire.Type.$Properties {
  switch (type.kind) {
    case 'tensor':
      return { tensorType: tensorToWire(type) };
    case 'sparseTensor':
      return { sparseTensorType: tensorToWire(type) };
    case 'sequence':
      return { sequenceType: { elemType: type.element && toWire(type.element) } };
    case 'optional':
      return { optionalType: { elemType: type.element && toWire(type.element) } };
    case 'map':
      return {
        mapType: { keyType: dataTypeCode(type.key), valueType: type.element && toWire(type.element) },
      };
    case 'unknown':
      return {};
  }
}

function tensorToWire({ dtype, shape }: TensorType): wire.TensorType.$Properties {
  const dim = shape?.map((size) => (typeof size === 'string' ? { dimParam: size } : { dimValue: size }));
  return { elemType: dataTypeCode(dtype), shape: dim && { dim } };
}
