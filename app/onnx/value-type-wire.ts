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

/** Decodes each distinct type once: a model declares the same few on thousands of tensors. */
export function typeDecoder(): (bytes: Uint8Array) => ValueType {
  const known = new Map<string, ValueType>();
  let decodedBytes = 0;
  return (bytes) => {
    const key = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');
    let type = known.get(key);
    if (!type) {
      enforceLimit('values', (decodedBytes += bytes.length));
      type = fromWire(wire.Type.decode(bytes));
      if (Buffer.compare(encodeType(type), bytes) !== 0) type = { ...type, encoded: bytes };
      known.set(key, type);
    }
    return type;
  };
}

export function encodeType(type: ValueType): Uint8Array {
  const bytes = wire.Type.encode(toWire(type)).finish();
  if (!type.encoded) return bytes;
  // An edit that spreads a type carries `encoded` along, so it counts only while it still says the same.
  const unchanged = Buffer.compare(encodeType(fromWire(wire.Type.decode(type.encoded))), bytes) === 0;
  return unchanged ? type.encoded : bytes;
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
