import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { npm, root, run, SetupError, step } from './steps.js';

const readJson = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'));

function requireNode() {
  const least = readJson('package.json').engines.node.replace('>=', '');
  if (process.versions.node.localeCompare(least, 'en', { numeric: true }) < 0) {
    throw new SetupError(`trtscope needs Node ${least} or later, and this is ${process.versions.node}.`);
  }
}

/** npm writes its own list of what it installed last of all, so an interrupted install has none. */
function installed() {
  const list = 'node_modules/.package-lock.json';
  if (!existsSync(join(root, list))) return false;
  const present = readJson(list).packages;
  return Object.entries(readJson('package-lock.json').packages).every(
    ([path, { version, optional }]) =>
      !path || (present[path] ? present[path].version === version : optional),
  );
}

export async function ensureDependencies() {
  requireNode();
  if (installed()) return;
  if (lstatSync(join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new SetupError('node_modules is out of date, and is a link: run "npm ci" where it points.');
  }
  // Install scripts would download Electron and CUDA files from outside the registry. None is needed.
  const command = npm('ci', '--ignore-scripts', '--include=dev', '--no-audit', '--no-fund');
  const failure = 'npm could not install the dependencies; check the network and try again.';
  await step('Installing npm packages', () => run(...command, { failure }));
}
