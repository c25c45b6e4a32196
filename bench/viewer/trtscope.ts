import type { Page } from '@playwright/test';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startServer, type Server } from '../../e2e/support/server.ts';
import { peakMemory, timeUntilDrawn, withPage } from './browser.ts';

const LONGEST_CHECK_MS = 300_000;

export async function withFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), 'trtscope-bench-'));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function watchMark(message: string): void {
  new PerformanceObserver((marks) => {
    if (marks.getEntriesByName('graph-drawn').length > 0) console.log(message);
  }).observe({ type: 'mark' });
}

interface Session {
  readonly page: Page;
  /** Starts `trtscope serve`, and returns the milliseconds until the graph is drawn. */
  open(): Promise<number>;
  /** Waits for TensorRT's verdict. */
  checked(): Promise<void>;
  /** Of the browser and the server, without TensorRT's process. */
  peakMemory(work: () => Promise<unknown>): Promise<number>;
}

export function withTrtscope<Result>(
  model: string,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  return withFolder((folder) =>
    withPage(async (page, browser) => {
      const servers: Server[] = [];
      const pids: number[] = [];
      const start = async () => {
        const server = await startServer({ cwd: folder, configDir: folder, args: [model] });
        servers.push(server);
        pids.push(server.pid);
        return server.url;
      };
      const verdict = page.locator('[aria-label=Verdict][aria-busy=false]');
      try {
        return await work({
          page,
          open: () => timeUntilDrawn(page, watchMark, start),
          checked: () => verdict.waitFor({ timeout: LONGEST_CHECK_MS }),
          peakMemory: (measured) => peakMemory(browser, pids, measured),
        });
      } finally {
        for (const server of servers) await server.stop();
      }
    }),
  );
}

/** Milliseconds until the graph is drawn, and until the panels stand around it and it answers the mouse. */
export function openInTrtscope(model: string): Promise<{ drawn: number; whole: number }> {
  return withTrtscope(model, async ({ open, page }) => {
    const drawn = await open();
    const since = performance.now();
    await page.waitForFunction(() => document.querySelector('.react-flow__node'));
    return { drawn, whole: drawn + performance.now() - since };
  });
}

/** From the start until the verdict is on screen, in MB. */
export function memoryOfTrtscope(model: string): Promise<number> {
  return withTrtscope(model, (session) => session.peakMemory(() => session.open().then(session.checked)));
}
