import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { packageRoot } from '../app/base/paths.ts';
import { runToEnd } from '../e2e/testing/run-cli.ts';
import { bundleIn, bytecodeIn } from '../bin/bundle-loader.js';
import { version } from '../package.json';

test('a freshly started Node takes the stored bytecode', async () => {
  const loader = join(packageRoot(), 'bin', 'bundle-loader.js');
  const script = 'require(process.argv[1]).loadBundle(process.argv[2]).cachedDataRejected';
  const { stdout } = await runToEnd(process.execPath, ['-p', script, loader, packageRoot()]);
  expect(stdout.trim()).toBe('false');
});

test('the command line runs without bytecode, and with that of another Node', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'trtscope-bundle-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync(join(packageRoot(), 'bin'), join(folder, 'bin'), { recursive: true });
  cpSync(bundleIn(packageRoot()), bundleIn(folder));
  const run = () => runToEnd(process.execPath, [join(folder, 'bin', 'trtscope.js'), '--version']);
  expect((await run()).stdout.trim()).toBe(version);
  writeFileSync(bytecodeIn(folder), Buffer.alloc(4096, 1));
  expect((await run()).stdout.trim()).toBe(version);
});
