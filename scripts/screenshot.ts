// Takes the README's picture: `npx tsx scripts/screenshot.ts [MODEL] [--dark]`, after `npm run build`.
import { chromium } from '@playwright/test';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { findChromium } from '../e2e/support/chromium.js';
import { startServer } from '../e2e/support/server.ts';

const OUTPUT = fileURLToPath(new URL('../docs/images/screenshot.png', import.meta.url));
const CHECK_TIMEOUT_MS = 300_000;

const { values, positionals } = parseArgs({ options: { dark: { type: 'boolean' } }, allowPositionals: true });
const models = positionals.slice(0, 1).map((path) => resolve(path));
const folder = mkdtempSync(join(tmpdir(), 'trtscope-screenshot-'));
const server = await startServer({ cwd: folder, configDir: folder, args: models });
try {
  const browser = await chromium.launch({ executablePath: findChromium() });
  const page = await browser.newPage({
    viewport: { width: 1440, height: 860 },
    deviceScaleFactor: 1.5,
    colorScheme: values.dark ? 'dark' : 'light',
    reducedMotion: 'reduce',
  });
  await page.goto(server.url);
  if (models.length === 0) await page.getByRole('button', { name: /Quantised/ }).click();
  await page.locator('[aria-label=Verdict][aria-busy=false]').waitFor({ timeout: CHECK_TIMEOUT_MS });
  await page.locator('.react-flow__node').first().waitFor();
  await page.mouse.move(0, 0);
  // Panels that work on after the verdict, such as the offer of a fix, show a progress bar meanwhile.
  await page.waitForFunction('!document.querySelector("[role=progressbar]")');
  await page.screenshot({ path: OUTPUT });
  await browser.close();
  console.log(`Wrote ${OUTPUT}`);
} finally {
  await server.stop();
  rmSync(folder, { recursive: true, force: true });
}
