import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, STATUS_CODES, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { WebSocketServer, type WebSocket } from 'ws';
import { AppError } from '../../app/base/errors.ts';
import type { Launch } from '../cli/launch-options.ts';
import { screenFile } from '../screen-files.ts';
import { foreignReason, hasToken } from './access.ts';
import type { TabSessions } from './tab-sessions.ts';

const LOOPBACK = '127.0.0.1';
/** The largest that the page sends is an exported picture or table. */
const MOST_MESSAGE_BYTES = 256 * 2 ** 20;
/** A tunnel that dies sends no goodbye, and its page's workers would live on. */
const HEARTBEAT_MS = 30_000;
const MISSING_TOKEN = 'Open the whole address that "trtscope serve" printed, token included.';

export interface ServerOptions extends Launch {
  readonly port: number;
}

export interface RunningServer {
  readonly url: string;
  close(): Promise<void>;
}

export async function startServer({ port, model, prepare }: ServerOptions): Promise<RunningServer> {
  const token = randomBytes(24).toString('base64url');
  let sessions: Promise<TabSessions> | undefined;
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MOST_MESSAGE_BYTES });

  const server = createServer((request, response) => servePage(request, response, token));

  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    const url = parseUrl(request);
    const status = foreignReason(request)
      ? 403
      : url?.pathname !== '/api'
        ? 404
        : hasToken(url, token)
          ? null
          : 401;
    if (status)
      return void socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
    const tab = url?.searchParams.get('tab') ?? randomUUID();
    sockets.handleUpgrade(request, socket, head, async (page) => {
      page.pause();
      // Most of the program is behind this import. It loads while the browser compiles the page.
      sessions ??= import('./tab-sessions.ts').then((tabs) => new tabs.TabSessions({ model, prepare }));
      const loaded = await sessions;
      if (page.readyState === page.OPEN) attach(page, loaded, tab);
      page.resume();
    });
  });

  try {
    await once(server.listen(port, LOOPBACK), 'listening');
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code === 'EADDRINUSE' ? 'is in use' : 'may not be used';
    throw new AppError(
      'port-unavailable',
      `Port ${port} ${cause}. Choose another with --port; 0 takes any free one.`,
    );
  }

  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      const pages = [...sockets.clients].map((page) => once(page, 'close'));
      for (const page of sockets.clients) page.terminate();
      server.closeAllConnections();
      await Promise.all([...pages, once(server.close(), 'close')]);
      (await sessions)?.close();
    },
  };
}

function parseUrl(request: IncomingMessage): URL | null {
  return URL.parse(request.url ?? '', `http://${LOOPBACK}`);
}

/** Scripts, styles and fonts need no token: they are the same for everyone, and the page's tags cannot carry one. */
function servePage(request: IncomingMessage, response: ServerResponse, token: string): void {
  const refuse = (status: number, reason: string) => {
    response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8' }).end(`${reason}\n`);
  };
  const foreign = foreignReason(request);
  if (foreign) return refuse(403, foreign);
  if (request.method !== 'GET' && request.method !== 'HEAD') return refuse(405, 'Only GET is answered.');
  const url = parseUrl(request);
  const file = url && screenFile(url.pathname);
  if (url && (!file || file.isPage) && !hasToken(url, token)) return refuse(401, MISSING_TOKEN);
  if (!file) return refuse(404, 'There is no such file.');
  response.writeHead(200, { ...file.headers, 'Content-Length': file.body.length }).end(file.body);
}

function attach(page: WebSocket, sessions: TabSessions, tab: string): void {
  const connection = sessions.connect(tab, (message) => page.send(message));
  connection.signal.addEventListener('abort', () => page.terminate());
  let unanswered = 0;
  const heartbeat = setInterval(() => (++unanswered > 2 ? page.terminate() : page.ping()), HEARTBEAT_MS);
  page.on('pong', () => (unanswered = 0));
  page.on('message', (data: Buffer) => {
    if (!connection.receive(data.toString())) page.close(1008, 'Not a trtscope message');
  });
  // A message over the limit or a broken frame: ws then closes the socket, which the page reports.
  page.on('error', (error) => console.error(`A page's connection failed: ${error.message}`));
  page.on('close', () => {
    clearInterval(heartbeat);
    connection.close();
  });
}
