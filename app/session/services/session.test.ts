import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { PageClient } from '../../../e2e/testing/page-client.ts';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { encodeModel } from '../../model/onnx/write-model.ts';
import { classifier, detector } from '../samples/models.ts';

beforeEach(() => void vi.stubEnv('TRTSCOPE_CONFIG_DIR', scratchFolder()));

const fileOf = (model, name = 'model.onnx') => scratchFile(name, encodeModel(model));

test('the model from the command line opens at the start, and becomes a recent file', async () => {
  const path = fileOf(classifier());
  const page = new PageClient({ model: path });
  await page.call('session.start', {});
  const { graph } = await page.next('document.changed', ({ status }) => status === 'open');
  expect(graph.nodes[0].op).toBe('Conv');
  await expect.poll(() => page.call('session.recent', {})).toEqual([{ path, exists: true }]);
});

test('a question about the model before is refused, not answered from the new one', async () => {
  const page = new PageClient();
  const revision = await page.open(fileOf(classifier()));
  await page.open(fileOf(detector()));
  await expect(page.call('view.summary', { revision })).rejects.toMatchObject({ code: 'stale-revision' });
});

test('of two opens at once the later wins', async () => {
  const page = new PageClient();
  const paths = [fileOf(classifier(), 'first.onnx'), fileOf(detector(), 'second.onnx')];
  await Promise.all(paths.map((path) => page.call('document.open', { path })));
  const opened = page.events.filter(
    ({ name, payload }) => name === 'document.changed' && payload.status === 'open',
  );
  expect(opened.map(({ payload }) => payload.document.name)).toEqual(['second.onnx']);
});

test('a change on disk is told, and so is a deletion', async () => {
  const page = new PageClient();
  const path = fileOf(classifier());
  const revision = await page.open(path);
  writeFileSync(path, encodeModel(detector()));
  expect(await page.next('document.diskChanged', Boolean)).toMatchObject({ change: 'modified' });
  await expect(page.call('view.weights', { revision, tensor: 0 })).rejects.toThrow('has changed on disk');
  rmSync(path);
  expect(await page.next('document.diskChanged', Boolean)).toMatchObject({ change: 'deleted' });
});

test('a file that holds no model fails with its fault', async () => {
  const page = new PageClient();
  await page.call('document.open', { path: scratchFile('empty.onnx', '') });
  expect((await page.next('document.changed', ({ status }) => status === 'failed')).fault.rule).toBe(
    'empty-file',
  );
  expect(await page.call('session.recent', {})).toEqual([]);
});

test('an export cannot be saved over the open model', async () => {
  const page = new PageClient();
  const path = fileOf(classifier());
  await page.open(path);
  await expect(page.call('files.write', { path, data: 'a,b', encoding: 'utf8' })).rejects.toThrow(
    'original model',
  );
});

test('dropped files arrive in pieces, side by side, and cannot name another folder', async () => {
  vi.stubEnv('TRTSCOPE_CACHE_DIR', scratchFolder());
  const page = new PageClient();
  const upload = (name, offset, text) =>
    page.call('files.upload', { batch: 'drop', name, offset, base64: btoa(text) });
  await upload('a.onnx', 0, 'first ');
  const path = await upload('a.onnx', 6, 'second');
  expect(readFileSync(path, 'utf8')).toBe('first second');
  expect(await upload('a.onnx.data', 0, '')).toBe(join(dirname(path), 'a.onnx.data'));
  await expect(upload('../a.onnx', 0, '')).rejects.toThrow('not a file name');
  vi.unstubAllEnvs();
});

test('settings of format 1 open whole', async () => {
  const stored = {
    schemaVersion: 1,
    theme: 'dark',
    screen: { side: 320, minimap: false },
    recentFiles: ['/gone/a.onnx'],
  };
  scratchFile('settings.json', JSON.stringify(stored), process.env.TRTSCOPE_CONFIG_DIR);
  const page = new PageClient();
  expect((await page.call('session.start', {})).preferences).toEqual({
    theme: 'dark',
    screen: stored.screen,
  });
  expect(await page.call('session.recent', {})).toEqual([{ path: '/gone/a.onnx', exists: false }]);
});

test('names that are no calls are refused', async () => {
  await expect(new PageClient().call('constructor', {})).rejects.toMatchObject({ code: 'unknown-call' });
});

test('a session that is closed right after a step has that step in its journal', async () => {
  const page = new PageClient();
  const path = fileOf(classifier());
  await page.open(path);
  const { current } = page.connection.workspace;
  current.append([{ step: { kept: true, title: 'Edit' }, model: { ...current.model } }]);
  await page.session.close();
  expect(await new PageClient().call('document.unsaved', {})).toContainEqual(
    expect.objectContaining({ path, titles: ['Edit'] }),
  );
});
