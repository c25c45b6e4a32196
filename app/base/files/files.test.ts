import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { runToEnd } from '../../../e2e/testing/run-cli.ts';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { withLock } from './file-lock.ts';
import { StoredJson } from './stored-json.ts';
import { replaceWhole, writeTogether, writeWhole } from './write-whole.ts';

describe('writing whole', () => {
  test('a full disk is named, and the earlier file survives', async () => {
    const path = scratchFile('model.engine', 'earlier');
    const writing = replaceWhole(path, async (draft) => {
      await writeFile(draft, 'half');
      await writeFile('/dev/full', 'the rest');
    });
    await expect(writing).rejects.toThrow(`Cannot write ${path}: the disk is full.`);
    expect(readFileSync(path, 'utf8')).toBe('earlier');
    expect(readdirSync(dirname(path))).toEqual(['model.engine']);
  });

  test('a link stays a link, and a file keeps its permissions', async () => {
    const path = scratchFile('real', 'earlier');
    chmodSync(path, 0o600);
    symlinkSync(path, `${path}-link`);
    await writeWhole(`${path}-link`, 'later');
    expect(lstatSync(`${path}-link`).isSymbolicLink()).toBe(true);
    expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o777]).toEqual(['later', 0o600]);
  });

  test('files that belong together all stay as they were when the last cannot be put in place', async () => {
    const first = scratchFile('model', 'earlier');
    const second = scratchFile('weights', 'earlier', dirname(first));
    const loseDraft = async () => {
      const drafts = readdirSync(dirname(first)).filter((name) => /^\.model.*part$/.test(name));
      for (const name of drafts) rmSync(join(dirname(first), name));
    };
    await expect(
      writeTogether(
        [
          [first, 'later'],
          [second, 'later'],
        ],
        loseDraft,
      ),
    ).rejects.toThrow('Cannot write');
    expect([first, second].map((path) => readFileSync(path, 'utf8'))).toEqual(['earlier', 'earlier']);
    expect(readdirSync(dirname(first))).toEqual(['model', 'weights']);
  });

  test('the lock of a process that was killed is taken over', async () => {
    const folder = scratchFolder();
    mkdirSync(join(folder, '.model.lock'));
    let now = 0;
    const clock = vi.spyOn(Date, 'now').mockImplementation(() => (now += 1000));
    await withLock(join(folder, 'model'), async () => clock.mockRestore());
    expect(now).toBeGreaterThan(10_000);
    expect(readdirSync(folder)).toEqual([]);
  });

  test('a folder, or a path in none, is refused', async () => {
    const folder = scratchFolder();
    await expect(writeWhole(folder, '')).rejects.toThrow('it is a folder');
    await expect(writeWhole(join(folder, 'no/file'), '')).rejects.toThrow('its folder does not exist');
  });
});

describe('stored settings', () => {
  function storeOver(content) {
    const path = scratchFile('counter.json', content);
    vi.stubEnv('TRTSCOPE_CONFIG_DIR', dirname(path));
    const warnings = [];
    const format = { file: 'counter.json', schemaVersion: 1, parse: ({ count = 0 }) => ({ count }) };
    return { path, warnings, store: new StoredJson(format, (message) => warnings.push(message)) };
  }
  const increment = ({ count }) => ({ count: count + 1 });

  test('changes do not overtake each other, and unknown fields, a BOM and CRLF are no trouble', async () => {
    const { path, store } = storeOver('\ufeff{\r\n"schemaVersion": 1, "count": 5, "later": true}\r\n');
    await Promise.all([store.update(increment), store.update(increment)]);
    expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual({ schemaVersion: 1, count: 7, later: true });
  });

  test('no change is lost between windows or processes', async () => {
    const { path, store } = storeOver('{}');
    const script = `
      import { StoredJson } from '${new URL('stored-json.ts', import.meta.url)}';
      const format = { file: 'counter.json', schemaVersion: 1, parse: ({ count = 0 }) => ({ count }) };
      const add = () => new StoredJson(format, console.error).update(({ count }) => ({ count: count + 1 }));
      await Promise.all(Array.from({ length: 40 }, add));`;
    const run = () => runToEnd(process.execPath, ['--import=tsx', '--input-type=module', '-e', script]);
    expect((await Promise.all([run(), run()])).map(({ stderr }) => stderr)).toEqual(['', '']);
    expect(store.read()).toEqual({ count: 80 });
    expect(readdirSync(dirname(path))).toEqual(['counter.json']);
  });

  test('comments do not damage a file, and are kept aside when it is written', async () => {
    const { path, store, warnings } = storeOver('{ "count": 4, } // mine');
    expect(await store.update(increment)).toEqual({ count: 5 });
    expect(warnings).toEqual([expect.stringContaining('without its comments')]);
    expect(readFileSync(`${path}.commented`, 'utf8')).toContain('// mine');
  });

  test('a damaged file is reported once and kept aside', async () => {
    const { path, store, warnings } = storeOver('{"count": 4');
    expect(store.read()).toEqual({ count: 0 });
    expect(await store.update(increment)).toEqual({ count: 1 });
    expect(warnings).toEqual([expect.stringContaining('is damaged')]);
    expect(readFileSync(`${path}.damaged`, 'utf8')).toBe('{"count": 4');
  });

  test('a damaged file that cannot be kept aside is not overwritten', async () => {
    const { path, store } = storeOver('{"count": 4');
    mkdirSync(`${path}.damaged`);
    await expect(store.update(increment)).rejects.toThrow('was not changed');
    expect(readFileSync(path, 'utf8')).toBe('{"count": 4');
  });

  test('a configuration folder that cannot be made is named', async () => {
    const { path, store } = storeOver('');
    vi.stubEnv('TRTSCOPE_CONFIG_DIR', join(path, 'inside'));
    await expect(store.update(increment)).rejects.toThrow('a part of the path is not a folder');
  });

  test("a newer release's file is left as it is", async () => {
    const { path, store } = storeOver('{"schemaVersion": 2}');
    await expect(store.update(increment)).rejects.toThrow('newer trtscope');
    expect(readFileSync(path, 'utf8')).toBe('{"schemaVersion": 2}');
  });
});
