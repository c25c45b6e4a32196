import { existsSync } from 'node:fs';
import { chromium } from '@playwright/test';
import { findChromium } from '../../e2e/support/chromium.js';
import { run, SetupError, signal, step, works } from './steps.js';

const failure = 'The tests need Chromium: install it, or set CHROMIUM to the path of a Chromium or Chrome.';
const DOWNLOAD_LIMIT_MS = 5 * 60 * 1000;

function download() {
  const command = ['node_modules/@playwright/test/cli.js', 'install', 'chromium'];
  return run(process.execPath, command, { failure, timeout: DOWNLOAD_LIMIT_MS });
}

/** Only where that asks for no password. */
async function installDebianPackage() {
  const asRoot = process.getuid?.() === 0 ? ['env'] : ['sudo', '-n', 'env'];
  const [command, ...prefix] = [...asRoot, 'DEBIAN_FRONTEND=noninteractive', 'apt-get'];
  if (!works(command, ...prefix, '--version')) throw new SetupError(failure);
  // One unreachable source fails an update whose other lists are enough.
  await run(command, [...prefix, 'update'], { failure }).catch(() => signal.throwIfAborted());
  const packages = ['chromium', 'fonts-liberation'];
  await run(command, [...prefix, 'install', '-y', '--no-install-recommends', ...packages], { failure });
}

export async function ensureChromium() {
  // Playwright's own build lacks its system libraries on a bare machine, so it is tried before it is trusted.
  const downloadWorks = () =>
    existsSync(chromium.executablePath()) && works(chromium.executablePath(), '--version');
  if (findChromium() || downloadWorks()) return;
  await step("Fetching Playwright's Chromium", download).catch(() => {});
  if (!downloadWorks()) await step("Installing Debian's Chromium", installDebianPackage);
}
