import { existsSync } from 'node:fs';
import { chromium } from '@playwright/test';
import { findChromium } from '../../e2e/support/chromium.js';
import { run, SetupError, signal, step, works } from './steps.js';

const failure = [
  'The browser tests need Chromium. Set CHROMIUM to the path of a Chromium or Chrome, or install one:',
  '  sudo apt-get install chromium fonts-liberation   # on Debian',
  '  npx playwright install --with-deps chromium      # on other systems',
].join('\n');
const DOWNLOAD_LIMIT_MS = 5 * 60 * 1000;

function download() {
  const command = ['node_modules/@playwright/test/cli.js', 'install', 'chromium'];
  return run(process.execPath, command, { failure, timeout: DOWNLOAD_LIMIT_MS });
}

async function installDebianPackage() {
  const options = { failure, env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
  // One unreachable source fails an update whose other lists are enough.
  await run('apt-get', ['update'], options).catch(() => signal.throwIfAborted());
  await run('apt-get', ['install', '-y', '--no-install-recommends', 'chromium', 'fonts-liberation'], options);
}

export async function ensureChromium() {
  // Playwright's own build lacks its system libraries on a bare machine, so it is tried before it is trusted.
  const downloadWorks = () =>
    existsSync(chromium.executablePath()) && works(chromium.executablePath(), '--version');
  if (findChromium() || downloadWorks()) return;
  await step("Fetching Playwright's Chromium", download).catch(() => {});
  if (downloadWorks()) return;
  // Root, as in a container, needs nobody's leave. Other users get the command, and decide for themselves.
  if (process.getuid?.() !== 0 || !works('apt-get', '--version')) throw new SetupError(failure);
  await step("Installing Debian's Chromium", installDebianPackage);
}
