/** Protobuf's framing: enough to find a model's tensors and change them without decoding anything else. */
import { enforceLimit, LIMITS } from './limits.ts';
import type { DataField } from './model.ts';

export const WireType = { varint: 0, fixed64: 1, bytes: 2, fixed32: 5 } as const;

/** Where each kind of payload lies in a `TensorProto`. */
export const DATA_FIELD_NUMBERS: Record<DataField, number> = {
  float: 4,
  int32: 5,
  int64: 7,
  raw: 9,
  double: 10,
  uint64: 11,
};

/** Not ONNX's, and never on disk: stands in for a payload that is skipped on reading or spliced in on writing. */
export const PAYLOAD_FIELD = 19_999_999;

export interface ByteSource {
  readonly size: number;
  byteAt(position: number): number;
  copy(target: Uint8Array, targetOffset: number, start: number, end: number): void;
}

export function memorySource(bytes: Uint8Array): ByteSource {
  return {
    size: bytes.length,
    byteAt: (position) => bytes[position]!,
    copy: (target, offset, start, end) => target.set(bytes.subarray(start, end), offset),
  };
}

export class WireError extends Error {
  constructor(
    readonly position: number,
    /** Set when an outermost field runs past the end of the source: the size that would hold it. */
    readonly neededSize: number | null = null,
  ) {
    super(`Malformed protobuf at byte ${position}`);
  }
}

/** Steps through the fields of one message. */
export class FieldCursor {
  number = 0;
  wireType = 0;
  /** The field spans `start` to `end`, and its value begins at `valueStart`. */
  start = 0;
  valueStart = 0;
  end: number;

  constructor(
    private readonly source: ByteSource,
    from: number,
    private readonly limit: number,
    private readonly outermost = false,
  ) {
    this.end = from;
  }

  next(): boolean {
    if (this.end >= this.limit) return false;
    this.start = this.end;
    const tag = this.readVarint();
    this.number = tag >>> 3;
    this.wireType = tag & 7;
    if (this.number === 0 || tag > 0xffffffff) throw new WireError(this.start);
    const length = this.wireType === WireType.bytes ? this.readVarint() : 0;
    this.valueStart = this.end;
    if (this.wireType === WireType.varint) this.readVarint();
    else if (this.wireType === WireType.bytes) this.end += length;
    else if (this.wireType === WireType.fixed32) this.end += 4;
    else if (this.wireType === WireType.fixed64) this.end += 8;
    else throw new WireError(this.start);
    if (this.end > this.limit) throw this.overrun(this.end);
    return true;
  }

  /** The value of a varint field. */
  value(): number {
    this.end = this.valueStart;
    return this.readVarint();
  }

