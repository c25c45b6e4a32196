/** The window's session, on a stock Node: Electron's main process must stay free, and dies of a 2 GiB allocation. */
import { toFailure } from '../../app/base/errors.ts';
import { endWithParent, listen, reply } from '../../app/base/process/inside-worker.ts';
import type { Host } from '../../app/session/api/host.ts';
import type { Connection } from '../../app/session/connection.ts';
import { Session } from '../../app/session/session.ts';
import { parseDesktopArguments, readLaunch } from '../cli/launch-options.ts';
import { adopt } from './invocation.ts';
import type { FromSession, SessionStart, ToSession } from './session-process.ts';

const tell = (body: FromSession) => reply({ type: 'event', body });
const openDialogs: ((path: string | null) => void)[] = [];
let session: Session | undefined;
let connection: Connection | null = null;

async function start({ invocation, position }: SessionStart): Promise<void> {
  adopt(invocation);
  const command = await parseDesktopArguments(invocation.argv, invocation.isDevelopment);
  tell({ modelCount: command.args.length });
  const { model, prepare } = await readLaunch(command, command.args[position]);
  const host: Host = {
    model,
    setMenus: (menus) => tell({ menus }),
    chooseFile: (request) =>
      new Promise((resolve) => tell({ request, dialog: openDialogs.push(resolve) - 1 })),
  };
  session = new Session(host, prepare);
}

const connect = () => session!.connect((text) => tell({ text: Buffer.from(text) }));

/** The session waits for the page that a reload brings. */
function disconnect(): void {
  connection?.close();
  connection = null;
}

function receive(message: ToSession): void {
  // Connecting on the page's first message means that nothing is sent before it listens.
  if ('text' in message) (connection ??= connect()).receive(message.text);
  else if ('dialog' in message) openDialogs[message.dialog]!(message.path);
  else disconnect();
}

let started: Promise<void> | undefined;
endWithParent();
listen(
  ({ body }) => {
    if (started) return void started.then(() => receive(body as ToSession));
    // The first request is never answered unless it fails. Its events are all that the session has to say.
    started = new Promise((resolve) =>
      start(body as SessionStart).then(resolve, (error: unknown) =>
        reply({ type: 'failure', failure: toFailure(error) }),
      ),
    );
  },
  () => void session?.close(),
);
