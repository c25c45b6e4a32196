// `npm start [-- ARGUMENTS]`: set-up, and then `trtscope ARGUMENTS`.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

// Set-up has a process of its own, so that its TypeScript loader does not stay behind in the app's.
const setup = fileURLToPath(new URL('setup.js', import.meta.url));
const { status } = spawnSync(process.execPath, [setup], { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 130);

// npm runs scripts in the package's folder, but paths are typed relative to the user's.
if (process.env.npm_lifecycle_event === 'start' && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);
await import('../bin/trtscope.js');
