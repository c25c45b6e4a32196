// Keeps dist/ current. Each half has a stamp that lists the files that went into it, with their fingerprint.
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { filesUnder, fingerprint, readStamp, root, run, step } from './steps.js';

/** What a half depends on without importing it. The lock file stands for all of node_modules. */
const RECIPE = [
  'package-lock.json',
  'tsconfig.base.json',
  'scripts/bundle.js',
  'scripts/generate-proto.js',
  'scripts/package',
  'app/model/onnx/onnx.proto',
];

const PARTS = {
  node: { folder: 'app', copied: 'main/electron/icon.png', product: 'cli.cjs' },
  renderer: { folder: 'renderer', copied: 'renderer/public', product: 'renderer/index.html' },
};

export const HALVES = Object.keys(PARTS);

/** A file named `NAME.worker.ts` is a process or thread of its own, and becomes `NAME.worker.js`. */
export function workersIn(folder) {
  const files = readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, file));
  return files.filter((file) => file.endsWith('.worker.ts'));
}

function sourcesOf(half, inputs) {
  const { folder, copied } = PARTS[half];
  // esbuild lists an import with attributes as `package.json with { type: 'json' }`.
  const own = inputs.filter((path) => !path.includes('node_modules/')).map((path) => path.split(' with ')[0]);
  return filesUnder(...new Set([...RECIPE, copied, ...workersIn(folder), ...own]));
}

const stampPath = (half) => join(root, 'dist', `${half}.stamp`);
const stampOf = (half) => JSON.parse(readStamp(stampPath(half)) || '{}');

export const inputsOf = (half) => stampOf(half).inputs ?? [];
export const forgetBundle = (half) => rmSync(stampPath(half), { force: true });

export function recordBundle(half, { inputs, started, development }) {
  const sources = sourcesOf(half, inputs);
  const key = fingerprint(sources, development);
  // A file that was saved during the build may have gone in as it was before.
  const savedMeanwhile = sources
    .map((path) => statSync(path).mtimeMs)
    .some((time) => time > started + 1 && time <= Date.now());
  writeFileSync(stampPath(half), JSON.stringify({ key: savedMeanwhile ? null : key, inputs }));
}

function isCurrent(half, development) {
  const { key, inputs = [] } = stampOf(half);
  const isThere = existsSync(join(root, 'dist', PARTS[half].product));
  return isThere && key === fingerprint(sourcesOf(half, inputs), development);
}

/** Resolves to the halves that had to be bundled again. */
export async function ensureBundle({ development = false } = {}) {
  const stale = HALVES.filter((half) => !isCurrent(half, development));
  if (stale.length === 0) return stale;
  const args = ['scripts/bundle.js', ...stale, ...(development ? ['--development'] : [])];
  const failure = 'The TypeScript did not bundle; the reason is above.';
  await step('Bundling the app', () => run(process.execPath, args, { failure }));
  return stale;
}
