// `npm run dev [-- ARGUMENTS]`: `npm start` with source maps, bundled again whenever a source file is saved.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { ensureBundle } from './setup/bundle.js';
import { ensureDependencies } from './setup/dependencies.js';
import { root, say, settle } from './setup/steps.js';

/** An editor's save, or a checkout, is several changes in a row. */
const SETTLING_MS = 100;

let app = null;
let changed = true;

async function restart() {
  if (app?.kill()) await once(app, 'exit');
  app = spawn(process.execPath, [join(root, 'bin/trtscope.js'), ...process.argv.slice(2)], {
    cwd: process.env.INIT_CWD,
    stdio: 'inherit',
    // In the environment, so that workers get it too.
    env: { ...process.env, NODE_OPTIONS: `--enable-source-maps ${process.env.NODE_OPTIONS ?? ''}` },
  });
}

async function update() {
  const halves = await ensureBundle({ development: true });
  if (!app || halves.includes('node')) await restart();
  else if (halves.length > 0) say('Reload the page to see the change.');
}

if (!(await settle(ensureDependencies()))) process.exit(1);
const { tensorrtTasks } = await import('./setup/tensorrt.js');
await settle(...tensorrtTasks());

for (const folder of ['app', 'main', 'renderer'])
  watch(join(root, folder), { recursive: true }, () => (changed = true));
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => process.exit(130));
process.on('exit', () => app?.kill());

for (;;) {
  await setTimeout(SETTLING_MS);
  if (!changed) continue;
  changed = false;
  await settle(update());
}
