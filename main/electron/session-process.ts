/** Electron's end of `session.worker.ts`. */
import { AppError } from '../../app/base/errors.ts';
import { describeCrash } from '../../app/base/process/outcome.ts';
import { WorkerProcess } from '../../app/base/process/worker-process.ts';
import type { Host } from '../../app/session/api/host.ts';
import type { FileRequest, MenuSpec } from '../../app/session/api/session.ts';
import type { Invocation } from './invocation.ts';

export interface SessionStart {
  readonly invocation: Invocation;
  /** Which of the invocation's models this session opens, from 0. */
  readonly position: number;
}

export type ToSession =
  | { readonly text: string }
  | { readonly dialog: number; readonly path: string | null }
  | { readonly pageGone: true };

export type FromSession =
  | { readonly text: Uint8Array }
  | { readonly modelCount: number }
  | { readonly menus: readonly MenuSpec[] }
  | { readonly dialog: number; readonly request: FileRequest };

interface SessionHost extends Required<Omit<Host, 'model'>> {
  send(message: string): void;
  /** Only the session can tell models from the values of options. */
  onModelCount(count: number): void;
}

export function startSession(start: SessionStart, host: SessionHost) {
  const child = new WorkerProcess({
    name: 'session',
    notStarted: (reason) => new AppError('no-worker', `Its Node.js did not start: ${reason}.`),
  });
  const post = (message: ToSession) => child.post('message', message);
  const onEvent = async (event: unknown) => {
    const said = event as FromSession;
    if ('text' in said) host.send(new TextDecoder().decode(said.text));
    else if ('menus' in said) host.setMenus(said.menus);
    else if ('modelCount' in said) host.onModelCount(said.modelCount);
    else post({ dialog: said.dialog, path: await host.chooseFile(said.request) });
  };
  const outcome = child.send('start', start, { onEvent, onOutput: (line) => console.error(line) });
  return {
    post,
    close: () => child.letGo(),
    /** How the process ended, as in "crashed (SIGKILL)". Rejects if it could not start. */
    ended: outcome.then(({ crash }) => describeCrash(crash!)),
  };
}
