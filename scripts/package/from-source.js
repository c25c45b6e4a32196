// An install from a git URL holds only sources, and so does a clone that was never set up.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import {
  filesUnder,
  fingerprint,
  inDraft,
  npm,
  publish,
  root,
  run,
  say,
  settle,
  step,
} from '../setup/steps.js';

/** `cacheDir` of app/base/paths.ts, which cannot be imported until TypeScript's loader is installed. */
function buildsFolder() {
  const base = process.env[process.platform === 'win32' ? 'LOCALAPPDATA' : 'XDG_CACHE_HOME'];
  return resolve(
    process.env.TRTSCOPE_CACHE_DIR ||
      join(base && isAbsolute(base) ? base : join(homedir(), '.cache'), 'trtscope'),
    'builds',
  );
}

/** An installed package may be read-only and shared, so it is built in a copy. npm packs no lock file. */
async function copyOfSources() {
  const { files } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const sources = [
    'package.json',
    ...files.filter((path) => !path.startsWith('!') && existsSync(join(root, path))),
  ];
  const copy = join(buildsFolder(), fingerprint(filesUnder(...sources)));
  if (existsSync(copy)) return copy;
  say(`This trtscope was installed from its sources. It is built once, in ${copy}.`);
  const made = inDraft(buildsFolder(), async (draft) => {
    const cwd = join(draft, 'trtscope');
    for (const path of sources) cpSync(join(root, path), join(cwd, path), { recursive: true });
    const lock = npm('install', '--package-lock-only', '--ignore-scripts', '--no-audit', '--no-fund');
    const failure = 'npm could not resolve the dependencies; check the network and try again.';
    await step('Resolving npm packages', () => run(...lock, { cwd, failure }));
    publish(cwd, copy);
  });
  if (!(await settle(made))) process.exit(3);
  return copy;
}

/** Returns the folder that holds the built package. */
export async function buildFromSource() {
  const folder = existsSync(join(root, 'package-lock.json')) ? root : await copyOfSources();
  const finished = join(folder, 'dist', 'set-up');
  if (folder === root || !existsSync(finished)) {
    const { status } = spawnSync(process.execPath, [join(folder, 'scripts/setup.js')], {
      stdio: ['ignore', 2, 2],
    });
    if (status !== 0) process.exit(status === 1 ? 3 : (status ?? 130));
    writeFileSync(finished, '');
  }
  return folder;
}
