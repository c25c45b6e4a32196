import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{app,main,renderer,scripts,e2e}/**/*.test.{ts,tsx,js}'],
    globalSetup: ['scripts/before-tests.js'],
    setupFiles: ['e2e/testing/isolate-settings.ts'],
    // Many tests start the real TensorRT in a child process, on machines with two cores.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
