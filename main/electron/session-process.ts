/** Electron's end of `session.worker.ts`. */
import { AppError } from '../../app/base/errors.ts';
import { describeCrash } from '../../app/base/process/outcome.ts';
import { WorkerProcess } from '../../app/base/process/worker-process.ts';
import type { Host } from '../../app/session/api/host.ts';
import type { FileRequest, MenuSpec } from '../../app/session/api/session.ts';

export interface SessionStart {
  readonly argv: readonly string[];
  readonly isDevelopment: boolean | undefined;
}

export type ToSession =
  | { readonly text: string }
  | { readonly dialog: number; readonly path: string | null }
  | { readonly pageGone: true };

export type FromSession =
  | { readonly text: Uint8Array }
  | { readonly menus: readonly MenuSpec[] }
  | { readonly dialog: number; readonly request: FileRequest };

export function startSession(host: Required<Omit<Host, 'model'>> & { send(message: string): void }) {
  const child = new WorkerProcess({
    name: 'session',
    notStarted: (reason) => new AppError('no-worker', `Its Node.js did not start: ${reason}.`),
  });
  const post = (message: ToSession) => child.post('message', message);
  const onEvent = async (event: unknown) => {
    const said = event as FromSession;
    if ('text' in said) host.send(new TextDecoder().decode(said.text));
    else if ('menus' in said) host.setMenus(said.menus);
    else post({ dialog: said.dialog, path: await host.chooseFile(said.request) });
  };
  const start: SessionStart = { argv: process.argv, isDevelopment: process.defaultApp };
  const outcome = child.send('start', start, { onEvent, onOutput: (line) => console.error(line) });
  return {
    post,
    close: () => child.letGo(),
    /** How the process ended, as in "crashed (SIGKILL)". Rejects if it could not start. */
    ended: outcome.then(({ crash }) => describeCrash(crash!)),
  };
}
