import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { packageRoot } from '../../app/base/paths.ts';
import { CLI, runCli } from '../../e2e/testing/run-cli.ts';
import { scratchFile, scratchFolder } from '../../e2e/testing/scratch.ts';
import { optionalDependencies } from '../../package.json';
import { runWindow } from './desktop.ts';
import { parseDesktopArguments, readLaunch } from './launch-options.ts';

test('with no display, trtscope says so, serves, and stops cleanly', async () => {
  const child = spawn(process.execPath, [CLI], { env: { ...process.env, DISPLAY: '', WAYLAND_DISPLAY: '' } });
  onTestFinished(() => void child.kill());
  const firstLine = async (stream) => (await once(createInterface(stream), 'line'))[0];
  const [url, reason] = await Promise.all([firstLine(child.stdout), firstLine(child.stderr)]);
  expect(reason).toMatch(/^There is no display/);
  expect(await (await fetch(url)).text()).toContain('<title>trtscope</title>');
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test.each([
  [['serve', '--port', 'eighty'], /A port is a number/],
  [['serve', 'gone.onnx'], /Cannot read gone.onnx: it does not exist/],
  [['chek', 'model.onnx'], /unknown command 'chek'/],
  [['.', 'model.onnx'], /opens one model/],
  [['serve', 'a.onnx', 'b.onnx'], /too many arguments/],
  [['--allow-folder', '.', 'install'], /'install' has no option '--allow-folder'/],
])('wrong usage exits with 2: %j', async (args, message) => {
  expect(await runCli(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test("Electron's arguments are read with and without the app's own path, past Chromium's switches", async () => {
  const model = scratchFile('a model.onnx', '');
  const modelOf = async (...args) => (await readLaunch(await parseDesktopArguments(...args))).model;
  expect(await modelOf(['electron', '--inspect=0', '/app', model], true)).toBe(model);
  expect(await modelOf(['trtscope-desktop', '--no-sandbox', '--verbose', model])).toBe(model);
  expect(await modelOf(['trtscope-desktop', pathToFileURL(model).href, 'other.onnx'])).toBe(model);
  expect(await modelOf(['trtscope-desktop'])).toBeUndefined();
  await expect(modelOf(['trtscope-desktop', 'file:///a%2Fb.onnx'])).rejects.toThrow('names no file');
});

test('the launcher hands Electron its own Node, and reports one that fails to start', async () => {
  const cache = scratchFolder();
  const folder = join(cache, `electron-${optionalDependencies.electron}`);
  scratchFile('path.txt', 'electron', folder);
  const script = `#!/bin/sh\necho "$1|$TRTSCOPE_NODE|$ELECTRON_RUN_AS_NODE" > "${cache}/seen"\nexit $2\n`;
  chmodSync(scratchFile('dist/electron', script, folder), 0o755);
  vi.stubEnv('TRTSCOPE_CACHE_DIR', cache).stubEnv('DISPLAY', ':0').stubEnv('ELECTRON_RUN_AS_NODE', '1');
  vi.spyOn(process, 'getuid').mockReturnValue(1000);
  onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());

  const { signal } = new AbortController();
  expect(await runWindow(['0'], signal)).toBeNull();
  expect(readFileSync(join(cache, 'seen'), 'utf8')).toBe(`${packageRoot()}|${process.execPath}|\n`);
  expect(await runWindow(['1'], signal)).toBe('Electron failed to start');
});