  /** Multiplies where shifts would wrap: offsets pass 2^32. */
  private readVarint(): number {
    for (let value = 0, scale = 1, count = 0; count < 10; scale *= 128, count++) {
      if (this.end >= this.limit) throw this.overrun(this.end + 1);
      const byte = this.source.byteAt(this.end++);
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new WireError(this.start);
  }

  private overrun(neededSize: number): WireError {
    return new WireError(this.start, this.outermost ? neededSize : null);
  }
}

export function varints(...values: number[]): Uint8Array {
  const bytes: number[] = [];
  for (let value of values) {
    for (; value >= 128; value = Math.floor(value / 128)) bytes.push((value % 128) | 0x80);
    bytes.push(value);
  }
  return new Uint8Array(bytes);
}

export function bytesFieldHeader(number: number, length: number): Uint8Array {
  return varints(number * 8 + WireType.bytes, length);
}

/** A stretch of the source that is kept as it is. */
export interface Kept {
  readonly start: number;
  readonly length: number;
}

export function kept(start: number, end: number): Kept {
  return { start, length: end - start };
}

export function totalLength(pieces: readonly { readonly length: number }[]): number {
  return pieces.reduce((sum, piece) => sum + piece.length, 0);
}

export const GRAPH_FIELD = 7;
export const NODE_FIELD = 1;

/** A copy of an encoded model without the nodes of its main graph. `takeNode` is told where each of those lies. */
export function withoutMainNodes(
  model: Uint8Array,
  takeNode: (start: number, end: number) => void,
): Uint8Array {
  const source = memorySource(model);
  const holds = (field: FieldCursor, number: number) =>
    field.number === number && field.wireType === WireType.bytes;
  const pieces: Uint8Array[] = [];
  for (const outer = new FieldCursor(source, 0, model.length); outer.next();) {
    if (!holds(outer, GRAPH_FIELD)) {
      pieces.push(model.subarray(outer.start, outer.end));
      continue;
    }
    const others: Uint8Array[] = [];
    let keptFrom = outer.valueStart;
    for (const field = new FieldCursor(source, keptFrom, outer.end); field.next();) {
      if (!holds(field, NODE_FIELD)) continue;
      if (field.start > keptFrom) others.push(model.subarray(keptFrom, field.start));
      keptFrom = field.end;
      takeNode(field.valueStart, field.end);
    }
    const graph = Buffer.concat([...others, model.subarray(keptFrom, outer.end)]);
    pieces.push(bytesFieldHeader(GRAPH_FIELD, graph.length), graph);
  }
  return Buffer.concat(pieces);
}

type Message =
  'model' | 'function' | 'graph' | 'node' | 'attribute' | 'sparse' | 'declaration' | 'tensor' | 'leaf';

/** `values` is a list that may come packed: an attribute's floats and ints, a sparse tensor's dims. */
type Content = Message | 'values';

/** The fields that hold more than one value, by number. A leaf holds no tensor, and is only counted. */
const CONTENTS: Record<Exclude<Message, 'tensor' | 'leaf'>, Partial<Record<number, Content>>> = {
  model: { 7: 'graph', 8: 'leaf', 14: 'leaf', 25: 'function' },
  function: { 7: 'node', 9: 'leaf', 11: 'attribute', 12: 'declaration', 14: 'leaf' },
  graph: {
    1: 'node',
    5: 'tensor',
    11: 'declaration',
    12: 'declaration',
    13: 'declaration',
    15: 'sparse',
    16: 'leaf',
  },
  node: { 5: 'attribute', 9: 'leaf' },
  declaration: { 4: 'leaf' },
  attribute: {
    5: 'tensor',
    6: 'graph',
    7: 'values',
    8: 'values',
    10: 'tensor',
    11: 'graph',
    22: 'sparse',
    23: 'sparse',
  },
  sparse: { 1: 'tensor', 2: 'tensor', 3: 'values' },
};

/**
 * Calls `rewriteTensor` on the bytes of each tensor of an encoded model, and returns the pieces of the model that
 * results, with the lengths of all enclosing messages corrected. `rewriteTensor` returns null to leave one alone.
 */
export function rewriteTensors<Piece extends { readonly length: number }>(
  source: ByteSource,
  rewriteTensor: (start: number, end: number) => (Kept | Uint8Array | Piece)[] | null,
  { limited }: { limited: boolean },
): (Kept | Uint8Array | Piece)[] {
  let [nodes, messages, values] = [0, 0, 0];
  const [mostNodes, mostMessages, mostValues] = limited
    ? [LIMITS.nodes.most, LIMITS.messages.most, LIMITS.values.most]
    : [Infinity, Infinity, Infinity];

  function rewrite(
    message: Message,
    start: number,
    end: number,
    depth: number,
  ): (Kept | Uint8Array | Piece)[] | null {
    if (++messages > mostMessages) enforceLimit('messages', messages);
    if (message === 'tensor') return rewriteTensor(start, end);
    if (message === 'leaf') return null;
    if (message === 'node' && ++nodes > mostNodes) enforceLimit('nodes', nodes);
    if (message === 'graph' && limited) enforceLimit('nesting', depth);
    let pieces: (Kept | Uint8Array | Piece)[] | null = null;
    let keptFrom = start;
    const contents = CONTENTS[message];
    for (const field = new FieldCursor(source, start, end, message === 'model'); field.next();) {
      const content = field.wireType === WireType.bytes ? contents[field.number] : undefined;
      values += content === 'values' ? field.end - field.valueStart : 1;
      if (values > mostValues) enforceLimit('values', values);
      if (content === undefined || content === 'values') continue;
      const changed = rewrite(content, field.valueStart, field.end, message === 'graph' ? depth + 1 : depth);
      if (!changed) continue;
      pieces ??= [];
      pieces.push(kept(keptFrom, field.start), bytesFieldHeader(field.number, totalLength(changed)));
      for (const piece of changed) pieces.push(piece);
      keptFrom = field.end;
    }
    pieces?.push(kept(keptFrom, end));
    return pieces;
  }

  return rewrite('model', 0, source.size, 0) ?? [kept(0, source.size)];
}
