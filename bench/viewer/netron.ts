import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { LOOPBACK, withPage } from './browser.ts';
import { timeUntilClickAnswered } from './first-click.ts';

/** Netron's body has the class `default` once it shows a graph. */
const NETRON = { titles: 'body.default .graph-node .node-item-type > text', details: '#sidebar-content' };

async function unusedPort(): Promise<number> {
  const holder = createServer();
  await once(holder.listen(0, LOOPBACK), 'listening');
  const { port } = holder.address() as AddressInfo;
  await new Promise((resolve) => holder.close(resolve));
  return port;
}

export function openInNetron(program: string, model: string): Promise<number> {
  return withPage(async (page) => {
    const port = await unusedPort();
    const url = `http://${LOOPBACK}:${port}/`;
    // Without it, Netron waits for a click on its cookie notice.
    await page.context().addCookies([{ name: 'consent', value: '1', url }]);
    const running = new AbortController();
    try {
      return await timeUntilClickAnswered(page, NETRON, async () => {
        const options = { stdio: 'ignore', signal: running.signal } as const;
        const server = spawn(program, [model, '--host', LOOPBACK, '--port', String(port)], options);
        let failure: Error | null = null;
        server.on('error', (error) => (failure = error));
        const answers = () => fetch(url, { method: 'HEAD' }).then(Boolean, () => false);
        while (!(await answers())) {
          if (failure || server.exitCode !== null) {
            throw new Error(`"${program}" did not start. Install it with: pip install netron`, {
              cause: failure,
            });
          }
          await sleep(10);
        }
        return url;
      });
    } finally {
      running.abort();
    }
  });
}
