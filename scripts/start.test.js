import { appendFileSync, cpSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../app/base/paths.ts';
import { fetchedHeaders } from '../app/runtime/tensorrt/installations/headers.ts';
import { runToEnd } from '../e2e/testing/run-cli.ts';
import { scratchFolder } from '../e2e/testing/scratch.ts';

/** A checkout that has only its npm packages, on a machine that has only Node. */
function bareCheckout() {
  const [folder, home] = [scratchFolder(), scratchFolder()];
  const parts = [
    'app',
    'bin',
    'main',
    'native',
    'renderer',
    'scripts',
    'package.json',
    'package-lock.json',
    'tsconfig.base.json',
  ];
  for (const part of parts) cpSync(join(packageRoot(), part), join(folder, part), { recursive: true });
  symlinkSync(join(packageRoot(), 'node_modules'), join(folder, 'node_modules'));
  const env = {
    PATH: home,
    HOME: home,
    TRTSCOPE_CACHE_DIR: home,
    TRTSCOPE_TENSORRT: '',
    VIRTUAL_ENV: '',
    CXX: '',
  };
  const run = (script, ...args) =>
    runToEnd(process.execPath, [join(folder, 'scripts', script), ...args], { env });
  return { folder, run };
}

test('each missing tool gets a sentence, the app still starts, and nothing is done twice', async () => {
  const { run } = bareCheckout();
  const first = await run('start.js', '--version');
  expect(first).toMatchObject({ code: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+/) });
  for (const words of [
    'Bundling the app: done',
    'C++17 compiler',
    'needs CMake',
    'cargo, which is missing',
    'pip, which is missing',
  ]) {
    expect(first.stderr).toContain(words);
  }
  expect(await run('start.js', '--version')).toMatchObject({
    code: 0,
    stderr: expect.not.stringContaining('Bundling'),
  });
});

test("an SDK's own headers serve in place of cargo", async () => {
  const { code, stderr } = await bareCheckout().run(
    'native.js',
    'trt-10',
    '--include',
    fetchedHeaders('trt-10'),
  );
  expect(code).toBe(1);
  expect(stderr).toContain('C++17 compiler');
  expect(stderr).not.toContain('cargo');
});

test('a change bundles the half that it belongs to, and no other', async () => {
  const { folder, run } = bareCheckout();
  const [cli, page] = ['cli.cjs', 'renderer/screen.js'].map((path) => join(folder, 'dist', path));
  await run('bundle.js');
  for (const [source, changed, kept] of [
    ['main/cli/main.ts', cli, page],
    ['renderer/screen.tsx', page, cli],
  ]) {
    const before = statSync(kept).mtimeMs;
    appendFileSync(join(folder, source), 'console.log("a new line");');
    await run('setup.js');
    expect(readFileSync(changed, 'utf8').includes('a new line')).toBe(true);
    expect(statSync(kept).mtimeMs).toBe(before);
  }
});
