/** The worker process: stock Node, the addon and one TensorRT. It answers one request at a time. */
import { readSync, writeFileSync } from 'node:fs';
import { toFailure } from '../../../base/errors.ts';
import {
  encodeMessage,
  MessageDecoder,
  REPLY_FD,
  REQUEST_FD,
  type Reply,
  type Request,
} from '../library/messages.ts';
import type { Toolchain } from '../library/toolchain.ts';
import type { WorkerContext } from './context.ts';
import { openLibrary } from './open-library.ts';
import { requests } from './requests.ts';

type Handler = (params: unknown, context: WorkerContext) => unknown;

let context: WorkerContext | null = null;
const cleanUps: (() => void)[] = [];

function send(reply: Reply): void {
  const pieces = encodeMessage(reply);
  if (context) context.addon.send(pieces);
  else for (const piece of pieces) writeFileSync(REPLY_FD, piece);
}

function open(toolchain: Toolchain): WorkerContext {
  return {
    ...openLibrary(toolchain),
    toolchain,
    stage: (stage) => send({ type: 'stage', stage }),
    emit: (body) => send({ type: 'event', body }),
    defer: (cleanUp) => cleanUps.push(cleanUp),
  };
}

async function answer({ name, body }: Request): Promise<void> {
  try {
    if (context) {
      const handler = (requests as Record<string, unknown>)[name] as Handler;
      send({ type: 'result', body: await handler(body, context) });
    } else {
      context = open(body as Toolchain);
      send({ type: 'result', body: context.library });
    }
  } catch (error) {
    send({ type: 'failure', failure: toFailure(error) });
  }
  for (const cleanUp of cleanUps.splice(0).reverse()) cleanUp();
  send({ type: 'idle' });
}

// Ctrl+C reaches the whole process group. Dying of it here would be reported as a crash of TensorRT.
process.on('SIGINT', () => {});

const inbox: Request[] = [];
const decoder = new MessageDecoder<Request>((request) => inbox.push(request));
const chunk = Buffer.allocUnsafe(1 << 20);

function readChunk(): number {
  for (;;) {
    try {
      return readSync(REQUEST_FD, chunk);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EINTR') return 0;
    }
  }
}

for (let length; (length = readChunk()) > 0;) {
  decoder.push(chunk.subarray(0, length));
  for (const request of inbox.splice(0)) await answer(request);
}
// The parent has gone. TensorRT's static destructors have nothing to save, and some of them crash.
process.kill(process.pid, 'SIGKILL');
