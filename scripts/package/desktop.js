// `npm run package [-- ARGUMENTS]`: the desktop packages of this platform, in release/.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { npm, root, settle, step } from '../setup/steps.js';
import { stageResources } from './stage.js';

/** Fetched only here, since it brings some 300 packages. Pinned: version 27 renames options. */
const ELECTRON_BUILDER = 'electron-builder@26.18.1';

await import('./prepare.js');
if (!(await settle(step('Staging the resources', () => stageResources(join(root, 'release', 'resources'))))))
  process.exit(1);

const command = npm('exec', '--yes', '--', ELECTRON_BUILDER, '--publish', 'never', ...process.argv.slice(2));
process.exitCode = spawnSync(...command, { cwd: root, stdio: 'inherit' }).status ?? 1;
