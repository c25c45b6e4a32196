import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { StoredJson } from './stored-json.ts';
import { replaceWhole, writeWhole } from './write-whole.ts';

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
