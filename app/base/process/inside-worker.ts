/** The worker's end of `WorkerProcess`. */
import { writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { Worker } from 'node:worker_threads';
import { toFailure } from '../errors.ts';
import { encodeMessage, MessageDecoder, REPLY_FD, REQUEST_FD, type Reply, type Request } from './messages.ts';

/** How long a worker whose parent has gone may take to clean up. */
const LAST_MS = 1000;

let write = (pieces: Uint8Array[]) => pieces.forEach((piece) => writeFileSync(REPLY_FD, piece));

/** For a worker whose native threads write replies too, under a lock of their own. */
export function writeRepliesWith(writer: typeof write): void {
  write = writer;
}

export function reply(message: Reply): void {
  write(encodeMessage(message));
}

/** Not by `process.exit`: a native library's destructors have nothing to save, and some of them crash. */
function die(): void {
  process.kill(process.pid, 'SIGKILL');
}

export function listen(onRequest: (request: Request) => void, onParentGone = die): void {
  // Ctrl+C and a closed terminal reach the whole process group. Dying of them here would be reported as a crash.
  for (const name of ['SIGINT', 'SIGHUP']) process.on(name, () => {});
  const decoder = new MessageDecoder(onRequest);
  new Socket({ fd: REQUEST_FD, writable: false })
    .on('data', (chunk) => decoder.push(chunk))
    .on('error', () => {})
    .on('close', () => onParentGone());
}

/** Answers each request with what `handle` returns. `cleanUp` runs after that, so the caller does not wait for it. */
export function serve(handle: (request: Request) => unknown, cleanUp?: () => void): void {
  listen(async (request) => {
    try {
      reply({ type: 'result', body: await handle(request) });
    } catch (error) {
      reply({ type: 'failure', failure: toFailure(error) });
    }
    cleanUp?.();
    reply({ type: 'idle' });
  });
}

/** A busy worker does not notice that its parent has gone, so another thread waits for that. */
export function endWithParent(): void {
  const watch = `new (require('node:net').Socket)({ fd: 0, writable: false })
    .on('error', () => {})
    .on('close', () => setTimeout(() => process.kill(process.pid, 'SIGKILL'), ${LAST_MS}))
    .resume();`;
  new Worker(watch, { eval: true }).unref();
}
