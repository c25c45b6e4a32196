import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { scratchFile, scratchFolder } from '../e2e/testing/scratch.ts';

const SCRIPT = fileURLToPath(new URL('lint-layers.js', import.meta.url));

/** `files` maps each path under app/ to the one that it imports. */
function lint(files) {
  const cwd = scratchFolder();
  for (const [file, path] of Object.entries(files))
    scratchFile(`app/${file}`, `import type { X } from '${path}';`, cwd);
  return spawnSync(process.execPath, [SCRIPT], { cwd, encoding: 'utf8' });
}

test('lets a layer import an earlier one, and a task another task', () => {
  const files = { 'tasks/fix/a.ts': '../check/b.ts', 'tasks/check/b.ts': '../../base/c.ts' };
  expect(lint(files)).toMatchObject({ status: 0, stderr: '' });
});

test.each([
  ['in a later layer', { 'model/a.ts': '../tasks/fix/b.ts' }],
  ["outside the product's layers", { 'base/a.ts': '../../scripts/b.js' }],
  ['in none of the layers', { 'extras/a.ts': './b.ts' }],
  ['in a cycle', { 'tasks/fix/a.ts': '../check/b.ts', 'tasks/check/c.ts': '../fix/d.ts' }],
])('refuses what is %s', (fault, files) => {
  expect(lint(files)).toMatchObject({ status: 1, stderr: expect.stringContaining(fault) });
});
