// The global set-up of Vitest and Playwright. Workers, the command line and the page all run from dist/.
import { ensureBundle } from './setup/bundle.js';
import { settle } from './setup/steps.js';

async function bundle() {
  if (!(await settle(ensureBundle()))) throw new Error('The tests cannot run without the bundle.');
}

/** Vitest passes its project, which runs tests again in watch mode. Playwright passes its configuration. */
export default async function beforeTests(runner) {
  runner.onTestsRerun?.(bundle);
  await bundle();
}
