import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheDir } from '../app/base/paths.ts';
import { expect, test } from './support/fixture.ts';
import { goodModel } from './support/models.ts';
import { runCli } from './testing/run-cli.ts';
import { failingIndex } from './testing/wheel-index.ts';

test('a pasted line gives only its own flags, and our own lines come back whole', async ({ app, page }) => {
  await app.open(goodModel());
  await page.getByRole('button', { name: 'Export engine' }).click();
  const form = page.getByRole('dialog', { name: 'Export engine' });
  const paste = async (text) => {
    await form.getByRole('button', { name: 'Paste a trtexec line' }).click();
    await page.getByLabel('Command', { exact: true }).fill(text);
    await page.getByRole('button', { name: 'Fill the form' }).click();
  };
  const lineFor = async (program) => {
    await form.getByRole('tab', { name: program }).click();
    return form.locator('pre').textContent();
  };
  await paste('trtexec --noTF32 --optShapes=image:2x3x8x8 # --fp16\npython run.py --fp16');
  await form.getByText('Command line').click();
  expect(await lineFor('trtscope')).toContain('--dim batch=2');
  expect(await lineFor('trtscope')).not.toContain('fp16');

  await paste('trtexec --fp16');
  const ours = await lineFor('trtscope');
  expect(ours).toContain('fp16');
  for (const line of [ours, await lineFor('tensorrt_rtx')]) {
    await paste('trtexec --skipInference');
    await paste(line);
    expect(await lineFor('trtscope')).toBe(ours);
  }

  for (const folder of ['newdir/', '~']) {
    await form.getByLabel('Save to').fill(folder);
    await expect(form).toContainText('That names a folder');
  }
  await form.getByLabel('Save to').fill('minilm-v1.5');
  expect(await lineFor('trtscope')).toContain('--saveEngine=minilm-v1.5.engine');
});

test('the picker adds the ending, makes folders and knows the home folder', async ({ app, page }) => {
  const home = join(app.folder, 'home');
  mkdirSync(home);
  writeFileSync(join(home, 'taken'), '');
  await app.open(goodModel(), { env: { HOME: home, TRTSCOPE_CACHE_DIR: cacheDir() } });
  const field = page.getByRole('combobox', { name: 'Name or path' });
  const makeFolder = () => page.getByRole('button', { name: 'Make the folder' }).click();

  await app.command('Save the tensors as CSV…');
  await app.pickFile('newdir/');
  await makeFolder();
  await expect(field).toHaveValue('');
  await app.pickFile('minilm-v1.5');
  await expect.poll(() => readdirSync(join(app.folder, 'newdir'))).toEqual(['minilm-v1.5.csv']);

  await app.command('Save the tensors as CSV…');
  await app.pickFile('~');
  await expect(field).toHaveValue('');
  await page.getByRole('button', { name: 'New folder…' }).click();
  const naming = page.getByRole('dialog', { name: 'New folder' });
  await naming.getByLabel('Name').fill('taken');
  await makeFolder();
  await expect(naming).toContainText('a file has that name');
  await naming.getByLabel('Name').fill('tables');
  await makeFolder();
  await expect(naming).toHaveCount(0);
  await page.getByLabel('Show all files').check();
  await app.pickFile('sizes.txt');
  await expect.poll(() => existsSync(join(home, 'tables', 'sizes.txt'))).toBe(true);
});

test('Install says what the package index answered', async ({ app, page }) => {
  const index = await failingIndex(403);
  try {
    await app.start(undefined, { env: { ...index.env, TRTSCOPE_CACHE_DIR: app.folder } });
    await page.getByRole('region', { name: 'Samples' }).waitFor();
    await app.command('Install TensorRT-RTX…');
    const dialog = page.getByRole('dialog', { name: 'Install TensorRT-RTX' });
    await expect(dialog).toContainText(/could not be listed.*refused the request.*403/);
    await dialog.getByRole('button', { name: 'Install' }).click();
    await expect(dialog.getByRole('alert')).toContainText(/could not be fetched.*refused the request.*403/);
  } finally {
    index.close();
  }
});

test('a remedy names what the window has, where the command line names a flag', async ({ app, page }) => {
  const path = await app.open(goodModel(), { args: ['--reportCapabilityDLA'] });
  await expect(app.inspector).toContainText('turn off Report DLA capability, under Model > Parser flags');
  await expect(page.locator('body')).not.toContainText('--report');
  const { stdout } = await runCli(['check', path, '--reportCapabilityDLA', '--json']);
  expect(stdout).toContain('check without --reportCapabilityDLA');
});
