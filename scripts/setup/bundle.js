import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { filesUnder, fingerprint, readStamp, root, run, step } from './steps.js';

const SOURCES = ['app', 'bin', 'main', 'renderer', 'scripts', 'package.json', 'package-lock.json'];
const PRODUCTS = ['cli.cjs', 'tensorrt.worker.js', 'renderer/index.html'];

export async function ensureBundle() {
  const files = filesUnder(...SOURCES).filter((file) => !/[\\/]generated[\\/]|\.test\.\w+$/.test(file));
  const key = fingerprint(files);
  const stamp = join(root, 'dist', 'bundle.stamp');
  if (readStamp(stamp) === key && PRODUCTS.every((path) => existsSync(join(root, 'dist', path)))) return;
  rmSync(stamp, { force: true });
  const failure = 'The TypeScript did not bundle; the reason is above.';
  await step('Bundling the app', () => run(process.execPath, ['scripts/bundle.js'], { failure }));
  writeFileSync(stamp, key);
}
