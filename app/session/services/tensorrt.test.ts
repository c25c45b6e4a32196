import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { mixedInstallation } from '../../../e2e/testing/installations.ts';
import { PageClient } from '../../../e2e/testing/page-client.ts';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { offlinePip } from '../../../e2e/testing/wheel-index.ts';
import { configDir } from '../../base/paths.ts';
import { encodeModel } from '../../model/onnx/write-model.ts';
import { installationNamed } from '../../runtime/tensorrt/installations/find-installations.ts';
import { classifier } from '../samples/models.ts';

beforeEach(() => rmSync(join(configDir(), 'tensorrt.json'), { force: true }));

test('the next window starts with the choices of the last', async () => {
  const page = new PageClient();
  const { id } = installationNamed('1.4');
  await page.call('tensorrt.choose', { id });
  await page.call('tensorrt.setOptions', {
    parserFlags: { adjustForDla: true, unheardOf: true },
    stronglyTyped: true,
    verbosity: 'info',
  });
  expect(await new PageClient().call('tensorrt.current', {})).toEqual({
    installation: expect.objectContaining({ id }),
    parserFlags: { adjustForDla: true },
    stronglyTyped: true,
    verbosity: 'info',
  });
});

test('a chosen folder is listed, probed, and let go with a warning once it has gone', async () => {
  const page = new PageClient();
  const { id, folder } = mixedInstallation('1.7', '1.4');
  await page.call('tensorrt.addFolder', { folder });
  expect(await page.call('tensorrt.list', {})).toContainEqual(
    expect.objectContaining({ id, source: 'chosen' }),
  );
  expect(await page.call('tensorrt.probe', {})).toContain('from another release');

  rmSync(folder, { recursive: true });
  const next = new PageClient();
  expect((await next.call('tensorrt.current', {})).installation.id).not.toBe(id);
  expect((await next.next('session.notice')).message).toContain('last picked is gone');
  expect(await next.call('tensorrt.probe', {})).toBeNull();
});

test('a TRTSCOPE_TENSORRT that leads nowhere is reported, and the check ends with no verdict', async () => {
  vi.stubEnv('TRTSCOPE_TENSORRT', `${scratchFolder()}/gone`);
  onTestFinished(() => vi.unstubAllEnvs());
  const page = new PageClient();
  await page.open(scratchFile('model.onnx', encodeModel(classifier())));
  expect((await page.next('session.notice')).message).toMatch(/TRTSCOPE_TENSORRT.*does not exist/);
  expect((await page.next('check.updated', ({ result }) => !result.progress)).result.verdict).toBe(
    'unchecked',
  );
});

test('a release that the app installs is put to use', async () => {
  const variables = { ...offlinePip('1.6.1.120'), TRTSCOPE_CACHE_DIR: scratchFolder() };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  const page = new PageClient();
  expect(await page.call('tensorrt.releases', {})).toEqual(['1.6.1.120']);
  await page.run('tensorrt.install', { version: '1.6' });
  await page.next('job.progress', ({ progress }) => /Unpacking|Preparing|Download|Fetch/.test(progress.text));
  expect((await page.call('tensorrt.current', {})).installation).toMatchObject({
    version: '1.6.1.120',
    source: 'managed',
  });
});
