/** A fresh headless Chromium for each measurement, the same for both viewers. */
import { chromium, type Browser, type Page } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { findChromium } from '../../e2e/support/chromium.js';

export const LOOPBACK = '127.0.0.1';
const IDLE = { sampleMs: 500, cpuSeconds: 0.02, mostSamples: 40 };
const MEMORY_SAMPLE_MS = 400;

/** Chromium spends seconds of CPU on its own start, which is neither viewer's doing. */
async function untilIdle(browser: Browser): Promise<void> {
  const session = await browser.newBrowserCDPSession();
  for (let sample = 0, before = -Infinity; sample < IDLE.mostSamples; sample++) {
    const { processInfo } = await session.send('SystemInfo.getProcessInfo');
    const spent = processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);
    if (Math.abs(spent - before) <= IDLE.cpuSeconds) return;
    before = spent;
    await sleep(IDLE.sampleMs);
  }
}

export async function withPage<Result>(
  work: (page: Page, browser: Browser) => Promise<Result>,
): Promise<Result> {
  const browser = await chromium.launch({
    executablePath: findChromium(),
    // No name resolves, so nothing that a viewer reports leaves the machine.
    args: ['--disable-gpu', `--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE ${LOOPBACK}`],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 1600, height: 1000 } });
    // tsx wraps named functions in a helper, also those that are sent to the page.
    await page.addInitScript('globalThis.__name = (value) => value;');
    await untilIdle(browser);
    return await work(page, browser);
  } finally {
    await browser.close();
  }
}

function proportionalMegabytes(pid: number): number {
  try {
    return (
      Number(/^Pss:\s*(\d+) kB/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1] ?? 0) * 1024e-6
    );
  } catch (error) {
    // Chromium starts and ends helper processes as it goes.
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return 0;
    throw error;
  }
}

/** The most memory that all of the browser's processes and `others` held together while `work` ran, in MB. */
export async function peakMemory(browser: Browser, others: readonly number[], work: () => Promise<unknown>) {
  const session = await browser.newBrowserCDPSession();
  const sample = async () => {
    const { processInfo } = await session.send('SystemInfo.getProcessInfo');
    return [...processInfo.map(({ id }) => id), ...others].reduce(
      (sum, pid) => sum + proportionalMegabytes(pid),
      0,
    );
  };
  const done = work().then(() => true);
  let peak = 0;
  while (!(await Promise.race([done, sleep(MEMORY_SAMPLE_MS, false)]))) peak = Math.max(peak, await sample());
  return Math.max(peak, await sample());
}
