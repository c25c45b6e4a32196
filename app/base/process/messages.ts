/**
 * What a process and its worker say to each other: a line of JSON, then the raw bytes that it announces.
 * It is not V8's serialisation, whose format Electron and a stock Node do not share.
 * Native libraries write to stdout, so the two directions have descriptors of their own.
 */
import type { Failure } from '../errors.ts';

export const REQUEST_FD = 3;
export const REPLY_FD = 4;

export interface Request {
  readonly name: string;
  readonly body: unknown;
}

export type Reply =
  | { readonly type: 'stage'; readonly stage: string | null }
  | { readonly type: 'event'; readonly body: unknown }
  | { readonly type: 'result'; readonly body: unknown }
  | { readonly type: 'failure'; readonly failure: Failure }
  /** What the last request used has been freed, which the caller need not wait for. */
  | { readonly type: 'idle' };

/** A field of the body that travels raw: its name, and the length of its bytes or of each item of its list. */
type Attachment = [field: string, lengths: number | number[]];

const isBytes = (value: unknown): value is Uint8Array => value instanceof Uint8Array;

/** Fields at the top of `body` that are a `Uint8Array`, or a list of them, are sent without being copied. */
export function encodeMessage(message: Request | Reply): Uint8Array[] {
  const original = 'body' in message ? message.body : undefined;
  const attachments: Attachment[] = [];
  const pieces: Uint8Array[] = [];
  let body = original;
  if (typeof original === 'object' && original !== null && !Array.isArray(original)) {
    const plain = Object.entries(original).filter(([field, value]) => {
      if (isBytes(value)) {
        attachments.push([field, value.length]);
        pieces.push(value);
      } else if (Array.isArray(value) && value.length > 0 && value.every(isBytes)) {
        attachments.push([field, value.map((item) => item.length)]);
        pieces.push(...value);
      } else return true;
      return false;
    });
    body = Object.fromEntries(plain);
  }
  return [Buffer.from(`${JSON.stringify({ ...message, body, attachments })}\n`), ...pieces];
}

/** Puts messages together from chunks of any size. */
export class MessageDecoder<Message> {
  private line: Buffer[] = [];
  private message: Message | null = null;
  private unfilled: Uint8Array[] = [];

  private garbled = false;

  /** After a line that is no JSON, `onGarbled` is called and all else is ignored. */
  constructor(
    private readonly deliver: (message: Message) => void,
    private readonly onGarbled?: () => void,
  ) {}

  push(chunk: Buffer): void {
    let rest = chunk;
    while (rest.length > 0 && !this.garbled) {
      rest = this.message ? this.fill(rest) : this.readLine(rest);
      if (this.message && this.unfilled.length === 0) {
        const { message } = this;
        this.message = null;
        this.deliver(message);
      }
    }
  }

  private readLine(chunk: Buffer): Buffer {
    const end = chunk.indexOf('\n');
    // Copied, since the caller may use the chunk's memory again.
    this.line.push(Buffer.from(end < 0 ? chunk : chunk.subarray(0, end)));
    if (end < 0) return chunk.subarray(chunk.length);
    let message: Message & { body: Record<string, unknown>; attachments?: Attachment[] };
    try {
      message = JSON.parse(Buffer.concat(this.line).toString()) as typeof message;
    } catch {
      this.garbled = true;
      this.onGarbled?.();
      return chunk;
    }
    this.line = [];
    for (const [field, lengths] of message.attachments ?? []) {
      message.body[field] = Array.isArray(lengths) ? lengths.map(this.reserve) : this.reserve(lengths);
    }
    this.message = message;
    return chunk.subarray(end + 1);
  }

  private readonly reserve = (length: number): Uint8Array => {
    const bytes = new Uint8Array(length);
    if (length > 0) this.unfilled.push(bytes);
    return bytes;
  };

  private fill(chunk: Buffer): Buffer {
    const target = this.unfilled[0]!;
    const copied = chunk.copy(target);
    if (copied === target.length) this.unfilled.shift();
    else this.unfilled[0] = target.subarray(copied);
    return chunk.subarray(copied);
  }
}
