import { homedir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { cacheDir } from './paths.ts';

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['cache', '/xdg', join(process.cwd(), 'cache')],
  ['', '/xdg', '/xdg/trtscope'],
  [undefined, 'relative', join(homedir(), '.cache', 'trtscope')],
])('the cache folder is absolute with TRTSCOPE_CACHE_DIR=%s and XDG_CACHE_HOME=%s', (own, xdg, folder) => {
  vi.stubEnv('TRTSCOPE_CACHE_DIR', own).stubEnv('XDG_CACHE_HOME', xdg);
  expect(cacheDir()).toBe(folder);
});
