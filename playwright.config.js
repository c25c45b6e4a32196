import { defineConfig } from '@playwright/test';
import { findChromium } from './e2e/support/chromium.js';

export default defineConfig({
  testDir: 'e2e',
  // The *.test.ts files there are Vitest's.
  testMatch: '**/*.spec.ts',
  globalSetup: './scripts/before-tests.js',
  // Each test runs a browser, a server and TensorRT's worker: one at a time suits a machine with two cores.
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  use: {
    viewport: { width: 1280, height: 720 },
    colorScheme: 'light',
    reducedMotion: 'reduce',
    actionTimeout: 30_000,
    screenshot: 'only-on-failure',
    launchOptions: { executablePath: findChromium() },
  },
});
