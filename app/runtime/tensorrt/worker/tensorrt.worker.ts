/** The worker process: stock Node, the addon and one TensorRT. The addon's own thread ends it with its parent. */
import { reply, serve, writeRepliesWith } from '../../../base/process/inside-worker.ts';
import type { Toolchain } from '../library/toolchain.ts';
import type { WorkerContext } from './context.ts';
import { openLibrary } from './open-library.ts';
import { requests } from './requests.ts';

type Handler = (params: unknown, context: WorkerContext) => unknown;

let context: WorkerContext | null = null;
const cleanUps: (() => void)[] = [];

function open(toolchain: Toolchain): WorkerContext {
  const { addon, library } = openLibrary(toolchain);
  writeRepliesWith((pieces) => addon.send(pieces));
  return {
    addon,
    library,
    toolchain,
    stage: (stage) => reply({ type: 'stage', stage }),
    emit: (body) => reply({ type: 'event', body }),
    defer: (cleanUp) => cleanUps.unshift(cleanUp),
  };
}

serve(
  ({ name, body }) =>
    context
      ? ((requests as Record<string, unknown>)[name] as Handler)(body, context)
      : (context = open(body as Toolchain)).library,
  () => cleanUps.splice(0).forEach((cleanUp) => cleanUp()),
);
