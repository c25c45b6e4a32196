// Electron's npm package holds no binary. Its own script downloads one, from GitHub or from ELECTRON_MIRROR.
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, SetupError, signal, step } from './steps.js';

const folder = join(root, 'node_modules', 'electron');
const failedMark = join(folder, 'download-failed');

/** Behind a firewall the download fails slowly, so it is not tried again at every start. */
const RETRY_MS = 24 * 3600 * 1000;
const TIME_LIMIT_MS = 10 * 60 * 1000;

export async function ensureElectron() {
  const { DISPLAY, WAYLAND_DISPLAY, ELECTRON_SKIP_BINARY_DOWNLOAD } = process.env;
  const hasDisplay = process.platform !== 'linux' || DISPLAY || WAYLAND_DISPLAY;
  if (!hasDisplay || ELECTRON_SKIP_BINARY_DOWNLOAD || existsSync(join(folder, 'path.txt'))) return;
  if (Date.now() - (statSync(failedMark, { throwIfNoEntry: false })?.mtimeMs ?? 0) < RETRY_MS) return;
  try {
    const options = { failure: '', timeout: TIME_LIMIT_MS };
    await step('Fetching Electron', () => run(process.execPath, [join(folder, 'install.js')], options));
  } catch {
    if (!signal.aborted) writeFileSync(failedMark, '');
    throw new SetupError(
      'Electron could not be downloaded, so a browser shows the app; "node node_modules/electron/install.js" tries again.',
    );
  }
}
