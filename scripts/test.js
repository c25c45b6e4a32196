// `npm test [-- STAGE...]`: set-up, and then every stage, or the ones named. All of them run even if one fails.
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { FAILURE_LIST } from './failure-list.js';
import { ensureBundle } from './setup/bundle.js';
import { ensureDependencies } from './setup/dependencies.js';
import { npm, readStamp, root, say, settle } from './setup/steps.js';

const STAGES = {
  lint: npm('run', '--silent', 'lint'),
  'lint-native': [process.execPath, ['scripts/lint-native.js']],
  typecheck: npm('run', '--silent', 'typecheck'),
  unit: [
    process.execPath,
    ['node_modules/vitest/vitest.mjs', 'run', '--reporter=default', '--reporter=./scripts/failure-list.js'],
  ],
  e2e: [process.execPath, ['node_modules/@playwright/test/cli.js', 'test']],
};

/** One release of each of TensorRT-RTX's two ABI families. */
const RTX_VERSIONS = ['1.7', '1.4'];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(STAGES);
const unknown = chosen.find((name) => !Object.hasOwn(STAGES, name));
if (unknown) {
  say(`${unknown} is no stage. They are ${Object.keys(STAGES).join(', ')}.`);
  process.exit(2);
}

if (!(await settle(ensureDependencies()))) process.exit(1);
const { ensureAddon, FAMILIES } = await import('./setup/addon.js');
const { ensureChromium } = await import('./setup/chromium.js');
const { ensureRtx } = await import('./setup/tensorrt.js');

async function compileAll() {
  for (const family of FAMILIES) await ensureAddon(family);
}

const browser = chosen.includes('e2e') ? ensureChromium() : null;
if (!(await settle(ensureBundle(), compileAll(), ensureRtx(...RTX_VERSIONS), browser))) process.exit(1);

rmSync(FAILURE_LIST, { force: true });
const results = chosen.map((name) => {
  say(`\n== ${name}`);
  const start = Date.now();
  const { status, signal } = spawnSync(...STAGES[name], { cwd: root, stdio: 'inherit' });
  if (signal === 'SIGINT') process.exit(130);
  return { name, passed: status === 0, seconds: Math.round((Date.now() - start) / 1000) };
});

say('');
for (const { name, passed, seconds } of results)
  say(`${passed ? 'passed' : 'FAILED'}  ${name} (${seconds} s)`);
process.stderr.write(readStamp(FAILURE_LIST) ?? '');
process.exitCode = results.every(({ passed }) => passed) ? 0 : 1;
