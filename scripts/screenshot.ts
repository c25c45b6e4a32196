// Takes the manual's pictures of the samples: `npx tsx scripts/screenshot.ts [PICTURE...] [--dark]`, after `npm run build`.
import { chromium, type Page } from '@playwright/test';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { findChromium } from '../e2e/support/chromium.js';
import { startServer } from '../e2e/support/server.ts';
import { runCli } from '../e2e/testing/run-cli.ts';

const CHECK_TIMEOUT_MS = 300_000;

interface Picture {
  readonly sample: RegExp;
  arrange?(page: Page): Promise<void>;
}

const press = (page: Page, name: string | RegExp) => page.getByRole('button', { name }).first().click();

const PICTURES: Record<string, Picture> = {
  screenshot: { sample: /Quantised/ },
  declare: {
    sample: /Object detector/,
    async arrange(page) {
      await page.keyboard.press('n');
      await page.keyboard.press('n');
      await press(page, 'Declare outputs');
      const form = page.getByRole('form', { name: 'Declaration' });
      await form.getByLabel('Shape').fill('in1[0], 4');
      await form.getByText('100, 4]').last().waitFor();
    },
  },
  report: {
    sample: /Object detector/,
    async arrange(page) {
      const { stdout: samples } = await runCli(['samples']);
      await runCli(['check', join(samples.trim(), 'detector.onnx'), '--build', '--html', 'check.html'], {
        cwd: folder,
      });
      await page.setViewportSize({ width: 1100, height: 720 });
      await page.goto(pathToFileURL(join(folder, 'check.html')).href);
    },
  },
  values: {
    sample: /Sensor model/,
    async arrange(page) {
      await page.getByRole('tab', { name: 'Values' }).click();
      await press(page, 'Run the model');
      await press(page, 'Compare with its FP16 form');
      await press(page, /and FP16 ends at/);
      await page.getByText('Culprit 1').waitFor();
    },
  },
  precision: {
    sample: /Sensor model/,
    async arrange(page) {
      await press(page, 'Convert and measure');
      await page.getByRole('button', { name: /block\.3\/down/ }).click({ timeout: CHECK_TIMEOUT_MS });
      await page.getByLabel('Target').scrollIntoViewIfNeeded();
    },
  },
  export: {
    sample: /Image classifier/,
    async arrange(page) {
      await press(page, 'Export engine');
      await page.getByLabel('Save to').fill('~/classifier.engine');
    },
  },
};

const { values, positionals } = parseArgs({ options: { dark: { type: 'boolean' } }, allowPositionals: true });
const folder = mkdtempSync(join(tmpdir(), 'trtscope-screenshot-'));
const server = await startServer({ cwd: folder, configDir: folder, args: [] });
const browser = await chromium.launch({ executablePath: findChromium() });
try {
  for (const [name, { sample, arrange }] of Object.entries(PICTURES)) {
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    const page = await browser.newPage({
      viewport: { width: 1440, height: 860 },
      // Only the README's picture is worth the bytes of a sharper one.
      deviceScaleFactor: name === 'screenshot' ? 1.5 : 1,
      colorScheme: values.dark ? 'dark' : 'light',
      reducedMotion: 'reduce',
    });
    await page.goto(server.url);
    await press(page, sample);
    await page.locator('[aria-label=Verdict][aria-busy=false]').waitFor({ timeout: CHECK_TIMEOUT_MS });
    await page.locator('.react-flow__node').first().waitFor();
    // Panels that work on after the verdict, such as the offer of a fix, show a progress bar meanwhile.
    await page.getByRole('progressbar').first().waitFor({ state: 'detached' });
    await arrange?.(page);
    await page.mouse.move(0, 0);
    const path = fileURLToPath(new URL(`../docs/images/${name}.png`, import.meta.url));
    await page.screenshot({ path });
    await page.close();
    console.log(`Wrote ${path}`);
  }
} finally {
  await browser.close();
  await server.stop();
  rmSync(folder, { recursive: true, force: true });
}
