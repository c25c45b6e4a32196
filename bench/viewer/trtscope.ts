import type { Page } from '@playwright/test';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startServer, type Server } from '../../e2e/support/server.ts';
import { peakMemory, withPage } from './browser.ts';
import { timeUntilClickAnswered } from './first-click.ts';

const LONGEST_CHECK_MS = 300_000;
const TRTSCOPE = {
  titles: '.react-flow__node[aria-current=false]:not([aria-label^=Input]) > div > div:first-child',
  details: '[aria-label=Inspector]',
};

export async function withFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), 'trtscope-bench-'));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

interface Session {
  readonly page: Page;
  /** Starts `trtscope serve`, and returns the milliseconds until it answers a click. */
  open(): Promise<number>;
  /** Waits for TensorRT's verdict. */
  checked(): Promise<void>;
  /** Of the browser and the server, without TensorRT's process. */
  peakMemory(work: () => Promise<unknown>): Promise<number>;
}

export function withTrtscope<Result>(
  model: string,
  work: (session: Session) => Promise<Result>,
  checkout?: string,
): Promise<Result> {
  return withFolder((folder) =>
    withPage(async (page, browser) => {
      const servers: Server[] = [];
      const pids: number[] = [];
      const start = async () => {
        const server = await startServer({ cwd: folder, configDir: folder, args: [model], checkout });
        servers.push(server);
        pids.push(server.pid);
        return server.url;
      };
      const verdict = page.locator('[aria-label=Verdict][aria-busy=false]');
      try {
        return await work({
          page,
          open: () => timeUntilClickAnswered(page, TRTSCOPE, start),
          checked: () => verdict.waitFor({ timeout: LONGEST_CHECK_MS }),
          peakMemory: (measured) => peakMemory(browser, pids, measured),
        });
      } finally {
        for (const server of servers) await server.stop();
      }
    }),
  );
}

export function openInTrtscope(model: string, checkout?: string): Promise<number> {
  return withTrtscope(model, (session) => session.open(), checkout);
}

/** From the start until the verdict is on screen, in MB. */
export function memoryOfTrtscope(model: string): Promise<number> {
  return withTrtscope(model, (session) => session.peakMemory(() => session.open().then(session.checked)));
}
